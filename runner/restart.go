package runner

import (
	"errors"
	"slices"
	"time"
)

// The causes with which Restart and Stop end an attempt.
var (
	ErrRestarted = errors.New("restarted")
	ErrStopped   = errors.New("stopped by hand")
)

// Restart runs the tasks with these IDs again, from their first attempt, in
// whatever state they are. One that is running is stopped first, which is no
// failure, and other running tasks go on. Where one of them needs another, it
// stops before that one and starts after it. Tasks that had ended because one
// of them failed come back too.
//
// It does nothing unless Options.KeepOpen is set, or once the run has halted.
func (r *Runner[T]) Restart(ids ...int) {
	r.update(func(now time.Time) {
		tasks := r.withFailedDependants(r.keptTasks(ids))
		for _, e := range tasks {
			e.failure = ""
			e.holdDependants()
			e.holdFollowers()
		}
		r.interrupt(tasks, ErrRestarted, now)
	})
}

// Stop ends the tasks with these IDs, which is no failure. What waits for one
// of them goes on waiting, since it may be restarted. The terms are Restart's.
func (r *Runner[T]) Stop(ids ...int) {
	r.update(func(now time.Time) { r.interrupt(r.keptTasks(ids), ErrStopped, now) })
}

func (r *Runner[T]) staysOpen() bool { return r.options.KeepOpen && !r.options.EndsByItself }

func (r *Runner[T]) keptTasks(ids []int) (tasks []*entry[T]) {
	seen := map[int]bool{}
	for _, id := range ids {
		if 0 <= id && id < len(r.kept) && !seen[id] && !r.halted {
			tasks, seen[id] = append(tasks, r.kept[id]), true
		}
	}
	return tasks
}

// withFailedDependants adds the tasks that were skipped or stopped for the failure of one of these.
func (r *Runner[T]) withFailedDependants(tasks []*entry[T]) []*entry[T] {
	listed := map[*entry[T]]bool{}
	for _, e := range tasks {
		listed[e] = true
	}
	for i := 0; i < len(tasks); i++ {
		for _, dependant := range tasks[i].dependants {
			if tasks[i].failure != "" && !listed[dependant] && dependant.failedThroughNeed() {
				tasks, listed[dependant] = append(tasks, dependant), true
			}
		}
	}
	return tasks
}

// failedThroughNeed is asked of a task whose need has failed.
func (e *entry[T]) failedThroughNeed() bool {
	if e.state != ended {
		return e.failedService() != nil || e.failure != ""
	}
	return e.failure != "" && e.last.Status != Failed && e.last.Status != TimedOut
}

func (r *Runner[T]) interrupt(tasks []*entry[T], cause error, now time.Time) {
	for _, e := range tasks {
		if e.isAtWork() {
			e.interruption = cause
		}
		if e.state == ended || errors.Is(cause, ErrStopped) {
			r.options.EndsByItself = false
		}
	}
	var restarted []*entry[T]
	for _, e := range tasks {
		switch {
		case e.isAtWork():
			r.stopIfDue(e)
		case errors.Is(cause, ErrRestarted):
			r.reset(e, now)
			restarted = append(restarted, e)
		case e.state != ended:
			result := Result{Status: Cancelled, Exit: -1, Reason: cause.Error()}
			r.end(e, Event[T]{Kind: Ended, Due: e.due, End: now, ByHand: true, Result: result})
		}
	}
	for _, e := range restarted {
		r.startOver(e, now)
	}
}

// awaitsInterrupted reports whether a task that needs e is to stop before it.
func (e *entry[T]) awaitsInterrupted() bool {
	return e.Service && slices.ContainsFunc(e.dependants, func(d *entry[T]) bool { return d.interruption != nil })
}

// endInterrupted is for an attempt that Restart or Stop has ended.
func (r *Runner[T]) endInterrupted(e *entry[T], event Event[T], cause error, now time.Time) {
	event.ByHand = true
	switch {
	case e.Service:
		event.Status, event.Exit, event.Reason = OK, 0, cause.Error()
	case event.Status != OK:
		event.Status, event.Reason = Cancelled, cause.Error()
	}
	for _, service := range e.services {
		r.services.review(service)
	}
	if errors.Is(cause, ErrRestarted) && !r.halted {
		r.emit(e, event)
		r.reset(e, now)
		r.startOver(e, now)
		return
	}
	if r.end(e, event) { // It had finished all the same.
		r.releaseDependants(e, now)
	}
}

// reset discards all that a task has done, and leaves it blocked.
func (r *Runner[T]) reset(e *entry[T], now time.Time) {
	if e.state == ended {
		r.tally(e, *e.last, -1)
		r.live[e.id] = e
		r.rejoinServices(e)
	}
	r.clearAlarms(e)
	r.enter(e, blocked)
	e.dropProgress()
	e.attempt, e.failure, e.restarted, e.setBack = 0, "", true, false
	r.emit(e, Event[T]{Kind: Restarted, End: now})
}

// startOver skips the task's delay unless it has to wait for a need.
func (r *Runner[T]) startOver(e *entry[T], now time.Time) {
	if r.needsMet(e, now) {
		r.schedule(e, now, now)
	}
}
