package queue

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"
)

// Beat keeps a worker alive.
func (q Queue) Beat(ctx context.Context, worker Worker) (Pulse, error) {
	pulse, err := q.Store.Beat(ctx, worker)
	if q.Unsettled() {
		pulse.Next = q.Now()
	}
	return pulse, err
}

// Held returns the jobs that a worker holds.
func (q Queue) Held(ctx context.Context, worker string) ([]*Record, error) {
	return recordsOf(q.HeldBy(ctx, worker))
}

// Advance starts what is due, applies verdicts, skips the ticks of busy jobs, deletes
// what has expired, and ends a bulk add that was abandoned. It returns the jobs that
// have in JustEnded ticks without a run, an alarm, or a run whose hook was left undone,
// also beside an error, and when to call it again, if ever. Any number of workers may call it at once.
func (q Queue) Advance(ctx context.Context) (ended []*Record, next time.Time, err error) {
	items, next, err := q.Due(ctx, jobsPerStep)
	if err != nil {
		return nil, next, err
	}
	if len(items) == jobsPerStep {
		next = q.Now()
	}
	var due []*Record
	var environments []Stored
	for _, item := range items {
		switch b := bulkAddOf(item); {
		case item.isJob():
			due = append(due, item.Record())
		case strings.HasPrefix(item.Name, environmentPrefix):
			environments = append(environments, item)
		case strings.HasPrefix(item.Name, hookPrefix):
			var adopted *Record
			if adopted, err = q.adoptHook(ctx, item); adopted != nil {
				ended = append(ended, adopted)
			}
		case b != nil: // This may take many steps, during which jobs that were started would not run.
			err = Queue{Store: q.Store}.endIfAbandoned(ctx, b)
		default: // A runLease or a removedAttempt is over.
			err = q.deleteItem(ctx, item.Name, item.Revision)
		}
		if err != nil {
			return ended, next, err
		}
	}
	if err := q.checkEnvironments(ctx, environments); err != nil {
		return ended, next, err
	}
	due, err = q.withAffected(ctx, due)
	frozen := errors.Is(err, ErrFrozen) // Workers are notified when that ends.
	if err != nil && !frozen {
		return ended, next, err
	}
	postponed, err := q.postponedExpiries(ctx, due)
	if err != nil {
		return ended, next, err
	}
	ticksWhileReady := func(r *Record) bool { return r.State == Ready && hasCome(r.Ticks.Next, q.Now()) }
	paused := slices.ContainsFunc(due, ticksWhileReady) && q.IsPaused(ctx)
	// A record that has not changed since the store found it due is written in any
	// case, since the index would otherwise keep that time, and give it out again.
	after, err := q.updateKnown(ctx, due, func(i int, d *draft) error {
		if d.Verdict != d.latestVerdict {
			d.applyVerdict()
		} else if d.before != due[i] && !hasCome(d.WakeAt(), d.now) {
			return errUnchanged
		}
		if later := postponed[d.rootCause()]; d.State == Skipped && later.After(d.Expires) {
			d.Expires = later
		}
		d.heldByPool = paused && d.State == Ready
		d.advance(Missed, noWorker)
		d.raiseAlarm()
		return nil
	})
	for _, record := range after {
		if record == nil {
			continue
		}
		next = earliest(next, record.WakeAt())
		if len(record.JustEnded) > 0 {
			ended = append(ended, record)
		}
	}
	if q.Unsettled() && !frozen {
		next = q.Now()
	}
	return ended, next, err
}

// withAffected returns the records, and after them those that have a verdict to apply.
func (q Queue) withAffected(ctx context.Context, records []*Record) ([]*Record, error) {
	if !q.Unsettled() {
		return records, nil
	}
	affected, err := recordsOf(q.Affected(ctx, jobsPerStep))
	isAffected := map[Text]bool{}
	for _, record := range affected {
		isAffected[record.Name] = true
	}
	return append(slices.DeleteFunc(records, func(r *Record) bool { return isAffected[r.Name] }), affected...), err
}

// Start gives the worker up to limit jobs, and begins an attempt of each. Claim must follow.
func (q Queue) Start(ctx context.Context, worker string, limit int, changes ...Change) ([]*Record, error) {
	return recordsOf(q.Take(ctx, worker, limit, changes...))
}

// Claim returns those of the started jobs that the worker is to run. It needs a step
// only if one is damaged, or has lost its submitter.
func (q Queue) Claim(ctx context.Context, worker string, taken []*Record) ([]*Record, error) {
	after, err := q.updateKnown(ctx, taken, func(i int, d *draft) error {
		if !d.runsAs(worker, taken[i].Ticket()) || !hasCome(d.Expires, d.now) {
			return errUnchanged
		}
		d.deleted = true
		return nil
	})
	var claimed []*Record
	for i, record := range after {
		if record.runsAs(worker, taken[i].Ticket()) {
			claimed = append(claimed, record)
		}
	}
	return claimed, err
}

// starting makes the first commit of a rule that succeeds also start jobs.
type starting struct {
	worker string
	limit  int
	done   bool
	taken  []*Record
}

func (q Queue) commit(ctx context.Context, changes ...Change) (err error) {
	s := q.starting
	if s == nil || s.done {
		return q.Commit(ctx, changes...)
	}
	s.taken, err = q.Start(ctx, s.worker, s.limit, changes...)
	s.done = err == nil
	return err
}

// AndStart calls step, which may be nil, and claims up to limit jobs for the worker
// along with the step's commit. So Finish or Advance and the claim together take
// one round trip, or one write to the disk. Jobs may be claimed despite an error.
// more is set if further jobs may be ready.
func (q Queue) AndStart(
	ctx context.Context, worker string, limit int, step func(Queue) error,
) (claimed []*Record, more bool, err error) {
	s := &starting{worker: worker, limit: limit, done: limit == 0}
	q.starting = s
	if step != nil {
		err = step(q)
	}
	if !s.done && err == nil {
		err = q.commit(ctx)
	}
	claimed, errClaim := q.Claim(ctx, worker, s.taken)
	return claimed, limit > 0 && len(s.taken) == limit, cmp.Or(err, errClaim)
}

// Release puts back jobs that a worker holds but never started.
func (q Queue) Release(ctx context.Context, held []*Record) error {
	after, err := q.updateKnown(ctx, held, func(i int, d *draft) error {
		if !d.queued() || d.Ticket() != held[i].Ticket() {
			return errUnchanged
		}
		d.putBack()
		return nil
	})
	for i, record := range after {
		if record == nil {
			err = cmp.Or(err, q.stopped(ctx, held[i]))
		}
	}
	return err
}

// Reclaim takes back the jobs of dead workers, and returns those that had
// started, as they now are.
func (q Queue) Reclaim(ctx context.Context) ([]*Record, error) {
	abandoned, err := recordsOf(q.Abandoned(ctx))
	if err != nil {
		return nil, err
	}
	started := make([]bool, len(abandoned))
	after, err := q.updateKnown(ctx, abandoned, func(i int, d *draft) error {
		unmoved := d.queued() && d.Ticket() == abandoned[i].Ticket()
		started[i] = unmoved && d.Attempt != nil
		switch {
		case started[i]:
			d.endLost()
		case unmoved:
			d.putBack()
		default:
			return errUnchanged
		}
		return nil
	})
	var reclaimed []*Record
	for i, record := range after {
		if record != nil && started[i] {
			reclaimed = append(reclaimed, record)
		}
	}
	return reclaimed, err
}
