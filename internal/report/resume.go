package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/taskq/taskq/jobfile"
	"github.com/taskq/taskq/runner"
)

// inThisRun is the position of a success that is yet to come.
const inThisRun = math.MaxInt

// resumer decides which jobs a resumed run can skip.
type resumer struct {
	past   history
	copies copyCounter
	named  map[string]*candidate
	seen   int
	// idleServices wait for a job to run: with none, they would never be stopped.
	idleServices []*candidate
}

// candidate is a job that may or may not have to run.
type candidate struct {
	identified
	order int
	needs []*candidate
	// changed is the position in the log of the last success that the job's
	// dependants must be newer than.
	changed               int
	judged, needed, taken bool
}

func newResumer(past history) *resumer {
	return &resumer{past: past, copies: copyCounter{}, named: map[string]*candidate{}}
}

// choose returns the jobs to run, in the order in which they were first given.
func (r *resumer) choose(jobs []identified) []identified {
	var taken []*candidate
	batch := r.enrol(jobs)
	for _, c := range batch {
		r.judge(c, &taken)
	}
	onlyServices := !slices.ContainsFunc(batch, func(c *candidate) bool { return !c.job.Service })
	// A single service may be the first line of a stream, with its jobs to follow.
	onlyServices = onlyServices && (len(batch) > 1 || r.past.onlyServices)
	if len(taken) > 0 || onlyServices {
		for _, service := range r.idleServices {
			if !service.needed {
				service.take(&taken)
			}
		}
		r.idleServices = nil
	}

	slices.SortFunc(taken, func(a, b *candidate) int { return cmp.Compare(a.order, b.order) })
	toRun := make([]identified, len(taken))
	for i, c := range taken {
		c.job.Needs = slices.DeleteFunc(slices.Clone(c.job.Needs), func(name string) bool {
			need := r.named[name]
			return need != nil && !need.taken
		})
		toRun[i] = c.identified
	}
	return toRun
}

func (r *resumer) enrol(jobs []identified) []*candidate {
	batch := make([]*candidate, len(jobs))
	for i, j := range jobs {
		r.seen++
		batch[i] = &candidate{identified: identified{j.job, r.copies.next(j.id.hash)}, order: r.seen}
		if j.job.Name != "" {
			r.named[j.job.Name] = batch[i]
		}
	}
	for _, c := range batch {
		for _, name := range c.job.Needs {
			if need := r.named[name]; need != nil { // else the runner refuses it
				need.needed = true
				c.needs = append(c.needs, need)
			}
		}
	}
	return batch
}

// judge takes c unless it has succeeded since its needs last did.
func (r *resumer) judge(c *candidate, taken *[]*candidate) {
	if c.judged {
		return
	}
	c.judged = true
	needsChanged := 0
	for _, need := range c.needs {
		r.judge(need, taken)
		needsChanged = max(needsChanged, need.changed)
	}
	past := r.past.jobs[c.id]
	repeats := c.job.Every > 0 || c.job.Cron != ""
	if c.job.Service {
		r.idleServices = append(r.idleServices, c)
	} else if past.latest != runner.OK || past.succeeded < needsChanged || repeats {
		c.take(taken)
	}
	switch {
	case isScaffolding(c.job):
		c.changed = needsChanged
	case !c.taken, c.job.AllowFailure && isFailure(past.latest): // its dependants did without it
		c.changed = max(past.succeeded, needsChanged)
	default:
		c.changed = inThisRun
	}
}

func (c *candidate) take(taken *[]*candidate) {
	if c.taken {
		return
	}
	c.taken = true
	*taken = append(*taken, c)
	for _, need := range c.needs {
		if isScaffolding(need.job) {
			need.take(taken)
		}
	}
}

// isScaffolding reports whether what job sets up is gone when a run ends. Such
// a job runs for its dependants, and its running changes nothing for them.
func isScaffolding(job *jobfile.Job) bool { return job.Service || job.Cleanup != "" }
