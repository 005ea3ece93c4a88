package runner

import (
	"context"
	"time"

	"github.com/taskq/taskq/timer"
)

// state is where a task is. It is always in exactly one.
type state uint8

const (
	added   state = iota
	blocked       // waits for its needs
	delayed       // waits for its time, its next attempt or its next tick
	pending       // waits for the gates
	running
	ended
)

// entry is a task and its progress.
type entry[T any] struct {
	Task[T]
	id    int
	state state
	// queued is set from Started until Began.
	queued bool
	permit permit
	next   *entry[T] // its successor in a fifo
	turn   *turn[T]  // in an ordered run, from when it is pending until the attempt ends

	attempt, runs int
	streak        int // failures since the pause between attempts last started over
	slot, width   int // its slot number, and how many slots it takes
	due, start    time.Time
	alarm         *timer.Item[alarm[T]] // the end of a delay or a backoff
	tick          *timer.Item[alarm[T]] // nil if no tick is left
	nextTick      time.Time

	unmet      int // needs that have not released it
	dependants []*entry[T]
	// released is set once dependants may start.
	released bool
	// failure is why dependants cannot start, and names the root cause.
	failure string

	// followers have it in their After, and passed is set once its end has released them.
	followers []*entry[T]
	passed    bool

	// setBack is set while it is blocked again, after its delay had passed.
	setBack bool

	services []*entry[T] // those that it needs, directly or not; see findServices
	users    int         // of a service: dependants that have not ended
	needed   bool        // of a service: it has had dependants
	unneeded bool        // of a service: it was stopped because nothing needs it
	refusal  string      // of a service: why there is no room for this attempt
	goal     bool        // of a service: the run is for it
	// stop ends an attempt that may have to end by itself; others share the run's context.
	stop context.CancelCauseFunc

	interruption error // why Restart or Stop is ending this attempt
	restarted    bool
	last         *Result // how it ended, under KeepOpen
}

// enter moves e to another state. It keeps the counts in step, and gives back
// what an attempt held or waited for.
func (r *Runner[T]) enter(e *entry[T], to state) {
	r.count(e, -1)
	if e.state == running || e.state == pending && to != running {
		r.leaveGates(e)
		e.queued = false
	}
	e.state = to
	r.count(e, +1)
}

func (r *Runner[T]) count(e *entry[T], delta int) {
	switch {
	case e.state == blocked, e.state == delayed:
		r.counts.Waiting += delta
	case e.state == pending, e.queued:
		r.counts.Pending += delta
	case e.state == running:
		r.counts.Running += delta
	}
}

func (r *Runner[T]) tally(e *entry[T], result Result, delta int) {
	switch status := result.Status; {
	case status == OK:
		r.counts.OK += delta
		if result.UpToDate {
			r.counts.UpToDate += delta
		}
		if result.Cached {
			r.counts.Cached += delta
		}
	case status == Cancelled:
		r.counts.Cancelled += delta
	case status == Skipped:
		r.counts.Skipped += delta
	case e.AllowFailure:
		r.counts.Allowed += delta
	default:
		r.counts.Failed += delta
	}
}
