package runner

import (
	"slices"
	"time"
)

// admit enters a valid batch. Its tasks share one now, so that equal delays
// are equal due times.
func (r *Runner[T]) admit(tasks []Task[T], now time.Time) {
	entries := make([]*entry[T], len(tasks))
	for i := range tasks {
		e := &entry[T]{Task: tasks[i], id: r.nextID}
		r.nextID++
		entries[i], r.live[e.id] = e, e
		r.enter(e, blocked)
		if r.options.KeepOpen {
			r.kept = append(r.kept, e)
		}
		if e.needsOrdering() {
			r.ready.beginOrdering()
		}
		if e.Name != "" {
			r.named[e.Name] = e
		}
		if e.Service {
			r.services.all = append(r.services.all, e)
		} else {
			r.jobs++
			r.liveJobs++
		}
	}
	for _, e := range entries {
		r.link(e)
	}
	if r.ready.ordered {
		r.passPrioritiesToNeeds(entries)
	}
	for _, e := range entries {
		if e.state != blocked {
			continue
		}
		if failure := r.failedNeed(e); failure != "" {
			r.endWaiting(e, Skipped, failure, now)
			r.passOn(e, now)
		} else if e.unmet == 0 {
			r.unblock(e, now)
		}
	}
}

func (r *Runner[T]) link(e *entry[T]) {
	for _, name := range e.Needs {
		need := r.named[name]
		if need.state != ended || r.options.KeepOpen {
			need.dependants = append(need.dependants, e)
		}
		if !need.released {
			e.unmet++
		}
		if need.Service {
			e.services = append(e.services, need)
			need.users++
			need.needed = true
			r.forgetEndedUsers(need)
		}
	}
}

// forgetEndedUsers keeps a service from holding on to all of an endless stream.
// It waits until half have ended, so that the cost for each stays constant.
func (r *Runner[T]) forgetEndedUsers(service *entry[T]) {
	if !r.options.KeepOpen && len(service.dependants) > 2*service.users {
		service.dependants = slices.DeleteFunc(service.dependants, func(e *entry[T]) bool { return e.state == ended })
	}
}

func (r *Runner[T]) failedNeed(e *entry[T]) string {
	for _, name := range e.Needs {
		if failure := r.named[name].failure; failure != "" {
			return failure
		}
	}
	return ""
}

// passOn releases the dependants of an ended task, or skips them and theirs.
func (r *Runner[T]) passOn(e *entry[T], now time.Time) {
	if e.failure == "" {
		r.release(e, now)
		r.forgetDependants(e)
		return
	}
	// This is a list rather than a recursion, since a chain of needs can be very long.
	for failed := []*entry[T]{e}; len(failed) > 0; failed = failed[1:] {
		for _, dependant := range failed[0].dependants {
			switch {
			case dependant.state == ended:
			case dependant.state == running && dependant.failure != "": // It has heard by another path.
			case dependant.state == running && !failed[0].Service: // Only a restarted job can fail so late.
			case dependant.state == running && dependant.Service:
				// It cannot be stopped before its own dependants, so they hear first.
				dependant.failure = e.failure
				failed = append(failed, dependant)
				r.stopIfDue(dependant)
			case dependant.state == running:
				r.stopIfDue(dependant)
			default:
				r.endWaiting(dependant, Skipped, e.failure, now)
				failed = append(failed, dependant)
			}
		}
		r.forgetDependants(failed[0])
	}
}

func (r *Runner[T]) forgetDependants(e *entry[T]) {
	if !r.options.KeepOpen {
		e.dependants = nil
	}
}

func (r *Runner[T]) release(e *entry[T], now time.Time) {
	if e.released {
		return
	}
	e.released = true
	for _, dependant := range e.dependants {
		dependant.unmet--
		if dependant.unmet == 0 && dependant.state == blocked {
			r.unblock(dependant, now)
		}
	}
}
