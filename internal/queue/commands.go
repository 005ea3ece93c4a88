package queue

import (
	"context"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/taskq/taskq/internal/hint"
)

const longestName = 1000

// request applies a user's command to all of the named jobs, or to none.
func (q Queue) request(ctx context.Context, names []string, rule func(i int, d *draft) error) ([]*Record, error) {
	id := NewID()
	return q.update(ctx, names, nil, func(i int, d *draft) error {
		if d.Request == id {
			return errUnchanged
		}
		d.Request = id
		if err := rule(i, d); err != nil {
			return refusal{err}
		}
		return nil
	})
}

// requestExisting is request for jobs that must exist, and may be named twice.
func (q Queue) requestExisting(ctx context.Context, names []string, rule func(d *draft) error) ([]*Record, error) {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	return q.request(ctx, names, func(i int, d *draft) error {
		if d.before == nil {
			return NoSuchJob(names[i])
		}
		return rule(d)
	})
}

// Add adds a job for each of the distinct names, replacing any of that name.
// If that one is running, the new one waits for the attempt to end.
func (q Queue) Add(ctx context.Context, names []string, specs []Spec) ([]*Record, error) {
	// A store orders equal times by name, so ties are set a microsecond apart.
	ties, behind := map[When]time.Duration{}, make([]time.Duration, len(specs))
	for i, spec := range specs {
		behind[i] = ties[spec.When]
		ties[spec.When] += time.Microsecond
	}
	return q.request(ctx, names, func(i int, d *draft) error {
		if name := names[i]; name == "" || len(name) > longestName || strings.Contains(name, "\x00") {
			return hint.Errorf("a queued job's name is 1 to 1,000 bytes, none of them NUL", "%.60q cannot name a job", name)
		}
		// Nanoseconds apart, so that listings keep the order of a file.
		d.Spec, d.Hold, d.Added = specs[i], false, d.now.Add(time.Duration(i))
		if d.State != Running {
			d.Last, d.Worker, d.Started = nil, "", time.Time{}
			d.clearOutput()
		}
		if err := d.plan(); err != nil {
			return hint.Errorf(hint.Of(err), "%s: %w", names[i], err)
		}
		if d.Due.After(d.now) {
			d.Due = d.Due.Add(behind[i])
		}
		return nil
	})
}

// Edit changes a job from its next attempt on. If edit reports a new
// schedule, that starts over, also for a job that had finished.
func (q Queue) Edit(ctx context.Context, name string, edit func(*Spec) (rescheduled bool, err error)) (*Record, error) {
	records, err := q.requestExisting(ctx, []string{name}, func(d *draft) error {
		if err := d.refuseRemote(); err != nil {
			return err
		}
		times := d.Spec.When.Times
		if rescheduled, err := edit(&d.Spec); err != nil {
			return err
		} else if rescheduled {
			return d.plan()
		}
		if d.Spec.When.Times != times {
			d.recount()
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return records[0], nil
}

// recount ends or resumes a repeat whose number of runs was edited.
func (d *draft) recount() {
	if d.Runs == 0 {
		return
	}
	if d.setNextTick(); !d.inLine() {
		d.Expires = time.Time{}
		d.moveOn()
	}
}

func (d *draft) refuseRemote() error {
	if d.Spec.Remote == nil {
		return nil
	}
	return hint.Errorf("it can only be cancelled or removed", "%s belongs to a `taskq run --remote`", d.Name)
}

// Remove stops the jobs and forgets them.
func (q Queue) Remove(ctx context.Context, names []string) ([]*Record, error) {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	seen := make([]bool, len(names)) // gone after that is as good as removed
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

// Retry runs finished jobs once more, now; also a repeat between its ticks.
func (q Queue) Retry(ctx context.Context, names []string) ([]*Record, error) {
	return q.requestExisting(ctx, names, func(d *draft) error {
		if err := d.refuseRemote(); err != nil {
			return err
		}
		switch {
		case d.Finished():
			d.BadRuns = 0
			d.clearOutput()
		case d.State == Paused:
			return hint.Errorf("`taskq unpause` lets it start", "%s is paused", d.Name)
		case !d.Spec.Repeats() || d.State != Scheduled:
			return hint.Errorf("wait for it, or `taskq cancel` it first", "%s has not finished: it is %s", d.Name, d.State)
		}
		d.Due, d.Expires = d.now, time.Time{}
		d.await()
		return nil
	})
}

// Pause keeps jobs from starting. An attempt that is running goes on.
func (q Queue) Pause(ctx context.Context, names []string) ([]*Record, error) {
	return q.requestExisting(ctx, names, func(d *draft) error {
		if d.Finished() {
			return hint.Errorf("`taskq retry` runs it again", "%s has finished, so there is nothing to pause", d.Name)
		}
		if d.Hold = true; d.State == Ready {
			d.Due = d.now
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
		if !d.Hold {
			return errUnchanged
		}
		if d.Hold = false; d.State == Paused {
			d.await()
		}
		return nil
	})
}

// Jobs returns every record, in the order the jobs were added.
func (q Queue) Jobs(ctx context.Context) ([]*Record, error) {
	records, err := q.List(ctx)
	slices.SortFunc(records, func(a, b *Record) int { return a.Added.Compare(b.Added) })
	return records, err
}
