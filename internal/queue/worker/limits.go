package worker

import (
	"context"

	"github.com/taskq/taskq/internal/exec/machine"
	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/text/phrase"
	"github.com/taskq/taskq/runner"
)

// rules tells the runner what the user has chosen, and what the system allows.
func (w *Worker) rules() runner.Options[*attempt] {
	return runner.Options[*attempt]{
		Limit:    w.options.Slots,
		Headroom: w.options.Thresholds.Gauge(), Measure: proc.Capacity,
		OnShortage:  func(most int, reason string) { w.logf("running at most %d jobs at a time: %s", most, reason) },
		MemoryLimit: machine.MemoryLimit(w.options.MemoryLimit),
		OnMemoryWait: func(limit int64) {
			w.logf("jobs are waiting for memory, of which they may reserve %s", phrase.Size(limit))
		},
		Observe: func(event runner.Event[*attempt]) {
			if event.Final { // There is room for another job.
				w.ready.Ring()
			}
		},
	}
}

// takeByLimits claims jobs one by one: each time the first for which there are units.
// One that lacks slots or memory keeps later ones from starting, or it might never get them,
// unless its group has no room for it either.
func (w *Worker) takeByLimits(ctx context.Context) error {
	w.choosing.Lock()
	defer w.choosing.Unlock()
	for {
		if started, err := w.takeFirstThatFits(ctx); !started || err != nil {
			return err
		}
	}
}

func (w *Worker) takeFirstThatFits(ctx context.Context) (started bool, _ error) {
	free, term := w.reserve(max(1, w.runner.Limit()), noSlot)
	defer func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.reserved -= free
	}()
	if free == 0 {
		return false, nil
	}
	heads, err := w.queue.Heads(ctx)
	for _, head := range heads {
		limits := head.Spec.Limits
		if limits.Lacks(w.options.Resources.Sizes()) != "" {
			continue
		}
		held := holdUnits(w.options.Resources, limits.Uses)
		if held == nil {
			continue
		}
		if min(limits.Slots, w.runner.Limit()) > free && w.running() > 0 || !w.hasRoomFor(head) {
			held.release()
			if full, err := w.queue.GroupIsFull(ctx, head); !full {
				return false, err
			}
			continue
		}
		claimed, err := w.queue.ClaimLike(ctx, w.name, head)
		if len(claimed) > 0 && claimed[0].Spec.Memory > head.Spec.Memory && !w.hasRoomFor(claimed[0]) {
			held.release() // Another worker was quicker, and the next job is larger.
			return false, w.queue.Release(ctx, claimed)
		}
		if len(claimed) > 0 {
			w.mu.Lock()
			w.begin(claimed[0], term, held)
			w.mu.Unlock()
			return true, err
		}
		if held.release(); err != nil {
			return false, err
		}
	}
	return false, err
}

func (w *Worker) hasRoomFor(record *queue.Record) bool {
	return w.runner.Room(1, taskOf(record, nil)) > 0
}

// slots is how many jobs the worker can run at a time. Zero is any number.
func (w *Worker) slots() int {
	slots := w.runner.Limit()
	for _, units := range w.options.Resources {
		if slots == 0 || len(units) < slots {
			slots = len(units)
		}
	}
	return slots
}

// ChangeLimit raises or lowers the number of slots, never below 1.
func (w *Worker) ChangeLimit(by int) {
	if limit := w.runner.ChangeLimit(by); limit > 0 {
		w.logf("-j is now %d", limit)
	}
	w.ready.Ring()
}
