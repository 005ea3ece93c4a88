package queue

import (
	"context"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/text/hint"
)

// Format is the newest version of the stored data. A store refuses a newer one.
const Format = 2

// Stage is how far a pool's data has been upgraded.
type Stage int

// The stages, in the order in which a pool passes them.
const (
	// Legacy data is all in format 1, which the first release can use.
	Legacy Stage = iota
	// Upgrading data is closed to that release, but some records are still in
	// format 1. They work as they are; only the pool's counts leave them out.
	Upgrading
	Current
)

// Format is that of the records which are written at this stage.
func (s Stage) Format() int {
	if s == Legacy {
		return 1
	}
	return Format
}

// needsFormat2 is the error for encoding a setting that format 1 lacks.
type needsFormat2 struct{ setting string }

func (e needsFormat2) Error() string { return e.setting + " needs format 2" }

// CanRead refuses a feature that format 1 lacks for as long as workers of that
// format are alive. It upgrades nothing.
func (q Queue) CanRead(ctx context.Context, feature string) error {
	if q.Stage() != Legacy {
		return nil
	}
	oldWorkers, err := q.Upgrade(ctx, Legacy)
	if err != nil || len(oldWorkers) == 0 {
		return err
	}
	slices.Sort(oldWorkers)
	return Refuse(hint.Errorf("restart them with this taskq; the queue is upgraded when the last has gone",
		"%s cannot be used while workers of an older taskq are alive: %s", feature, strings.Join(oldWorkers, ", ")))
}

// CanWrite is CanRead for a feature that stores something. It upgrades the pool.
func (q Queue) CanWrite(ctx context.Context, feature string) error {
	for q.Stage() == Legacy {
		if err := q.CanRead(ctx, feature); err != nil {
			return err
		}
		if err := q.upgrade(ctx); err != nil {
			return err
		}
	}
	return nil
}

// upgrade brings the pool to the current format, unless old workers are alive.
// Each step leaves it usable, and the next call goes on where one was cut short.
func (q Queue) upgrade(ctx context.Context) error {
	if q.Stage() == Legacy {
		if _, err := q.Upgrade(ctx, Upgrading); err != nil {
			return err
		}
	}
	if q.Stage() != Upgrading {
		return nil
	}
	records, err := q.List(ctx)
	if err != nil {
		return err
	}
	records = slices.DeleteFunc(records, func(r *Record) bool { return r.legacy == nil && r.damage == nil })
	// The pool's list of failures keeps those that join it last.
	slices.SortFunc(records, func(a, b *Record) int { return a.History.Kept.LastFailure.Compare(b.History.Kept.LastFailure) })
	for piece := range slices.Chunk(records, jobsPerStep) {
		_, err := q.updateKnown(ctx, piece, func(_ int, d *draft) error {
			if d.legacy == nil {
				return errUnchanged
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	_, err = q.Upgrade(ctx, Current)
	return err
}

// Beat keeps a worker alive, and closes the pool to old workers once the last of
// them has gone. It leaves the long part of that upgrade to Advance.
func (q Queue) Beat(ctx context.Context, worker Worker) (Pulse, error) {
	if q.Stage() == Legacy {
		if _, err := q.Upgrade(ctx, Upgrading); err != nil {
			return Pulse{}, err
		}
	}
	worker.Format = Format
	pulse, err := q.Store.Beat(ctx, worker)
	if q.Stage() == Upgrading || q.Unsettled() {
		pulse.Next = q.Now()
	}
	return pulse, err
}
