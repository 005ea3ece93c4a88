package run

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/run/uptodate"
	"github.com/taskq/taskq/runner"
)

// rollout restarts the jobs of a watched run. It keeps a service up until its needs have
// succeeded again, and then restarts it only if they pass on something new.
type rollout struct {
	run *run
	// restart is called with the lock held.
	restart func([]*job.Node)

	mu sync.Mutex
	// due holds the jobs that are to start again, once no service among them and their needs has to wait.
	due map[*job.Node]bool
	// succeeded holds the jobs whose dependants may start. restarting holds those
	// that were told to start over, and whose events are still of their last run.
	succeeded, restarting map[*job.Node]bool
	// ended holds the jobs whose run is over, with any result.
	ended    map[*job.Node]bool
	services map[*job.Node]*liveService
}

// liveService is a service that has started, and has not ended.
type liveService struct {
	// needs holds its direct and indirect needs in this run, and passed what they passed on at its start.
	needs  map[*job.Node]bool
	passed tree.Digest
	// isUp is set once it is ready, and isStale once it is to restart whatever they pass on.
	isUp, isStale bool
}

func newRollout(r *run, restart func([]*job.Node)) *rollout {
	return &rollout{
		run: r, restart: restart, due: map[*job.Node]bool{}, services: map[*job.Node]*liveService{},
		succeeded: map[*job.Node]bool{}, restarting: map[*job.Node]bool{}, ended: map[*job.Node]bool{},
	}
}

// begin comes before a service's command starts.
func (o *rollout) begin(ctx context.Context, n *job.Node) {
	service := &liveService{needs: o.needsOf(n), passed: o.run.checker.PassedTo(ctx, n)}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.services[n] = service
}

func (o *rollout) needsOf(n *job.Node) map[*job.Node]bool {
	needs := map[*job.Node]bool{}
	for need := range n.AllNeeds() {
		if o.run.Input.Selected.Has(need.ID) {
			needs[need] = true
		}
	}
	return needs
}

// handOver tells the next run whether a job was to start again, and of a service that has not ended.
func (o *rollout) handOver(n *job.Node) (service *liveService, isDue bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if live := o.services[n]; live != nil {
		service = &liveService{passed: live.passed, isUp: live.isUp, isStale: live.isStale || o.restarting[n]}
	}
	return service, o.due[n] || o.restarting[n]
}

// pending returns the jobs that are to start again, or were told to.
func (o *rollout) pending() map[*job.Node]bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	pending := maps.Clone(o.due)
	maps.Copy(pending, o.restarting)
	return pending
}

// takeOver comes before the first event. An edit of the jobfile is then like a change to
// the inputs of the jobs that it has touched.
func (o *rollout) takeOver(n *job.Node, kept keptJob) {
	if !kept.isSettled {
		o.due[n] = true
	}
	if kept.service == nil {
		return
	}
	service := *kept.service
	service.needs, o.services[n] = o.needsOf(n), &service
	if kept.isSettled {
		service.passed = o.run.checker.PassedTo(o.run.running, n)
	}
}

// rerun is for jobs that have changed, and takes along all that need them.
func (o *rollout) rerun(changed ...*job.Node) {
	o.mu.Lock()
	for _, n := range changed {
		if service := o.services[n]; service != nil {
			service.isStale = true
		}
	}
	o.mu.Unlock()
	o.review(changed...)
}

// review is rerun, but for a service whose needs still pass on what they did at its start.
func (o *rollout) review(changed ...*job.Node) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for n := range job.WithDependants(changed...) {
		if o.run.Input.Selected.Has(n.ID) {
			o.due[n] = true
		}
	}
	o.advance()
}

// observe returns the jobs that the event has let start again.
func (o *rollout) observe(event display.Event) []*job.Node {
	o.mu.Lock()
	defer o.mu.Unlock()
	n := event.Value.Node
	if event.Final && !o.restarting[n] {
		o.ended[n] = true
	}
	switch {
	case event.Kind == runner.Restarted:
		delete(o.restarting, n)
		delete(o.succeeded, n)
		delete(o.ended, n)
		return nil
	case event.Carried && event.Kind == runner.Started: // It may be due.
	case event.Carried && event.Status == runner.OK && n.Service: // It goes on in the next run.
		return nil
	case event.Kind == runner.Ended && n.Service:
		delete(o.services, n)
		o.succeeded[n] = event.Releases && event.Status != runner.OK
	case o.restarting[n], event.Kind != runner.Ready && !event.Final:
		return nil
	case event.Kind == runner.Ready || event.Releases:
		o.noteSuccess(n, event.Status == runner.OK && !event.UpToDate)
	}
	return o.advance()
}

// noteSuccess has the services that need the job looked at, whoever has restarted it.
func (o *rollout) noteSuccess(n *job.Node, hasRun bool) {
	o.succeeded[n] = true
	for s, service := range o.services {
		if s == n {
			service.isUp = true
		} else if service.isUp && service.needs[n] && !o.restarting[s] {
			o.due[s] = true
			service.isStale = service.isStale || hasRun && uptodate.DeclaresNothing(n.Job)
		}
	}
}

func (o *rollout) advance() (restarted []*job.Node) {
	for again := true; again && len(o.due) > 0; {
		again = false
		free := o.free()
		for _, n := range free {
			delete(o.due, n)
		}
		free = slices.DeleteFunc(free, func(n *job.Node) bool {
			stays := o.isUnchanged(n)
			again = again || stays
			return stays
		})
		for _, n := range free {
			o.restarting[n], o.succeeded[n], o.ended[n] = true, false, false
		}
		restarted = append(restarted, free...)
	}
	if len(restarted) > 0 {
		o.restart(restarted)
	}
	return restarted
}

// free returns the due jobs that wait neither for a service's needs nor for a job in an after.
func (o *rollout) free() []*job.Node {
	waiting, failing := o.waitingServices()
	held, stuck := map[*job.Node]bool{}, map[*job.Node]bool{}
	for n := range job.WithDependants(failing...) {
		stuck[n] = true
	}
	for {
		for n := range job.WithDependants(waiting...) {
			held[n] = true
		}
		var free []*job.Node
		waiting = nil
		for n := range o.due {
			switch {
			case held[n]:
			case o.awaitsEarlier(n, held, stuck):
				waiting = append(waiting, n)
			default:
				free = append(free, n)
			}
		}
		if len(waiting) == 0 {
			slices.SortFunc(free, func(a, b *job.Node) int { return a.ID - b.ID })
			return free
		}
	}
}

// waitingServices returns the due services that go on serving for want of a need, and those whose need has failed.
func (o *rollout) waitingServices() (waiting, failing []*job.Node) {
	for s, service := range o.services {
		if !o.due[s] || !service.isUp {
			continue
		}
		waits, fails := false, false
		for need := range service.needs {
			waits = waits || o.due[need] || !o.succeeded[need]
			fails = fails || !o.due[need] && !o.succeeded[need] && o.ended[need]
		}
		if waits {
			waiting = append(waiting, s)
		}
		if fails {
			failing = append(failing, s)
		}
	}
	return waiting, failing
}

// awaitsEarlier covers what the runner cannot: it does not know that a held job is to run again, and it
// would stop a service before the wait. A job that is stuck behind a failure is as good as skipped.
func (o *rollout) awaitsEarlier(n *job.Node, held, stuck map[*job.Node]bool) bool {
	isServing := o.services[n] != nil && o.services[n].isUp
	return slices.ContainsFunc(n.Earlier, func(earlier *job.Node) bool {
		willRun := o.due[earlier] && !stuck[earlier]
		if isServing {
			return willRun || o.run.Input.Selected.Has(earlier.ID) && !o.ended[earlier]
		}
		return willRun && held[earlier]
	})
}

func (o *rollout) isUnchanged(n *job.Node) bool {
	service := o.services[n]
	return service != nil && service.isUp && !service.isStale &&
		service.passed == o.run.checker.PassedTo(o.run.running, n)
}
