package record

import (
	"cmp"
	"math"
	"slices"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/stack"
)

// inThisRun is the position of a success that is yet to come.
const inThisRun = math.MaxInt

// resumer decides which jobs a resumed run can skip.
type resumer struct {
	past   history
	copies copyCounter
	// outOfDate, if set, knows of changes that the log does not.
	outOfDate func(*job.Job) bool
	// named holds the named jobs of the batch in hand, and all that are scaffolding.
	named map[string]*candidate
	// settled is all that stays of any other named job, so that a stream takes little memory.
	settled map[string]verdict
	seen    int
	// idleServices wait for a job to run: with none, they would never be stopped.
	idleServices []*candidate

	// taken holds the jobs to run that have not been handed out.
	taken []*candidate
	// dormant counts the scaffolding that is skipped unless a later job makes it run.
	dormant int
	// keepOrder holds taken back while anything is dormant.
	keepOrder bool

	// uncleaned and doubts are about jobs that were skipped when they were judged.
	uncleaned []*candidate
	doubts    doubts
}

// verdict is what a job's dependants need to know of it.
type verdict struct {
	// changed is the position in the log of the last success that the job's
	// dependants must be newer than.
	changed int
	runs    bool
}

// candidate is a job that may or may not have to run.
type candidate struct {
	identified
	verdict
	order int
	// scaffolding holds those of its needs that run whenever it does.
	scaffolding    []*candidate
	judged, needed bool
}

func newResumer(past history) *resumer {
	return &resumer{past: past, copies: copyCounter{}, named: map[string]*candidate{}, settled: map[string]verdict{}}
}

// choose returns the jobs to run, in the order in which they were first given.
func (r *resumer) choose(jobs []identified) []identified {
	batch, takenBefore := r.enrol(jobs), len(r.taken)
	for _, c := range batch {
		r.judge(c)
	}
	onlyServices := !slices.ContainsFunc(batch, func(c *candidate) bool { return !c.job.Service })
	// A single service may be the first line of a stream, with its jobs to follow.
	onlyServices = onlyServices && (len(batch) > 1 || r.past.onlyServices)
	isStack := len(jobs) > 1 && stack.Is(jobsOf(jobs))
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
	if r.keepOrder && r.dormant > 0 {
		return nil
	}
	return r.handOut()
}

func (r *resumer) enrol(jobs []identified) []*candidate {
	batch := make([]*candidate, len(jobs))
	for i, j := range jobs {
		r.seen++
		c := &candidate{identified: j, order: r.seen}
		if j.job.Name == "" {
			c.id = r.copies.next(j.id.Hash)
		} else {
			c.id.Copy = 1 // Names are unique, and part of the hash.
			r.named[j.job.Name] = c
		}
		if canBeRecalled(j.job) {
			r.dormant++
		}
		batch[i] = c
	}
	for _, c := range batch {
		for _, name := range c.job.Needs {
			if need := r.named[name]; need != nil && isScaffolding(need.job) {
				need.needed = true
				c.scaffolding = append(c.scaffolding, need)
			}
		}
	}
	return batch
}

// verdictOn returns that of a need. The runner refuses a need that is not known.
func (r *resumer) verdictOn(name string) (v verdict, known bool) {
	if need := r.named[name]; need != nil {
		r.judge(need)
		return need.verdict, true
	}
	v, known = r.settled[name]
	return v, known
}

// judge takes c unless it has succeeded since its needs last did.
func (r *resumer) judge(c *candidate) {
	if c.judged {
		return
	}
	c.judged = true
	needsChanged := 0
	for _, name := range c.job.Needs {
		need, _ := r.verdictOn(name)
		needsChanged = max(needsChanged, need.changed)
	}
	past := r.past.jobs[c.id]
	if c.job.Service {
		r.idleServices = append(r.idleServices, c)
	} else if !past.ok || past.succeeded < needsChanged || c.job.Repeats() || r.outOfDate != nil && r.outOfDate(c.job) {
		r.take(c)
	}
	switch {
	case isScaffolding(c.job):
		c.changed = needsChanged
	case !c.runs, c.job.AllowFailure && past.failed: // Its dependants did without it.
		c.changed = max(past.succeeded, needsChanged)
	default:
		c.changed = inThisRun
	}
}

func (r *resumer) take(c *candidate) {
	if c.runs {
		return
	}
	c.runs = true
	r.taken = append(r.taken, c)
	if canBeRecalled(c.job) {
		r.dormant--
	}
	for _, need := range c.scaffolding {
		r.take(need)
	}
}

// settle keeps no more of a judged job than the rest of the input may ask for.
func (r *resumer) settle(c *candidate) {
	if !c.runs && c.job.Cleanup != "" && r.past.cleanupsDue[c.id] > 0 {
		r.uncleaned = append(r.uncleaned, c)
	}
	if !c.runs && !c.job.Service {
		r.doubts.consider(c, r.past)
	}
	if name := c.job.Name; name != "" && !isScaffolding(c.job) {
		r.settled[name] = c.verdict
		delete(r.named, name)
	}
}

// handOut returns the taken jobs, less their needs that do not run.
func (r *resumer) handOut() []identified {
	slices.SortFunc(r.taken, func(a, b *candidate) int { return cmp.Compare(a.order, b.order) })
	toRun := make([]identified, len(r.taken))
	for i, c := range r.taken {
		c.job.Needs = slices.DeleteFunc(slices.Clone(c.job.Needs), func(name string) bool {
			need, known := r.verdictOn(name)
			return known && !need.runs
		})
		toRun[i] = c.identified
	}
	r.taken = nil
	return toRun
}

// isScaffolding reports whether what job sets up is gone when a run ends. Such
// a job runs for its dependants, and its running changes nothing for them.
func isScaffolding(j *job.Job) bool { return j.Service || j.Cleanup != "" }

// canBeRecalled reports whether a later job can make this one run after all.
func canBeRecalled(j *job.Job) bool { return j.Service || j.Cleanup != "" && j.Name != "" }
