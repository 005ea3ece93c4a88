package runner

import (
	"time"

	"github.com/taskq/taskq/internal/job/schedule"
	"github.com/taskq/taskq/timer"
)

// alarm is what waits on the run's one timer: the end of a task's delay or
// backoff, its next tick or, with no task, only a dispatch.
type alarm[T any] struct {
	task   *entry[T]
	isTick bool
}

func (r *Runner[T]) onAlarms(alarms []alarm[T]) {
	r.update(func(now time.Time) {
		for _, a := range alarms {
			// A task may have ended between the timer's lock and ours.
			switch {
			case a.task == nil:
				r.nextDispatch = time.Time{}
			case !a.isTick && a.task.state == delayed:
				r.enqueue(a.task, now)
			case a.isTick && a.task.tick != nil:
				r.onTick(a.task, now)
			}
		}
	})
}

// dispatchAt has the gates asked again no later than due.
func (r *Runner[T]) dispatchAt(due time.Time) {
	if r.nextDispatch.IsZero() || due.Before(r.nextDispatch) {
		r.nextDispatch = due
		r.alarms.Add(due, alarm[T]{})
	}
}

// unblock begins the wait of a task whose needs are met.
func (r *Runner[T]) unblock(e *entry[T], now time.Time) {
	if e.setBack {
		e.setBack = false
		r.schedule(e, now, now)
		return
	}
	due := now.Add(e.Delay)
	if e.At.After(due) {
		due = e.At
	}
	r.schedule(e, due, now)
}

func (r *Runner[T]) schedule(e *entry[T], due, now time.Time) {
	e.due = due
	if !due.After(now) {
		r.enqueue(e, now)
		return
	}
	r.enter(e, delayed)
	e.alarm = r.alarms.Add(due, alarm[T]{task: e})
	r.emit(e, Event[T]{Kind: Scheduled, Due: due})
}

func (r *Runner[T]) enqueue(e *entry[T], now time.Time) {
	e.alarm = nil
	r.enter(e, pending)
	switch {
	case e.Service:
		r.services.pending.push(e)
	case e.Empty:
		r.empty.push(e)
	default:
		r.ready.push(e)
	}
	if e.Repeat != nil && e.attempt == 0 {
		r.countTick(e, now, false)
	}
}

// countTick applies the rule for a tick that has come, and sets the alarm for the next.
func (r *Runner[T]) countTick(e *entry[T], now time.Time, busy bool) {
	tick := schedule.Repeat{Next: e.Repeat, Times: e.Times}.Tick(now, e.runs, busy)
	e.runs, e.nextTick, e.tick = tick.Runs, tick.Next, nil
	if !e.nextTick.IsZero() {
		e.tick = r.alarms.Add(e.nextTick, alarm[T]{task: e, isTick: true})
	}
}

func (r *Runner[T]) awaitTick(e *entry[T]) {
	e.attempt, e.due = 0, e.nextTick
	r.enter(e, delayed)
	r.emit(e, Event[T]{Kind: Scheduled, Due: e.due})
}

func (r *Runner[T]) onTick(e *entry[T], now time.Time) {
	if e.state == delayed && e.attempt == 0 {
		r.enqueue(e, now)
		return
	}
	r.emit(e, Event[T]{Kind: TickSkipped, Due: e.nextTick, End: now})
	r.countTick(e, now, true)
}

func (r *Runner[T]) clearAlarms(e *entry[T]) {
	for _, item := range [...]*timer.Item[alarm[T]]{e.alarm, e.tick} {
		if item != nil {
			r.alarms.Remove(item)
		}
	}
	e.alarm, e.tick = nil, nil
}
