package runner

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/taskq/taskq/internal/job/schedule"
)

// endAttempt decides what follows an attempt: another, the next tick, or the end.
func (r *Runner[T]) endAttempt(e *entry[T], slot int, result Result, now time.Time) {
	if e.stop != nil {
		e.stop(nil)
		e.stop = nil
	}
	r.memory.learn(e, result.Memory)
	if e.Service {
		result = r.serviceResult(e, result)
		e.dropProgress()
	}
	event := Event[T]{
		Kind: Ended, Attempt: e.attempt, Slot: slot, Result: result,
		Due: e.due, Start: e.start.Add(result.Waited), End: now,
	}
	if cause := e.interruption; cause != nil {
		e.interruption = nil
		r.endInterrupted(e, event, cause, now)
		return
	}
	failed := result.Status == Failed || result.Status == TimedOut
	pause, again := e.nextAttempt(event)
	switch {
	case failed && again && !r.halted && e.failedService() == nil:
		event.Retrying = true
		e.holdDependants()
		r.emit(e, event)
		r.schedule(e, now.Add(pause), now)
		return
	case e.tick != nil && !r.halted:
		r.tally(e, result, +1)
		r.emit(e, event)
		r.awaitTick(e)
	default:
		r.end(e, event)
		r.propagate(e, now)
	}
	if failed && !e.AllowFailure {
		r.haltIfTooManyFailures(now)
	}
}

// nextAttempt says whether a failure would be retried, and after what pause.
func (e *entry[T]) nextAttempt(ended Event[T]) (pause time.Duration, again bool) {
	wasUp := e.Service && ended.Status != TimedOut && ended.End.Sub(ended.Start) >= steadyAfter
	if wasUp || e.attempt == 1 {
		e.streak = 0
	}
	e.streak++
	retry := schedule.Retry{Retries: e.Retries, Backoff: e.Backoff}
	pause, _ = retry.After(e.streak)
	_, again = retry.After(e.attempt)
	return pause, again
}

// endWaiting ends a task that is not running.
func (r *Runner[T]) endWaiting(e *entry[T], status Status, reason string, now time.Time) {
	r.end(e, Event[T]{Kind: Ended, Due: e.due, End: now, Result: Result{Status: status, Exit: -1, Reason: reason}})
}

// end records a task's final event, and returns its Releases. Its dependants are left to propagate.
func (r *Runner[T]) end(e *entry[T], event Event[T]) (releases bool) {
	failure := e.failureAfter(event)
	event.Final, event.Releases = true, failure == "" && (!event.ByHand || event.Status == OK && !e.Service)
	r.emit(e, event)
	r.tally(e, event.Result, +1)
	r.enter(e, ended)
	r.clearAlarms(e)
	delete(r.live, e.id)
	r.leaveServices(e)
	r.releaseFollowers(e, event.End)
	e.failure = cmp.Or(failure, e.failure)
	if r.options.KeepOpen {
		e.last = new(event.Result)
		return event.Releases
	}
	// A named task is kept for later needs, but not its payload.
	e.Task = Task[T]{Name: e.Name, Service: e.Service, AllowFailure: e.AllowFailure}
	return event.Releases
}

// failureAfter returns why the task's dependants are skipped after this end, or "".
func (e *entry[T]) failureAfter(event Event[T]) string {
	switch {
	case event.ByHand, event.Status == OK, event.Status == Skipped && event.Attempt > 0:
	case event.Status == Skipped:
		return event.Reason
	case event.Status == Cancelled && e.failedService() != nil:
		return e.failedService().failure
	case event.Status == Cancelled:
		return e.Name + " was cancelled"
	case !e.AllowFailure:
		return e.Name + " failed"
	}
	return ""
}

func (r *Runner[T]) haltIfTooManyFailures(now time.Time) {
	switch most := r.options.MaxFailures; {
	case r.options.FailFast:
		r.stopAll(errors.New("another job failed"))
		r.haltIfStopped(now)
	case most > 0 && r.counts.Failed >= most:
		r.halt("too many jobs failed", now)
	}
}

func (r *Runner[T]) haltIfStopped(now time.Time) {
	if r.stopped || r.ctx == nil || r.ctx.Err() == nil {
		return
	}
	r.stopped = true
	r.halt(context.Cause(r.ctx).Error(), now)
	r.services.reviewAll()
}

// halt cancels every task that is not running, and lets nothing start again.
func (r *Runner[T]) halt(reason string, now time.Time) {
	if r.halted {
		return
	}
	r.halted, r.closed = true, true
	r.services.reviewAll()
	for _, id := range slices.Sorted(maps.Keys(r.live)) {
		if e := r.live[id]; e.state == running {
			r.clearAlarms(e)
		} else {
			r.endWaiting(e, Cancelled, reason, now)
		}
	}
}
