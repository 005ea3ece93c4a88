package queue

import (
	"context"
	"errors"
	"time"

	"github.com/taskq/taskq/internal/text/hint"
)

// Retry runs finished jobs once more, now; also a repeat between its ticks. The
// jobs that were skipped for them come back.
func (q Queue) Retry(ctx context.Context, names []string) (retried []*Record, err error) {
	sorted := distinct(names)
	names = sorted
	// If this process dies between two steps, a job could start on the old success of a need that is still to be retried.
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
