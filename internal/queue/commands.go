package queue

import (
	"context"
	"errors"
	"slices"
	"syscall"
	"time"

	"github.com/taskq/taskq/internal/text/hint"
)

// once makes a user's rule act once for each job, however often it is sent, and
// marks its errors as refusals. Only removal is for a damaged record.
func once(apply rule) rule {
	id := NewID()
	return func(i int, d *draft) error {
		if d.Request == id {
			return errUnchanged
		}
		d.Request = id
		err := apply(i, d)
		switch {
		case d.damage != nil && !d.deleted:
			return d.before.Damage()
		case err != nil:
			return refusal{err}
		}
		return nil
	}
}

// dryRun returns the error that a rule would give, and changes nothing.
func (q Queue) dryRun(names []string, records []*Record, apply rule) error {
	now := q.Now().UTC()
	for i, record := range records {
		if err := apply(i, newDraft(names[i], record, now)); err != nil && !errors.Is(err, errUnchanged) {
			return err
		}
	}
	return nil
}

// request applies a user's command to all of the named jobs or, if it refuses
// one, to none. Very many are changed in several steps.
func (q Queue) request(ctx context.Context, names []string, apply rule) (after []*Record, err error) {
	err = q.FrozenIf(ctx, len(names) > fewJobs, func(ctx context.Context) (err error) {
		after, err = q.updateInSteps(ctx, names, q.withinSelection(once(apply)))
		return err
	})
	if err != nil {
		return nil, err
	}
	return after, q.Settle(ctx)
}

func (q Queue) updateInSteps(ctx context.Context, names []string, apply rule) ([]*Record, error) {
	known, err := q.Find(ctx, names...)
	if err != nil {
		return nil, err
	}
	if len(names) > jobsPerStep {
		if err := q.dryRun(names, known, apply); err != nil {
			return nil, err
		}
	}
	var after []*Record
	for from := 0; from < len(names); from += jobsPerStep {
		to := min(from+jobsPerStep, len(names))
		changed, err := q.update(ctx, names[from:to], known[from:to], func(i int, d *draft) error {
			return apply(from+i, d)
		})
		if err != nil {
			return nil, err
		}
		after = append(after, changed...)
	}
	return after, nil
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// requestExisting is request for jobs that must exist, and may be named twice.
func (q Queue) requestExisting(ctx context.Context, names []string, apply func(d *draft) error) ([]*Record, error) {
	names = distinct(names)
	return q.request(ctx, names, func(i int, d *draft) error {
		if d.before == nil {
			return NoSuchJob(names[i])
		}
		return apply(d)
	})
}

// An Edit changes a job's settings. If it reports a new schedule, that starts over,
// also for a job that had finished. It may be called more than once.
type Edit func(*Spec) (rescheduled bool, err error)

// Edit changes all of the jobs from their next attempt on or, if one is refused, none.
func (q Queue) Edit(ctx context.Context, names []string, edit Edit) (edited []*Record, err error) {
	err = q.FrozenIf(ctx, len(names) > fewJobs, func(ctx context.Context) (err error) {
		if len(names) > 1 { // A new schedule runs a finished job again.
			if names, err = q.NeedsFirst(ctx, names); err != nil {
				return err
			}
		}
		edited, err = q.request(ctx, names, func(i int, d *draft) error {
			if d.before == nil {
				return NoSuchJob(names[i])
			}
			return d.edit(edit)
		})
		if err != nil {
			return err
		}
		edited = slices.DeleteFunc(edited, func(r *Record) bool { return r == nil })
		minimums := map[Text]int{}
		for _, record := range edited {
			setMinimum(minimums, record.Spec.Needs, record.Priority())
		}
		return q.raise(ctx, minimums)
	})
	if err != nil {
		return nil, err
	}
	return edited, q.Settle(ctx)
}

func (d *draft) edit(edit Edit) error {
	if err := d.refuseRemote(); err != nil {
		return err
	}
	edited := d.Spec
	rescheduled, err := edit(&edited)
	if err != nil {
		return err
	}
	if rescheduled || d.movesNextTick(&d.Spec, &edited) {
		d.missAllTicks()
	}
	d.Spec = edited
	d.Version++
	if rescheduled {
		return d.startOver()
	}
	d.followEdit(&d.before.Spec)
	return nil
}

// followEdit brings the job's place and times into line with its new settings.
func (d *draft) followEdit(old *Spec) {
	d.followPriority()
	if d.Spec.Keep != old.Keep && !d.Expires.IsZero() {
		d.Expires = d.Expires.Add(-old.keepsJob()).Add(d.Spec.keepsJob())
	}
	if d.movesNextTick(old, &d.Spec) {
		d.Ticks.Next = d.repeat().NextTick(d.now, d.Ticks.Fired)
		if d.Run == nil {
			d.Expires = time.Time{}
			d.moveOn()
		}
	}
}

// movesNextTick reports whether an edit changes the number of runs of a repeat that has begun.
func (d *draft) movesNextTick(old, edited *Spec) bool {
	return edited.When.Times != old.When.Times && d.Ticks.Fired > 0
}

func (d *draft) refuseRemote() error {
	if d.Spec.Remote == nil {
		return nil
	}
	return hint.Errorf("it can only be cancelled or removed", "%s belongs to a `taskq run --remote`", d.Name)
}

// Remove stops the jobs and forgets them.
func (q Queue) Remove(ctx context.Context, names []string) ([]*Record, error) {
	names = distinct(names)
	seen := make([]bool, len(names)) // A job that goes after it was seen is as good as removed.
	return q.request(ctx, names, func(i int, d *draft) error {
		switch {
		case d.before != nil:
			seen[i], d.deleted = true, true
			return nil
		case seen[i]:
			return errUnchanged
		}
		return NoSuchJob(names[i])
	})
}

// Cancel stops the current run of each job. A repeat goes on with its next tick.
func (q Queue) Cancel(ctx context.Context, names []string) ([]*Record, error) {
	return q.requestExisting(ctx, names, func(d *draft) error { return d.cancel(int(syscall.SIGTERM)) })
}

// Pause keeps jobs from starting. An attempt that is running goes on.
func (q Queue) Pause(ctx context.Context, names []string) ([]*Record, error) {
	return q.requestExisting(ctx, names, func(d *draft) error {
		if d.Finished() {
			return hint.Errorf("`taskq retry` runs it again", "%s has finished, so there is nothing to pause", d.Name)
		}
		d.missEarlierTicks()
		d.Paused = true
		if d.State == Ready {
			d.Run.Resume = d.now
		}
		if d.State != Running {
			d.await()
		}
		return d.refuseRemote()
	})
}

// Unpause lets jobs start again. The ticks that they missed collapse into one.
func (q Queue) Unpause(ctx context.Context, names []string) ([]*Record, error) {
	return q.requestExisting(ctx, names, func(d *draft) error {
		if !d.Paused {
			return errUnchanged
		}
		d.Paused, d.Lateness.Unpaused = false, d.now
		if d.State == Paused {
			d.awaitAfter(Missed, wasPaused)
		} else {
			d.advance(Missed, wasPaused)
		}
		return nil
	})
}

// Retry runs finished jobs once more, now; also a repeat between its ticks. The
// jobs that were skipped for them come back.
func (q Queue) Retry(ctx context.Context, names []string) (retried []*Record, err error) {
	sorted := distinct(names)
	names = sorted
	// If this process dies between two steps, a job could start on the old success of a
	// need that is still to be retried.
	if len(names) > jobsPerStep {
		names, err = q.NeedsFirst(ctx, names)
	}
	if err != nil {
		return nil, err
	}
	comesBack := make([]bool, len(names)) // An earlier step may have brought the job back already.
	return q.request(ctx, names, func(i int, d *draft) error {
		switch {
		case d.before == nil:
			return NoSuchJob(names[i])
		case comesBack[i]:
			return errUnchanged
		case d.State == Skipped:
			err := d.refuseRetry(sorted)
			comesBack[i] = errors.Is(err, errUnchanged)
			return err
		}
		return d.runAgain()
	})
}

func (d *draft) runAgain() error {
	if err := d.refuseRemote(); err != nil {
		return err
	}
	switch {
	case d.Finished():
		d.awaitNeeds(0)
		d.BadRuns = 0
		d.clearOutput()
	case d.State == Paused:
		return hint.Errorf("`taskq unpause` lets it start", "%s is paused", d.Name)
	case !d.Spec.Repeats() || d.State != Scheduled:
		return hint.Errorf("wait for it, or `taskq cancel` it first", "%s has not finished: it is %s", d.Name, d.State)
	}
	if d.Run != nil { // It is waiting for its next attempt.
		d.Run.Resume = d.now
	} else {
		d.Due, d.Expires = d.now, time.Time{}
	}
	d.await()
	return nil
}
