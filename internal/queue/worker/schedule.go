package worker

import (
	"context"
	"math"
	"time"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/runner"
)

// schedule does this worker's share of the pool's timekeeping. Every worker
// does the same, and the store lets only one make each change.
func (w *Worker) schedule(ctx context.Context) {
	alarm := time.NewTimer(math.MaxInt64)
	defer alarm.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.dead:
			w.reclaim(ctx)
			continue
		case <-w.due:
		case <-alarm.C:
		}
		var ended []*queue.Record
		var next time.Time
		err := w.take(ctx, takeAtOnce, noSlot, func(q queue.Queue) (err error) {
			ended, next, err = q.Advance(ctx)
			return err
		})
		for _, record := range ended { // Even after an error: their hooks are this worker's now.
			w.logUnrun(record)
			w.startHooks(record)
		}
		if !w.check(err) {
			continue
		}
		alarm.Stop()
		if !next.IsZero() {
			alarm.Reset(next.Sub(w.queue.Now()))
		}
	}
}

// logUnrun tells of what has come with no run here: an alarm, an adopted hook, or ticks that have passed.
func (w *Worker) logUnrun(record *queue.Record) {
	for _, ticks := range record.JustEnded {
		switch {
		case ticks.Status == queue.Late:
			w.logf("%q is late: %s", record.Name, ticks.Reason)
		case ticks.Ticks == 0:
			w.logf("%q: running a hook that another worker left undone", record.Name)
		case ticks.Status == runner.Skipped:
			w.logf("%q: skipped a tick, because %s", record.Name, ticks.Reason)
		default:
			w.logf("%q: missed %d of its ticks: %s", record.Name, ticks.Ticks, ticks.Reason)
		}
	}
}

func (w *Worker) reclaim(ctx context.Context) {
	reclaimed, err := w.queue.Reclaim(ctx)
	w.check(err)
	for _, record := range reclaimed {
		lost := record.LatestAttempt()
		if len(record.JustEnded) > 0 { // A job that was replaced has had no attempt of its own.
			lost = record.JustEnded[0].Attempt
		}
		w.logf("%q: worker %s is gone; the job is now %s", record.Name, lost.Worker, record.State)
		w.startHooks(record)
		w.ready.Ring() // This is sooner than the notification.
	}
}
