// Package resume decides from a run log which jobs a resumed run can leave out.
// It writes nothing, so a dry run uses it as a real run does.
package resume

import (
	"cmp"
	"math"
	"slices"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/record/runlog"
)

// inThisRun is the position of a success that is yet to come.
const inThisRun = math.MaxInt

// Options say what the log cannot.
type Options struct {
	// Force leaves no job out.
	Force bool
	// KeepOrder makes Choose return a stream's jobs in the order given. To do so, it
	// holds jobs back for as long as an earlier one that it left out may yet be needed.
	KeepOrder bool
	// IsOutOfDate is asked of a job with inputs, and LacksOutput of one with outputs.
	IsOutOfDate func(*job.Node) bool
	LacksOutput func(*job.Job) bool
	// Computed returns the NAME=value pairs of a job that Computes. It is nil in a dry run.
	Computed func(*job.Job) []string
	Stdout   Stdout
	// Blocks is what the run's header says of its blocks.
	Blocks string
}

// Resumer serves one run, from one goroutine at a time.
type Resumer struct {
	Options
	// Cuts say where the input has to be cut for its blocks to be those of earlier runs.
	Cuts Cuts

	history history
	// here is the current directory, as a header gives it. ledgers go by a job's dir.
	here      string
	ledgers   map[string][]*ledger
	describer runlog.Describer
	copies    runlog.Copies
	// sameInput is set once a block has turned out to be known to the log.
	sameInput bool
	// named holds, by ID, the named jobs of the batch in hand, and those that may have to wake a temporary job.
	named map[int]*candidate
	// settled is all that stays of any other named job, so that a stream takes little memory.
	settled map[int]outcome
	// idleServices wait for a job to run: with none, they would never be stopped.
	idleServices []*candidate
	// taken holds the chosen jobs that have not been handed out.
	taken []*candidate
	// dormant counts the temporary jobs that are left out unless a later job needs them.
	dormant int
	// uncleaned are jobs whose cleanup has yet to run, and that were left out when they were judged.
	uncleaned []*candidate
	// err is the first reason to refuse the resume.
	err error
}

// Choice is a job that takes part in a resumed run.
type Choice struct {
	runlog.Job
	// Done is set for one that has succeeded. It runs only if one of the jobs in
	// Unless does, which their ifs left out last time. Otherwise it prints Printed again.
	Done    bool
	Unless  []*job.Node
	Printed *runlog.Printed
}

// outcome is what a job's dependants need to know of it.
type outcome struct {
	// changed is the position in the log of the last success that they must be newer than.
	changed int
	// unless holds the jobs that make them run by running, which is up to an if.
	unless []*job.Node
	runs   bool
	// isDue is set if it runs for its own sake, with no if to leave it out as before.
	isDue bool
}

// candidate is a job that may or may not have to run.
type candidate struct {
	Choice
	outcome
	past past
	// below holds those of its needs that are temporary, or have such a need in turn.
	below                 []*candidate
	judged, needed, woken bool
}

// Open reads the log at path, which need not exist. salt is for a log that has none yet.
func Open(path, salt string, options Options) (*Resumer, error) {
	history, err := readHistory(path)
	return &Resumer{
		Options: options, Cuts: *cmp.Or(history.cuts[options.Blocks], &Cuts{}), history: history,
		here: runlog.DirOf(path), ledgers: map[string][]*ledger{}, copies: runlog.Copies{},
		describer: runlog.Describer{Salt: cmp.Or(history.salt, salt)},
		named:     map[int]*candidate{}, settled: map[int]outcome{},
	}, err
}

// Choose takes a whole jobfile, or the next job of a stream, and returns the jobs that take
// part, in their order. They may include a temporary job that an earlier call left out.
func (r *Resumer) Choose(jobs job.View) ([]Choice, error) {
	batch, takenBefore := r.enrol(jobs), len(r.taken)
	for _, c := range batch {
		r.judge(c)
	}
	onlyServices := !slices.ContainsFunc(batch, func(c *candidate) bool { return !c.Service })
	// A single service may be the first line of a stream, with its jobs to follow.
	onlyServices = onlyServices && (len(batch) > 1 || r.history.onlyServices)
	all := r.Force || len(jobs) > 1 && jobs.Stack() != nil
	if len(r.taken) > takenBefore || onlyServices || all {
		for _, service := range r.idleServices {
			if !service.needed || all {
				r.take(service)
			}
		}
		r.idleServices = nil
	}
	for _, c := range batch {
		r.settle(c)
	}
	if r.err != nil {
		r.taken, r.uncleaned = nil, nil
	}
	if r.KeepOrder && r.dormant > 0 {
		return nil, r.err
	}
	return r.handOut(), r.err
}

// End follows the last call of Choose. It returns the jobs that KeepOrder has held back,
// and those left out whose cleanup has yet to run, in the order in which they started.
func (r *Resumer) End() (held, uncleaned []Choice) {
	slices.SortFunc(r.uncleaned, func(a, b *candidate) int { return a.past.cleanupDue - b.past.cleanupDue })
	for _, c := range r.uncleaned {
		if !c.runs {
			uncleaned = append(uncleaned, c.Choice)
		}
	}
	return r.handOut(), uncleaned
}

func (r *Resumer) enrol(jobs job.View) []*candidate {
	batch := make([]*candidate, len(jobs))
	for i, j := range r.describer.Describe(jobs) {
		c := &candidate{Choice: Choice{Job: j}}
		if j.Name == "" {
			c.Identity = r.copies.Next(c.Hash)
		} else {
			c.Copy = 1 // Names are unique, and part of the hash.
			r.named[j.ID] = c
		}
		if c.canBeRecalled() {
			r.dormant++
		}
		c.past = r.pastOf(c.Job)
		r.sameInput = r.sameInput || j.Stdin != nil && c.past.position > 0
		batch[i] = c
	}
	return batch
}

func (r *Resumer) outcomeOf(n *job.Node) outcome {
	if need := r.named[n.ID]; need != nil {
		r.judge(need)
		return need.outcome
	}
	return r.settled[n.ID]
}

// judge takes c unless it has succeeded since its needs and the jobs that it comes after
// last did, and that success still stands.
func (r *Resumer) judge(c *candidate) {
	if c.judged {
		return
	}
	c.judged = true
	r.followNeeds(c)
	done := !c.Service && c.past.succeeded >= c.changed
	if done {
		var err error
		done, err = r.successStands(c.Job, c.past)
		r.refuse(err)
	}
	isUpToItsIf := c.past.leftOut && c.If != ""
	c.isDue = !done && !isUpToItsIf
	switch {
	case c.Service:
		r.idleServices = append(r.idleServices, c)
	case !done, c.unless != nil && c.IsTemporary():
		r.take(c)
	case c.unless != nil:
		c.Done, c.Unless = true, c.unless
		r.take(c)
	}
	switch {
	case c.IsTemporary(): // Its running changes nothing for its dependants.
	case done, c.AllowFailure && c.past.failed: // They did without one that failed.
		c.changed = max(c.past.succeeded, c.changed)
	case isUpToItsIf:
		c.changed, c.unless = max(c.past.succeeded, c.changed), append(slices.Clip(c.unless), c.Node)
	default:
		c.changed = inThisRun
	}
}

// followNeeds gathers what c's needs, and the jobs that it comes after, mean for it.
func (r *Resumer) followNeeds(c *candidate) {
	for _, n := range c.Waits {
		outcome := r.outcomeOf(n)
		c.changed, c.unless = max(c.changed, outcome.changed), append(c.unless, outcome.unless...)
		if need := r.named[n.ID]; need != nil && need.leadsToTemporary() {
			need.needed, c.below = true, append(c.below, need)
		}
	}
	for _, n := range c.Earlier {
		outcome := r.outcomeOf(n)
		c.changed, c.unless = max(c.changed, outcome.changed), append(c.unless, outcome.unless...)
		if outcome.isDue {
			c.changed = inThisRun
		}
	}
	slices.SortFunc(c.unless, func(a, b *job.Node) int { return a.ID - b.ID })
	c.unless = slices.Compact(c.unless)
}

func (r *Resumer) take(c *candidate) {
	if c.runs {
		return
	}
	c.runs = true
	r.taken = append(r.taken, c)
	if c.canBeRecalled() {
		r.dormant--
	}
	r.wake(c)
}

// wake takes the temporary jobs among c's direct and indirect needs.
func (r *Resumer) wake(c *candidate) {
	if c.woken {
		return
	}
	c.woken = true
	for _, need := range c.below {
		if need.IsTemporary() {
			r.take(need)
		}
		r.wake(need)
	}
}

// settle sees to a judged job's output, and keeps no more of it than the rest of the input may ask for.
func (r *Resumer) settle(c *candidate) {
	switch {
	case c.runs && c.Stdin != nil:
		r.refuse(r.checkBlockToRun())
	case !c.runs && c.past.cleanupDue > 0 && c.Cleanup != "":
		r.uncleaned = append(r.uncleaned, c)
	case (!c.runs || c.Done) && !c.IsTemporary():
		var err error
		c.Printed, err = r.reprint(c)
		r.refuse(err)
		if c.Printed != nil && !c.runs {
			c.Done, r.taken = true, append(r.taken, c)
		}
	}
	if c.Name != "" && !c.leadsToTemporary() {
		r.settled[c.ID] = c.outcome
		delete(r.named, c.ID)
	}
}

func (r *Resumer) refuse(err error) {
	if r.err == nil {
		r.err = err
	}
}

// handOut returns the taken jobs.
func (r *Resumer) handOut() []Choice {
	slices.SortFunc(r.taken, func(a, b *candidate) int { return a.ID - b.ID })
	chosen := make([]Choice, len(r.taken))
	for i, c := range r.taken {
		chosen[i] = c.Choice
		chosen[i].Waits = nil
		if c.runs {
			chosen[i].Waits = r.waitsOf(c.Waits)
		}
	}
	r.taken = nil
	return chosen
}

// waitsOf leaves out each need that does not run, but not the temporary jobs behind it.
func (r *Resumer) waitsOf(needs []*job.Node) (waits []*job.Node) {
	seen := map[int]bool{}
	for needs = slices.Clone(needs); len(needs) > 0; needs = needs[1:] {
		switch n := needs[0]; {
		case seen[n.ID]:
		case r.outcomeOf(n).runs:
			waits = append(waits, n)
		case r.named[n.ID] != nil:
			for _, further := range r.named[n.ID].below {
				needs = append(needs, further.Node)
			}
		}
		seen[needs[0].ID] = true
	}
	return waits
}

func (c *candidate) leadsToTemporary() bool { return c.IsTemporary() || len(c.below) > 0 }

// canBeRecalled reports whether a later job can make this one run after all.
func (c *candidate) canBeRecalled() bool { return c.Service || c.Cleanup != "" && c.Name != "" }

// ViewOf returns the entries of the jobs.
func ViewOf(chosen []Choice) job.View {
	view := make(job.View, len(chosen))
	for i, c := range chosen {
		view[i] = c.Entry
	}
	return view
}
