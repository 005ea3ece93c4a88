package runner

import (
	"context"
	"errors"
	"time"
)

// steadyAfter is how long a service must be up for the pause between its attempts to start over.
const steadyAfter = 10 * time.Second

var errUnneeded = errors.New("no job needs it any more")

// services keeps track of the tasks that are services. A step of the run looks
// only at those which it may have affected, so its cost does not grow with their number.
type services[T any] struct {
	all      []*entry[T]
	toReview []*entry[T] // those that may have to end
	pending  fifo[T]
	goals    int // that have not ended
	hadGoals bool
}

func (s *services[T]) review(e *entry[T]) { s.toReview = append(s.toReview, e) }

// reviewAll is for the few changes that concern every service, each of which
// happens once in a run.
func (s *services[T]) reviewAll() { s.toReview = append(s.toReview, s.all...) }

// SetGoals says which of the services added so far the run is for. Until they
// have all ended, no service is stopped because nothing needs it. Call it before
// Close. isGoal must not call the runner.
func (r *Runner[T]) SetGoals(isGoal func(T) bool) {
	r.update(func(time.Time) {
		for _, e := range r.services.all {
			if e.state != ended && !e.goal && isGoal(e.Value) {
				e.goal = true
				r.services.goals++
				r.services.hadGoals = true
			}
		}
	})
}

func (r *Runner[T]) endUnneededServices(now time.Time) {
	// The list grows as we go: the end of one service can leave another unneeded.
	for s := &r.services; len(s.toReview) > 0; s.toReview = s.toReview[1:] {
		switch e := s.toReview[0]; {
		case e.state == running:
			e.unneeded = e.unneeded || e.failure == "" && r.isUnneeded(e)
			r.stopIfDue(e)
		case e.state != ended && r.isUnneeded(e):
			r.endWaiting(e, Cancelled, errUnneeded.Error(), now)
		}
	}
}

// startServices fails the attempt of one that would overfill a capacity which holds
// only services. Waiting could not help, and going on would leave Go's runtime without threads.
func (r *Runner[T]) startServices(now time.Time) (started int) {
	queue, g := &r.services.pending, &r.capacity
	for queue.first() != nil && g.allow(1, g.held[forTask]) > 0 {
		e := queue.pop()
		if e.Progress != Up && r.blockAgain(e) {
			continue
		}
		g.Take(e, now)
		r.memory.Take(e, now)
		e.refusal = ""
		if g.estimate.most > 0 && g.held[forService] > max(g.estimate.most, measureAt) {
			e.refusal = "cannot start beside the other services: " + g.estimate.reason
			g.Release(e)
		}
		r.start(e, now)
		started++
	}
	return started
}

func (r *Runner[T]) isUnneeded(service *entry[T]) bool {
	switch {
	case !r.closed: // A task that needs it may yet be added.
		return false
	case !r.halted && (r.staysOpen() || r.services.goals > 0):
		return false
	case service.needed:
		return service.users == 0
	default:
		return r.liveJobs == 0 && (r.jobs > 0 || r.services.hadGoals || r.halted)
	}
}

// leaveServices tells the services that a task has ended.
func (r *Runner[T]) leaveServices(e *entry[T]) {
	for _, service := range e.services {
		service.users--
		if service.users == 0 {
			r.services.review(service)
		}
	}
	if e.goal {
		e.goal = false
		r.services.goals--
		if r.services.goals == 0 {
			r.services.reviewAll()
		}
	}
	if e.Service {
		return
	}
	r.liveJobs--
	if r.liveJobs == 0 && r.closed {
		r.services.reviewAll()
	}
}

// rejoinServices is the reverse of leaveServices.
func (r *Runner[T]) rejoinServices(e *entry[T]) {
	for _, service := range e.services {
		service.users++
	}
	if !e.Service {
		r.liveJobs++
	}
}

// stopIfDue stops a running task that was interrupted or is unneeded, or whose
// service has failed. Whatever the cause, a service outlives all that need it.
func (r *Runner[T]) stopIfDue(e *entry[T]) {
	// A task that has just started has no context until prepare, which calls us again.
	if e.stop == nil {
		return
	}
	switch failed := e.failedService(); {
	case e.refusal != "":
		e.stop(errors.New(e.refusal))
	case e.interruption != nil && !e.awaitsInterrupted():
		e.stop(e.interruption)
	case e.users > 0:
	case r.ctx.Err() != nil:
		e.stop(context.Cause(r.ctx))
	case e.unneeded:
		e.stop(errUnneeded)
	case failed != nil:
		e.stop(errors.New(failed.failure))
	}
}

func (e *entry[T]) failedService() *entry[T] {
	for _, service := range e.services {
		if service.failure != "" {
			return service
		}
	}
	return nil
}

func (r *Runner[T]) serviceReady(e *entry[T], now time.Time) {
	if e.state == running && !e.released && e.interruption == nil {
		event := Event[T]{Kind: Ready, Attempt: e.attempt, Due: e.due, Start: e.start, End: now}
		event.Carried = e.Progress == Up
		r.emit(e, event)
		r.releaseDependants(e, now)
	}
}

// serviceResult inverts a result: a service succeeds by being stopped, and
// fails by ending. Once the run is being stopped, a service that was ready may
// end in any way: whoever stops the run may have signalled it too. One that was
// not has no success to show.
func (r *Runner[T]) serviceResult(e *entry[T], result Result) Result {
	switch {
	case result.Carried:
	case e.refusal != "":
		result.Status, result.Reason = Failed, e.refusal
	case e.unneeded && r.ctx.Err() == nil, e.released && r.ctx.Err() != nil:
		result.Status, result.Exit, result.Reason = OK, 0, ""
	case result.Status == OK:
		result.Status, result.Reason = Failed, "the service ended while it was still needed"
	}
	return result
}
