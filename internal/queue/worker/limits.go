package worker

import (
	"github.com/taskq/taskq/internal/exec/machine"
	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/text/phrase"
	"github.com/taskq/taskq/runner"
)

// rules tells the runner what the user has chosen, and what the system allows.
func (w *Worker) rules() runner.Options[*attempt] {
	return runner.Options[*attempt]{
		Limit: w.options.Slots, Resources: w.options.Resources.Sizes(),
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

// uses is what every job holds: one unit of each resource.
func (w *Worker) uses() (uses []runner.Use) {
	for name := range w.options.Resources {
		uses = append(uses, runner.Use{Resource: name, Units: 1})
	}
	return uses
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
