package runner

import (
	"errors"
	"slices"
	"time"
)

var errUnneeded = errors.New("no job needs it any more")

// tendServices starts the services that are due, ends those that nothing needs
// any more, and returns how many it started.
func (r *Runner[T]) tendServices(now time.Time) (started int) {
	// Ending one service can leave another unneeded.
	for before := 0; before != len(r.services); {
		before = len(r.services)
		for _, e := range r.services {
			switch {
			case e.state == ended || e.retired || !r.unneeded(e):
			case e.state == running:
				e.retired = true
				r.stopIfStranded(e)
			default:
				r.endWaiting(e, Cancelled, errUnneeded.Error(), now)
			}
		}
		r.services = slices.DeleteFunc(r.services, func(e *entry[T]) bool { return e.state == ended })
	}
	for _, e := range r.services {
		if e.state == pending {
			r.grant(e, now)
			started++
		}
	}
	return started
}

func (r *Runner[T]) unneeded(service *entry[T]) bool {
	switch {
	case !r.closed: // a task that needs it may yet be added
		return false
	case len(service.dependants) > 0:
		return service.users == 0
	default:
		return r.liveJobs == 0 && (r.jobs > 0 || r.halted)
	}
}

// stopIfStranded stops a running task that has lost its purpose or its service.
func (r *Runner[T]) stopIfStranded(e *entry[T]) {
	if e.stop == nil { // prepare will ask again
		return
	}
	if e.retired {
		e.stop(errUnneeded)
	} else if service := e.failedService(); service != nil {
		e.stop(errors.New(service.failure))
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
	if e.Service && e.state == running && !e.released {
		r.emit(e, Event[T]{Kind: Ready, Attempt: e.attempt, Due: e.due, Start: e.start, End: now})
		r.release(e, now)
	}
}

// judgeService turns a result round: a service succeeds by being stopped, and
// fails by ending.
func (r *Runner[T]) judgeService(e *entry[T], result Result) Result {
	switch {
	case e.retired, result.Status == Cancelled && e.released && r.ctx.Err() != nil:
		result.Status, result.Exit, result.Reason = OK, 0, ""
	case result.Status == OK:
		result.Status, result.Reason = Failed, "the service ended while it was still needed"
	}
	return result
}
