package queue

import (
	"context"
	"slices"
	"time"
)

// advanceAtOnce bounds the size of one commit.
const advanceAtOnce = 256

// Advance starts what is due, skips the ticks of busy jobs and deletes what
// has expired. It returns the jobs that skipped one, and when to call it again,
// if ever. Any number of workers may call it at once.
func (q Queue) Advance(ctx context.Context) (skipped []*Record, next time.Time, err error) {
	due, next, err := q.Due(ctx, advanceAtOnce)
	if err != nil || len(due) == 0 {
		return nil, next, err
	}
	skips := make([]bool, len(due))
	after, err := q.updateKnown(ctx, due, func(i int, d *draft) error {
		skips[i] = false
		if wake := d.WakeAt(); wake.IsZero() || wake.After(d.now) {
			return errUnchanged
		}
		d.advance()
		skips[i] = d.Skipped > d.before.Skipped
		return nil
	})
	if err != nil {
		return nil, next, err
	}
	for i, record := range after {
		if record != nil {
			if next = earliest(next, record.WakeAt()); skips[i] {
				skipped = append(skipped, record)
			}
		}
	}
	if len(due) == advanceAtOnce {
		next = q.Now()
	}
	return skipped, next, nil
}

// Claim marks jobs that the worker has taken as running, and returns those for
// which that worked, with any edits. This is the moment at which a job starts.
func (q Queue) Claim(ctx context.Context, worker string, taken []*Record) ([]*Record, error) {
	after, err := q.updateKnown(ctx, taken, func(i int, d *draft) error {
		if d.State != Ready || d.Ticket != taken[i].Ticket {
			return errUnchanged
		}
		d.deleted = !d.Expires.IsZero() && !d.Expires.After(d.now)
		d.State, d.Worker, d.Started = Running, worker, d.now
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i, record := range after {
		if !record.runsAs(worker, taken[i].Ticket) {
			after[i] = nil
		}
	}
	return slices.DeleteFunc(after, func(r *Record) bool { return r == nil }), nil
}

func (r *Record) runsAs(worker, ticket string) bool {
	return r != nil && r.State == Running && r.Worker == worker && r.Ticket == ticket
}

// SameAttempt reports whether r, which may be nil, is still running the attempt
// that claimed was.
func (r *Record) SameAttempt(claimed *Record) bool { return r.runsAs(claimed.Worker, claimed.Ticket) }

// report applies a rule for the worker that runs the attempt, and for no other.
func (q Queue) report(ctx context.Context, claimed *Record, output []Chunk, rule func(*draft)) (*Record, error) {
	after, err := q.updateOne(ctx, claimed, func(d *draft) error {
		if !d.SameAttempt(claimed) {
			return ErrNotOwner
		}
		d.write(output)
		rule(d)
		return nil
	})
	if err == nil && after == nil {
		err = ErrNotOwner
	}
	return after, err
}

// Write stores output of a running attempt.
func (q Queue) Write(ctx context.Context, claimed *Record, output []Chunk) (*Record, error) {
	return q.report(ctx, claimed, output, func(*draft) {})
}

// Finish stores the last output and the result of an attempt.
func (q Queue) Finish(ctx context.Context, claimed *Record, output []Chunk, result Result) (*Record, error) {
	return q.report(ctx, claimed, output, func(d *draft) { d.endAttempt(result) })
}

// GiveBack is for an attempt that the worker stopped: because it is shutting
// down or, if lost, because its lease ran out.
func (q Queue) GiveBack(ctx context.Context, claimed *Record, output []Chunk, lost bool) (*Record, error) {
	return q.report(ctx, claimed, output, func(d *draft) { d.giveBack(lost) })
}

// Release puts back jobs that a worker holds but never started.
func (q Queue) Release(ctx context.Context, held []*Record) error {
	_, err := q.updateKnown(ctx, held, func(i int, d *draft) error {
		if !d.inLine() || d.Ticket != held[i].Ticket {
			return errUnchanged
		}
		d.State = Ready
		d.giveBack(false)
		return nil
	})
	return err
}

// Reclaim takes back the jobs of dead workers, and returns those that had
// started, as they now are.
func (q Queue) Reclaim(ctx context.Context) ([]*Record, error) {
	abandoned, err := q.Abandoned(ctx)
	if err != nil || len(abandoned) == 0 {
		return nil, err
	}
	started := make([]bool, len(abandoned))
	after, err := q.updateKnown(ctx, abandoned, func(i int, d *draft) error {
		if started[i] = false; !d.inLine() || d.Ticket != abandoned[i].Ticket {
			return errUnchanged
		}
		started[i] = d.State == Running
		d.giveBack(true)
		return nil
	})
	if err != nil {
		return nil, err
	}
	var reclaimed []*Record
	for i, record := range after {
		if record != nil && started[i] {
			reclaimed = append(reclaimed, record)
		}
	}
	return reclaimed, nil
}
