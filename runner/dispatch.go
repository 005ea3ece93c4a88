package runner

import (
	"context"
	"time"
)

// dispatch starts as many pending tasks as the gates allow, and returns how
// many started tasks need a goroutine.
func (r *Runner[T]) dispatch(now time.Time) (started int) {
	r.capacity.grantRequests()
	if r.ctx == nil {
		return 0
	}
	for r.empty.first() != nil {
		e := r.empty.pop()
		r.markStarted(e, now)
		r.endAttempt(e, 0, Result{Status: OK}, now)
	}
	r.endUnneededServices(now)
	started = r.startServices(now)
	for e := r.ready.first(); e != nil && r.slots.free() > 0; e = r.ready.first() {
		if r.blockAgain(e) {
			continue
		}
		if r.admitted(e, 1, now) > 0 {
			r.ready.removeFirst()
			for _, g := range r.gates {
				g.Take(e, now)
			}
			r.start(e, now)
			started++
		} else if r.ready.first() == e {
			break
		}
	}
	for _, g := range r.gates {
		g.Settle()
	}
	return started
}

func (r *Runner[T]) start(e *entry[T], now time.Time) {
	r.started.push(e)
	r.markStarted(e, now)
}

func (r *Runner[T]) markStarted(e *entry[T], now time.Time) {
	e.queued = r.options.Queued && !e.Service && !e.Empty
	r.enter(e, running)
	e.attempt++
	e.start = now
	r.emit(e, Event[T]{
		Kind: Started, Attempt: e.attempt, Slot: e.slot, Due: e.due, Start: now, Queued: e.queued,
		Result: Result{Carried: e.Progress == Up},
	})
}

func (r *Runner[T]) spawn(workers int) {
	for range workers {
		r.workers.Go(r.work)
	}
}

// work runs one started task, and then whichever its end lets start. Taking
// from the fifo, rather than being handed a task, keeps the order of starts
// whatever order the goroutines are scheduled in.
func (r *Runner[T]) work() {
	r.mu.Lock()
	for {
		e := r.started.pop()
		ctx, attempt := r.prepare(e)
		r.mu.Unlock()

		r.deliver()
		result := r.executor(ctx, attempt)

		r.mu.Lock()
		now := time.Now()
		r.haltIfStopped(now)
		r.endAttempt(e, attempt.Slot, result, now)
		started := r.dispatch(now)
		if started == 0 {
			break
		}
		r.spawn(started - 1)
	}
	r.mu.Unlock()
	r.record() // Run may be waiting for the observer.
	r.wakeRun()
}

func (r *Runner[T]) prepare(e *entry[T]) (context.Context, Attempt[T]) {
	ctx := r.ctx
	attempt := Attempt[T]{
		Value: e.Value, ID: e.id, Number: e.attempt, Restarted: e.restarted, Priority: e.Priority,
		Slot: e.slot, Units: e.unitsHeld(),
		Ready:    doNothing,
		FreeSlot: func() { r.update(func(time.Time) { r.slots.Release(e) }) },
		AwaitRoom: func(ctx context.Context, reason string) bool {
			return r.capacity.awaitRoom(ctx, &e.permit, reason)
		},
	}
	if r.options.Queued {
		attempt.Begin = func() { r.begin(e) }
	}
	if e.Service {
		ctx = context.WithoutCancel(ctx) // It is stopped in its turn, by stopIfDue.
		attempt.Carried = e.Progress == Up
		attempt.Ready = func() { r.update(func(now time.Time) { r.serviceReady(e, now) }) }
	}
	if e.Service || len(e.services) > 0 || r.options.KeepOpen {
		ctx, e.stop = context.WithCancelCause(ctx)
		r.stopIfDue(e)
	}
	return ctx, attempt
}

// doNothing is declared here because a literal in a generic function is allocated at each use.
func doNothing() {}

// begin returns once Began has been observed, so that the work's output follows it.
func (r *Runner[T]) begin(e *entry[T]) {
	r.mu.Lock()
	if e.queued {
		r.count(e, -1)
		e.queued = false
		r.count(e, +1)
		r.emit(e, Event[T]{Kind: Began, Attempt: e.attempt, Slot: e.slot, Due: e.due, Start: time.Now()})
	}
	r.mu.Unlock()
	r.deliver()
}
