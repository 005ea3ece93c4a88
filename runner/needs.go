package runner

import (
	"time"
)

// needsMet reports whether a blocked task may go on. It skips one whose need has failed.
func (r *Runner[T]) needsMet(e *entry[T], now time.Time) bool {
	if e.state != blocked {
		return false
	}
	failed := e.failedService()
	for _, name := range e.Needs {
		if need := r.named[name]; need.failure != "" {
			failed = need
			break
		}
	}
	if failed != nil {
		r.endWaiting(e, Skipped, failed.failure, now)
		r.propagate(e, now)
	}
	return failed == nil && e.unmet == 0
}

// blockAgain is for a task that is about to start. It blocks one whose need has gone
// down since it was met, as a service does between attempts, and reports that.
func (r *Runner[T]) blockAgain(e *entry[T]) bool {
	if e.unmet > 0 {
		e.setBack = true
		r.enter(e, blocked)
	}
	return e.unmet > 0
}

// propagate releases the dependants of an ended task, or skips them and theirs.
func (r *Runner[T]) propagate(e *entry[T], now time.Time) {
	if e.failure == "" {
		r.releaseDependants(e, now)
		r.forgetDependants(e)
		return
	}
	// This is a list rather than a recursion, since a chain of needs can be very long.
	for failed := []*entry[T]{e}; len(failed) > 0; failed = failed[1:] {
		for _, dependant := range failed[0].dependants {
			switch {
			case dependant.state == ended:
			case dependant.state == running && dependant.failure != "": // It was reached by another path.
			case dependant.state == running && !failed[0].Service: // Only a restarted job can fail so late.
			case dependant.state == running && dependant.Service:
				// It cannot be stopped before its own dependants, so they are stopped first.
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

func (r *Runner[T]) releaseDependants(e *entry[T], now time.Time) {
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

// holdDependants is the reverse of releaseDependants.
func (e *entry[T]) holdDependants() {
	if !e.released {
		return
	}
	e.released = false
	for _, dependant := range e.dependants {
		dependant.unmet++
	}
}
