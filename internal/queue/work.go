package queue

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"
)

// Advance starts what is due, heeds verdicts, skips the ticks of busy jobs, deletes
// what has expired, and finishes an upgrade or a large add that was left behind. It
// returns the jobs that have ticks without a run in JustEnded, and when to call it
// again, if ever. Any number of workers may call it at once.
func (q Queue) Advance(ctx context.Context) (skipped []*Record, next time.Time, err error) {
	if q.Stage() == Upgrading {
		if err := q.notStarting().upgrade(ctx); err != nil {
			return nil, next, err
		}
	}
	due, next, err := q.Due(ctx, jobsPerStep)
	if err != nil {
		return nil, next, err
	}
	if len(due) == jobsPerStep {
		next = q.Now()
	}
	if i := slices.IndexFunc(due, func(r *Record) bool { return r.Name == bulkName }); i >= 0 {
		if err := q.notStarting().adoptBulk(ctx, due[i]); err != nil {
			return nil, next, err
		}
		due = slices.Delete(due, i, i+1)
	}
	due, err = q.withAffected(ctx, due)
	frozen := errors.Is(err, ErrFrozen) // The thaw is announced.
	if err != nil && !frozen {
		return nil, next, err
	}
	ticksWhileReady := func(r *Record) bool { return r.State == Ready && hasCome(r.Ticks.Next, q.Now()) }
	paused := slices.ContainsFunc(due, ticksWhileReady) && q.IsPaused(ctx)
	// A record that has not changed since the store found it due is written in any
	// case, since another version of taskq may have given it that time.
	after, err := q.updateKnown(ctx, due, func(i int, d *draft) error {
		if d.Verdict != d.verdict {
			d.heed()
		} else if d.before != due[i] && !hasCome(d.WakeAt(), d.now) {
			return errUnchanged
		}
		d.heldByPool = paused && d.State == Ready
		d.advance(Missed, noWorker)
		return nil
	})
	for _, record := range after {
		if record == nil {
			continue
		}
		next = earliest(next, record.WakeAt())
		if len(record.JustEnded) > 0 {
			skipped = append(skipped, record)
		}
	}
	if q.Unsettled() && !frozen {
		next = q.Now()
	}
	return skipped, next, err
}

// withAffected returns the records, and after them those that have a verdict to heed.
func (q Queue) withAffected(ctx context.Context, records []*Record) ([]*Record, error) {
	if !q.Unsettled() {
		return records, nil
	}
	affected, err := q.Affected(ctx, jobsPerStep)
	isAffected := map[Text]bool{}
	for _, record := range affected {
		isAffected[record.Name] = true
	}
	return append(slices.DeleteFunc(records, func(r *Record) bool { return isAffected[r.Name] }), affected...), err
}

// Claim starts an attempt of each job that the worker has taken, and returns those
// for which that worked, with any edits. It needs no step for those that
// Store.Start has started.
func (q Queue) Claim(ctx context.Context, worker string, taken []*Record) ([]*Record, error) {
	after, err := q.updateKnown(ctx, taken, func(i int, d *draft) error {
		switch {
		case !d.queued() || d.Ticket() != taken[i].Ticket():
			return errUnchanged
		case hasCome(d.Expires, d.now):
			d.deleted = true
		case d.State == Ready:
			d.start(worker, d.now)
		default:
			return errUnchanged
		}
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

// starting is a store whose first commit that succeeds also starts jobs.
type starting struct {
	Store
	worker string
	limit  int
	done   bool
	taken  []*Record
}

func (s *starting) Commit(ctx context.Context, changes ...Change) (err error) {
	if s.done {
		return s.Store.Commit(ctx, changes...)
	}
	s.taken, err = s.Start(ctx, s.worker, s.limit, changes...)
	s.done = err == nil
	return err
}

// notStarting is for work of many steps, during which jobs would only seem to run.
func (q Queue) notStarting() Queue {
	if s, ok := q.Store.(*starting); ok {
		return Queue{s.Store}
	}
	return q
}

// AndStart calls step, which may be nil, and claims up to limit jobs for the worker
// along with the step's commit. So Finish or Advance and the claim together take
// one round trip, or one write to the disk. Jobs may be claimed despite an error.
// more is set if further jobs may be ready.
func (q Queue) AndStart(ctx context.Context, worker string, limit int, step func(Queue) error) (claimed []*Record, more bool, err error) {
	s := &starting{Store: q.Store, worker: worker, limit: limit, done: limit == 0}
	if step != nil {
		err = step(Queue{s})
	}
	if !s.done && err == nil {
		err = s.Commit(ctx)
	}
	claimed, errClaim := q.Claim(ctx, worker, s.taken)
	return claimed, limit > 0 && len(s.taken) == limit, cmp.Or(err, errClaim)
}

// Release puts back jobs that a worker holds but never started.
func (q Queue) Release(ctx context.Context, held []*Record) error {
	_, err := q.updateKnown(ctx, held, func(i int, d *draft) error {
		if !d.queued() || d.Ticket() != held[i].Ticket() {
			return errUnchanged
		}
		d.putBack()
		return nil
	})
	return err
}

// Reclaim takes back the jobs of dead workers, and returns those that had
// started, as they now are.
func (q Queue) Reclaim(ctx context.Context) ([]*Record, error) {
	abandoned, err := q.Abandoned(ctx)
	if err != nil {
		return nil, err
	}
	started := make([]bool, len(abandoned))
	after, err := q.updateKnown(ctx, abandoned, func(i int, d *draft) error {
		unmoved := d.queued() && d.Ticket() == abandoned[i].Ticket()
		started[i] = unmoved && d.Attempt != nil
		switch {
		case started[i]:
			d.giveBack(true)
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
