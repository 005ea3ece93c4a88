package queue

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/taskq/taskq/runner"
)

// report applies a rule for the worker that runs the attempt, and for no other.
func (q Queue) report(ctx context.Context, claimed *Record, output []Chunk, apply func(*draft)) (*Record, error) {
	after, err := q.updateOne(ctx, claimed, func(d *draft) error {
		if !d.SameAttempt(claimed) {
			return ErrNotOwner
		}
		if len(output) > 0 && d.Spec.Remote == nil {
			d.Output.Ends = q.OutputEnds
		}
		d.write(output)
		apply(d)
		return nil
	})
	if err == nil && (after == nil || after.damage != nil) {
		return nil, ErrNotOwner
	}
	return after, err
}

// Write stores output of a running attempt.
func (q Queue) Write(ctx context.Context, claimed *Record, output []Chunk) (*Record, error) {
	return q.report(ctx, claimed, output, func(*draft) {})
}

// Finish stores the last output and the result of an attempt. If a call whose answer
// was lost has done that, it returns the job with what that call ended.
func (q Queue) Finish(ctx context.Context, claimed *Record, output []Chunk, result Result) (*Record, error) {
	after, err := q.report(ctx, claimed, output, func(d *draft) {
		d.raiseAlarm() // It may have started late, and ended before any worker looked.
		if d.Attempt.Interrupted {
			result.Status, result.Reason = runner.Cancelled, cancelled().Reason
		}
		d.endAttempt(result)
	})
	if errors.Is(err, ErrNotOwner) {
		if err := q.stopped(ctx, claimed); err != nil {
			return nil, err
		}
		return q.findResult(ctx, claimed, result)
	}
	return after, err
}

// findResult returns the job if it has this result of the claimed attempt, and else ErrNotOwner.
func (q Queue) findResult(ctx context.Context, claimed *Record, result Result) (*Record, error) {
	matches := func(stored Result) bool {
		return stored.Attempt.Worker == claimed.Attempt.Worker &&
			stored.Attempt.Started.Equal(claimed.Attempt.Started) &&
			stored.Status == result.Status && stored.Exit == result.Exit && stored.Reason == result.Reason
	}
	found, err := q.Get(ctx, string(claimed.Name))
	if err != nil || found[0] == nil {
		return nil, cmp.Or(err, ErrNotOwner)
	}
	record := found[0]
	entries, err := record.storedEntries(ctx, q)
	if err != nil {
		return nil, err
	}
	record.JustEnded = slices.DeleteFunc(entries, func(e Entry) bool { return !matches(e.Result) })
	// An attempt that is followed by another, or is a remote job's, has no entry.
	if len(record.JustEnded) == 0 && (record.Last == nil || !matches(*record.Last)) {
		return nil, ErrNotOwner
	}
	return record, nil
}

// MarkInterrupted comes before a command stops attempts in their worker's place. That worker
// would take their end for a failure or a success.
func (q Queue) MarkInterrupted(ctx context.Context, running []*Record) error {
	_, err := q.updateKnown(ctx, running, func(i int, d *draft) error {
		if !d.SameAttempt(running[i]) {
			return errUnchanged
		}
		d.Attempt.Interrupted = true
		return nil
	})
	return err
}

// GiveBack is for an attempt that the worker stopped: because it is shutting
// down or, if lost, because its lease ran out.
func (q Queue) GiveBack(ctx context.Context, claimed *Record, output []Chunk, used Usage, lost bool) (*Record, error) {
	after, err := q.report(ctx, claimed, output, func(d *draft) { d.giveBack(lost, used) })
	if errors.Is(err, ErrNotOwner) {
		err = cmp.Or(q.stopped(ctx, claimed), err)
	}
	return after, err
}
