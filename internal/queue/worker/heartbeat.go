package worker

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/queue"
)

var errLapsed = errors.New("the lease ran out")

// term is an unbroken stretch of the lease. A job starts only in the term in
// which it was taken, since in between it may have been given to another.
type term struct {
	ctx      context.Context
	end      context.CancelCauseFunc
	deadline time.Time
}

// over checks both clocks, since the monotonic one may stand still in a suspend.
func (t term) over() bool {
	now := time.Now()
	return !now.Before(t.deadline) || !now.Round(0).Before(t.deadline)
}

func (w *Worker) beatEvery() time.Duration {
	if w.presence != nil { // Each beat also looks for dead workers, whose jobs are to be back within a second.
		return 400 * time.Millisecond
	}
	return min(time.Second, w.options.Lease/12)
}

func (w *Worker) heartbeat(ctx context.Context) {
	// After an outage every worker looks dead. The live ones get time to show
	// that they are not, and to report what they finished meanwhile.
	const beatsBeforeReclaiming = 2
	unbroken := beatsBeforeReclaiming
	var created time.Time
	for {
		sent, pause := time.Now(), w.beatEvery()
		pulse, err := w.beat(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case w.check(err):
			unbroken++
			if unbroken == 1 {
				w.logf("the queue is back")
				w.troubles.reset()
			}
			w.extend(sent)
			created = w.warnIfWiped(created, pulse.Created)
			pulse.Dead = pulse.Dead && unbroken > beatsBeforeReclaiming
			w.answer(pulse)
		default:
			unbroken, pause = 0, pause/5
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause - time.Since(sent)):
		}
	}
}

func (w *Worker) beat(ctx context.Context) (queue.Pulse, error) {
	ctx, cancel := context.WithTimeout(ctx, max(time.Second, w.options.Lease/6))
	defer cancel()
	w.mu.Lock()
	self := queue.Worker{
		Name: w.name, Slots: w.slots(), Running: len(w.attempts),
		Lease: w.options.Lease, Started: w.started, Seen: w.queue.Now(),
	}
	w.mu.Unlock()
	if w.presence != nil {
		self.PID, self.Grace = os.Getpid(), w.options.Grace
	}
	if len(w.options.Resources) > 0 {
		self.Resources = w.options.Resources.Sizes()
	}
	return w.queue.Beat(ctx, self)
}

// extend counts from when the heartbeat was sent, so that the jobs are dead a
// third of the lease before the store, which counts from its arrival, gives them away.
func (w *Worker) extend(sent time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.term.over() {
		if w.term.end != nil {
			w.term.end(errors.Join(errLapsed, proc.SignalError{Signal: syscall.SIGKILL}))
		}
		w.term.ctx, w.term.end = context.WithCancelCause(w.stopping)
		w.ready.Ring()
	}
	if w.presence != nil { // Nobody takes the jobs of a worker that exists, so its term has no end.
		w.term.deadline = sent.AddDate(100, 0, 0)
		return
	}
	w.term.deadline = sent.Add(w.options.Lease * 2 / 3)
	w.launcher.Extend(w.term.deadline)
}

func (w *Worker) answer(pulse queue.Pulse) {
	if pulse.Waiting || w.options.Drain {
		w.ready.Ring()
	}
	if pulse.Holding || w.running() > 0 {
		w.held.Ring()
	}
	if !pulse.Next.IsZero() && pulse.Next.Sub(w.queue.Now()) < 2*w.beatEvery() {
		w.due.Ring()
	}
	if pulse.Dead {
		w.dead.Ring()
	}
}

// warnIfWiped compares two heartbeats' times of the pool's creation, and returns
// the latest that is known.
func (w *Worker) warnIfWiped(before, now time.Time) time.Time {
	if now.IsZero() {
		return before
	}
	if !before.IsZero() && !now.Equal(before) {
		w.logf("warning: the pool's data is gone, with all its jobs: " +
			"it was flushed, evicted or replaced, or its server restarted without it")
	}
	return now
}
