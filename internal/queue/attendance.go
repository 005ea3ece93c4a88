package queue

import (
	"context"
	"time"
)

// A remote run submits each job only when it is due. In between, a record that
// no listing shows stands for the run, so that a draining worker stays.
const (
	// attendancePrefix can begin no job's name.
	attendancePrefix       = "\x00run:"
	submitting       State = "submitting"
)

// Attend says that a remote run goes on for a DefaultLease from now. It does
// nothing while there are workers of format 1, which would list the record.
func (q Queue) Attend(ctx context.Context, submitter string) error {
	if err := q.upgrade(ctx); err != nil || q.Stage() == Legacy {
		return err
	}
	_, err := q.update(ctx, []string{attendancePrefix + submitter}, nil, func(_ int, d *draft) error {
		d.State, d.Expires = submitting, d.now.Add(DefaultLease)
		return nil
	})
	return err
}

// Depart says that a remote run is over.
func (q Queue) Depart(ctx context.Context, submitter string) error {
	_, err := q.update(ctx, []string{attendancePrefix + submitter}, nil, deleteIfThere)
	return err
}

// Drained reports whether no job is awaited, and no remote run may submit one.
func (q Queue) Drained(ctx context.Context) (bool, error) {
	awaited, err := q.Awaited(ctx)
	if err != nil || awaited > 0 {
		return false, err
	}
	tally, err := q.Tally(ctx, time.Time{})
	return err == nil && tally.Counts[submitting] == 0, err
}
