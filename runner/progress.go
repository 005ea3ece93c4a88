package runner

import "time"

// Progress is how far an earlier run has brought a task. A Restart makes it Fresh.
type Progress uint8

const (
	// Fresh is no progress: the task waits for its needs, and starts.
	Fresh Progress = iota
	// Done ends the task at once, as up to date.
	Done
	// LeftOut ends it at once, as if the Executor had skipped it.
	LeftOut
	// Stopped ends it at once, as Stop would.
	Stopped
	// Up is a service whose work is under way. Its first attempt starts at once, whatever its needs do.
	Up
	// Held keeps the task from starting until it is restarted.
	Held
)

// carryOver applies the Progress of tasks that have just been linked. Any but Fresh
// counts as an unmet need, so that no end of another task starts this one.
func (r *Runner[T]) carryOver(entries []*entry[T], now time.Time) {
	var carried []*entry[T]
	for _, e := range entries {
		if e.Progress != Fresh {
			e.unmet++
			carried = append(carried, e)
		}
	}
	for _, e := range carried {
		switch e.Progress {
		case Up:
			r.enqueue(e, now)
		case Done:
			r.endCarried(e, Result{Status: OK, UpToDate: true}, now)
		case Stopped:
			r.endCarried(e, Result{Status: OK, Reason: ErrStopped.Error()}, now)
		case LeftOut:
			r.endCarried(e, Result{Status: Skipped, Reason: "left out before"}, now)
		}
	}
}

func (r *Runner[T]) endCarried(e *entry[T], result Result, now time.Time) {
	event := Event[T]{Kind: Ended, Attempt: 1, Due: now, Start: now, End: now, Result: result}
	event.Carried, event.ByHand = true, e.Progress == Stopped
	r.end(e, event)
	if !event.ByHand {
		r.releaseDependants(e, now)
	}
}

func (e *entry[T]) dropProgress() {
	if e.Progress != Fresh {
		e.Progress = Fresh
		e.unmet--
	}
}

// isAtWork is true also of a service that is Up, and whose attempt is about to start.
func (e *entry[T]) isAtWork() bool {
	return e.state == running || e.state == pending && e.Progress == Up
}
