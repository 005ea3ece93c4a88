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

// Resumer serves one run, from one goroutine at a time.
type Resumer struct {
	// KeepOrder makes Choose return a stream's jobs in the order given. To do so, it
	// holds jobs back for as long as an earlier one that it left out may yet be needed.
	KeepOrder bool
	// IsOutOfDate, if set, knows of changes that the log does not.
	IsOutOfDate func(*job.Node) bool

	past   history
	copies runlog.Copies
	// named holds, by ID, the named jobs of the batch in hand, and all that are temporary.
	named map[int]*candidate
	// settled is all that stays of any other named job, so that a stream takes little memory.
	settled map[int]outcome
	// idleServices wait for a job to run: with none, they would never be stopped.
	idleServices []*candidate

	// taken holds the jobs to run that have not been handed out.
	taken []*candidate
	// dormant counts the temporary jobs that are left out unless a later job needs them.
	dormant int

	// uncleaned and doubts are about jobs that were skipped when they were judged.
	uncleaned []*candidate
	doubts    doubts
}

// outcome is what a job's dependants need to know of it.
type outcome struct {
	// changed is the position in the log of the last success that the job's
	// dependants must be newer than.
	changed int
	runs    bool
}

// candidate is a job that may or may not have to run.
type candidate struct {
	runlog.Job
	outcome
	// temporary holds those of its needs that run whenever it does.
	temporary      []*candidate
	judged, needed bool
}

// Open reads the log at path, which need not exist. salt is for a log that has none yet.
func Open(path, salt string) (*Resumer, error) {
	past, err := readHistory(path)
	past.salt = cmp.Or(past.salt, salt)
	return &Resumer{past: past, copies: runlog.Copies{}, named: map[int]*candidate{}, settled: map[int]outcome{}}, err
}

// Choose takes a whole jobfile, or the next job of a stream, and returns the jobs to
// run, in their order. They may include a temporary job that an earlier call left out.
func (r *Resumer) Choose(jobs job.View) []runlog.Job {
	batch, takenBefore := r.enrol(jobs), len(r.taken)
	for _, c := range batch {
		r.judge(c)
	}
	onlyServices := !slices.ContainsFunc(batch, func(c *candidate) bool { return !c.Service })
	// A single service may be the first line of a stream, with its jobs to follow.
	onlyServices = onlyServices && (len(batch) > 1 || r.past.onlyServices)
	isStack := len(jobs) > 1 && jobs.Stack() != nil
	if len(r.taken) > takenBefore || onlyServices || isStack {
		for _, service := range r.idleServices {
			if !service.needed || isStack {
				r.take(service)
			}
		}
		r.idleServices = nil
	}
	for _, c := range batch {
		r.settle(c)
	}
	if r.KeepOrder && r.dormant > 0 {
		return nil
	}
	return r.handOut()
}

func (r *Resumer) enrol(jobs job.View) []*candidate {
	batch := make([]*candidate, len(jobs))
	for i, e := range jobs {
		c := &candidate{Job: runlog.Identify(r.past.salt, e)}
		if e.Name == "" {
			c.Identity = r.copies.Next(c.Identity.Hash)
		} else {
			c.Identity.Copy = 1 // Names are unique, and part of the hash.
			r.named[e.ID] = c
		}
		if c.canBeRecalled() {
			r.dormant++
		}
		batch[i] = c
	}
	for _, c := range batch {
		for _, n := range c.Waits {
			if need := r.named[n.ID]; need != nil && need.IsTemporary() {
				need.needed = true
				c.temporary = append(c.temporary, need)
			}
		}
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

// judge takes c unless it has succeeded since its needs last did.
func (r *Resumer) judge(c *candidate) {
	if c.judged {
		return
	}
	c.judged = true
	needsChanged := 0
	for _, need := range c.Waits {
		needsChanged = max(needsChanged, r.outcomeOf(need).changed)
	}
	past := r.past.jobs[c.Identity]
	if c.Service {
		r.idleServices = append(r.idleServices, c)
	} else if !past.ok || past.succeeded < needsChanged || c.Repeats() ||
		r.IsOutOfDate != nil && r.IsOutOfDate(c.Node) {
		r.take(c)
	}
	switch {
	case c.IsTemporary():
		c.changed = needsChanged
	case !c.runs, c.AllowFailure && past.failed: // Its dependants did without it.
		c.changed = max(past.succeeded, needsChanged)
	default:
		c.changed = inThisRun
	}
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
	for _, need := range c.temporary {
		r.take(need)
	}
}

// settle keeps no more of a judged job than the rest of the input may ask for.
func (r *Resumer) settle(c *candidate) {
	if !c.runs && c.Cleanup != "" && r.past.cleanupsDue[c.Identity] > 0 {
		r.uncleaned = append(r.uncleaned, c)
	}
	if !c.runs && !c.Service {
		r.doubts.consider(c, r.past)
	}
	if c.Name != "" && !c.IsTemporary() {
		r.settled[c.ID] = c.outcome
		delete(r.named, c.ID)
	}
}

// handOut returns the taken jobs, which wait for no need that does not run.
func (r *Resumer) handOut() []runlog.Job {
	slices.SortFunc(r.taken, func(a, b *candidate) int { return a.ID - b.ID })
	toRun := make([]runlog.Job, len(r.taken))
	for i, c := range r.taken {
		toRun[i] = c.Job
		toRun[i].Waits = slices.DeleteFunc(slices.Clone(c.Waits), func(n *job.Node) bool {
			return !r.outcomeOf(n).runs
		})
	}
	r.taken = nil
	return toRun
}

// canBeRecalled reports whether a later job can make this one run after all.
func (c *candidate) canBeRecalled() bool { return c.Service || c.Cleanup != "" && c.Name != "" }
