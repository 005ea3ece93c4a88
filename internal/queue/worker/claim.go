package worker

import (
	"context"
	"errors"
	"maps"
	"slices"
	"syscall"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/text/phrase"
	"github.com/taskq/taskq/runner"
)

const takeAtOnce = 64

var errRemoved = errors.New("it was removed, or given to another worker")

// claim feeds the runner until shutdown.
func (w *Worker) claim(ctx context.Context, shutdown <-chan struct{}) {
	defer w.stopClaiming()
	// This is asked while the first heartbeat is on its way, which saves a round trip.
	startsDrained, _ := w.drained(ctx)
	for ready, hasWork := w.ready, !startsDrained; ; {
		select {
		case <-ctx.Done():
			return
		case <-w.held:
			w.reconcile(ctx)
			continue
		case <-shutdown:
		case <-ready:
			select {
			case <-shutdown:
			default:
				if hasWork || !w.mayLeave(ctx) {
					hasWork = false
					w.check(w.take(ctx, takeAtOnce, noSlot, nil))
					continue
				}
			}
		}
		ready, shutdown = nil, nil
		w.stopClaiming()
	}
}

func (w *Worker) stopClaiming() {
	if w.OnClosing != nil {
		w.OnClosing()
	}
	w.claiming.Lock()
	defer w.claiming.Unlock()
	w.closed = true
	w.runner.Close()
}

func (w *Worker) running() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.attempts)
}

// take claims a job for each free slot, up to most, along with a step that may be
// nil. Several slots may do so at once. freeSlot gives up the caller's own slot, which no
// other taker gets before the step: that may make a more urgent job ready.
func (w *Worker) take(ctx context.Context, most int, freeSlot func(), step func(queue.Queue) error) error {
	w.claiming.RLock()
	defer w.claiming.RUnlock()
	if len(w.options.Resources) > 0 || w.queue.HasLanes() {
		if step != nil {
			if err := step(w.queue); err != nil {
				return err
			}
		}
		freeSlot()
		return w.takeByLimits(ctx)
	}
	free, term := w.reserve(most, freeSlot)
	claimed, more, err := w.queue.AndStart(ctx, w.name, free, step)

	w.mu.Lock()
	defer w.mu.Unlock()
	for _, record := range claimed {
		w.begin(record, term, &units{})
	}
	w.reserved -= free
	roomLeft := len(claimed) < free
	if w.queue.HasLanes() || (roomLeft && (more || w.turnedAway)) || (more && free == takeAtOnce) {
		w.turnedAway = false
		w.ready.Ring()
	}
	return err
}

func noSlot() {}

// begin hands a claimed job to the runner. The caller holds mu.
func (w *Worker) begin(record *queue.Record, term term, held *units) {
	a := &attempt{claimed: record, units: held}
	a.ctx, a.stop = context.WithCancelCause(term.ctx)
	w.attempts[record.Ticket()] = a
	// The only error is for a closed runner, and it is not closed meanwhile.
	_ = w.runner.Add(taskOf(record, a))
}

func taskOf(record *queue.Record, a *attempt) runner.Task[*attempt] {
	return runner.Task[*attempt]{Value: a, Slots: record.Spec.Limits.Slots, Memory: int64(record.Spec.Memory)}
}

// reserve keeps room for up to most jobs, which must start in the term that it returns.
func (w *Worker) reserve(most int, freeSlot func()) (free int, current term) {
	w.mu.Lock()
	defer w.mu.Unlock()
	freeSlot()
	if !w.closed && !w.term.over() {
		free = max(0, w.runner.Room(most+w.reserved, runner.Task[*attempt]{})-w.reserved)
	}
	w.turnedAway = w.turnedAway || (free < most && w.reserved > 0)
	w.reserved += free
	return free, w.term
}

func (w *Worker) drained(ctx context.Context) (bool, []*queue.Record) {
	if !w.options.Drain || w.runsOneOff() {
		return false, nil
	}
	drained, stranded, err := w.queue.Drained(ctx, w.options.Resources.Sizes())
	return w.check(err) && drained, stranded
}

// mayLeave is drained, and tells of the jobs that stay behind.
func (w *Worker) mayLeave(ctx context.Context) bool {
	drained, stranded := w.drained(ctx)
	if len(stranded) > 0 {
		w.logf("leaving %s, whose resources no live worker has: %s",
			phrase.Count(len(stranded), "job"), phrase.Some(queue.NamesOf(stranded)))
	}
	return drained
}

func (w *Worker) runsOneOff() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, a := range w.attempts {
		if a.claimed.Awaited() {
			return true
		}
	}
	return false
}

// reconcile stops the attempts that the store no longer wants, and puts back jobs
// that it gave us in an answer that never arrived. Such a job looks like one whose
// answer is on its way, so claims are blocked to release it only when it is seen twice.
func (w *Worker) reconcile(ctx context.Context) {
	orphans, seen := w.compareHeld(ctx), w.orphans
	w.orphans = map[string]bool{}
	for _, record := range orphans {
		w.orphans[record.Ticket()] = true
	}
	isDue := func(r *queue.Record) bool { return seen[r.Ticket()] || r.LatestAttempt().Stop != 0 }
	if !slices.ContainsFunc(orphans, isDue) {
		return
	}
	w.claiming.Lock()
	defer w.claiming.Unlock()
	w.check(w.queue.Release(ctx, w.compareHeld(ctx)))
}

// compareHeld stops the unwanted attempts, and returns the held jobs that have none.
func (w *Worker) compareHeld(ctx context.Context) (orphans []*queue.Record) {
	w.mu.Lock()
	unwanted := maps.Clone(w.attempts)
	w.mu.Unlock()
	held, err := w.queue.Held(ctx, w.name)
	if !w.check(err) {
		return nil
	}
	for _, record := range held {
		a := unwanted[record.Ticket()]
		delete(unwanted, record.Ticket())
		if a == nil {
			orphans = append(orphans, record)
		} else if record.Attempt != nil && record.Attempt.Stop != 0 {
			a.stop(errors.Join(errCancelled, proc.SignalError{Signal: syscall.Signal(record.Attempt.Stop)}))
		}
	}
	for _, a := range unwanted {
		a.stop(errRemoved)
	}
	return orphans
}
