package queue

import (
	"context"
	"slices"
)

// CancelAndEnd is Cancel, and also ends the attempts whose worker is gone. Those
// would otherwise stay running until another worker came.
func (q Queue) CancelAndEnd(ctx context.Context, names []string) ([]*Record, error) {
	q.Hooks = &Hooks{} // They are left to the next worker that has them.
	records, err := q.Cancel(ctx, names)
	running := slices.DeleteFunc(slices.Clone(records), func(r *Record) bool { return r == nil || r.Attempt == nil })
	if err != nil || len(running) == 0 {
		return records, err
	}
	workers, err := q.Workers(ctx)
	if err != nil {
		return records, err
	}
	_, err = q.updateKnown(ctx, running, func(i int, d *draft) error {
		holdsIt := func(w Worker) bool { return w.Name == running[i].Attempt.Worker }
		if !d.SameAttempt(running[i]) || d.Attempt.Stop == 0 || slices.ContainsFunc(workers, holdsIt) {
			return errUnchanged
		}
		d.endLost()
		return nil
	})
	return records, err
}

// endLost ends an attempt whose worker is gone.
func (d *draft) endLost() {
	d.unattended = true
	d.giveBack(true, Usage{})
}
