// Package stack tells whether a run is only for services, and so is to last until
// a signal. It knows nothing of how jobs run.
package stack

import (
	"slices"

	"github.com/taskq/taskq/internal/job"
)

// HasService is a cheap test that rules most runs out.
func HasService(jobs []*job.Job) bool {
	return slices.ContainsFunc(jobs, func(j *job.Job) bool { return j.Service })
}

// Is reports whether a run of just these jobs is a stack.
func Is(jobs []*job.Job) bool {
	var goals Goals
	if HasService(jobs) {
		goals.Add(jobs)
	}
	return goals.AreAllServices()
}

// Goals finds what a run is for: the jobs that no other needs. A job with no
// command is seen through, so it is no goal and does not keep its needs from being one.
type Goals struct {
	// anonymousJob is set by a job that is no service and that nothing can need.
	anonymousJob bool
	services     int
	// named holds the named jobs that nothing needs so far.
	named map[string]*job.Job
}

// Add takes jobs whose needs are among them, or were added before.
func (g *Goals) Add(jobs []*job.Job) {
	for _, j := range jobs {
		g.anonymousJob = g.anonymousJob || j.Name == "" && !j.Service
		if j.Service {
			g.services++
		}
	}
	if g.anonymousJob {
		g.named = nil
		return
	}
	if g.named == nil {
		g.named = make(map[string]*job.Job, len(jobs))
	}
	for _, j := range jobs {
		if j.Service || j.OnlyGathers() {
			g.named[j.Name] = j
		} else {
			g.named[j.Name] = nil // Its name is all that matters, and a stream may be long.
		}
	}
	for _, j := range jobs {
		if !j.OnlyGathers() {
			g.strike(j.Needs)
		}
	}
}

func (g *Goals) strike(needs []string) {
	for lists := [][]string{needs}; len(lists) > 0; lists = lists[1:] {
		for _, name := range lists[0] {
			if need := g.named[name]; need != nil && need.OnlyGathers() {
				lists = append(lists, need.Needs)
			}
			delete(g.named, name)
		}
	}
}

// AreAllServices reports whether the jobs so far make a stack.
func (g *Goals) AreAllServices() bool {
	for _, j := range g.named {
		if j == nil {
			return false
		}
	}
	return g.services > 0 && !g.anonymousJob
}

// Include reports whether the run is for this service.
func (g *Goals) Include(service *job.Job) bool {
	return service.Name == "" || g.named[service.Name] != nil
}
