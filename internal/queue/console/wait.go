package console

import (
	"context"
	"slices"
	"time"

	"github.com/taskq/taskq/internal/queue"
)

// Wait returns once the named jobs have finished, and reports whether any failed.
// With no names, it waits for all that neither repeat nor are paused.
func (c *Console) Wait(ctx context.Context, names []string) (failed bool, err error) {
	w := waiter{Console: c}
	if len(names) == 0 {
		err = w.forAll(ctx)
	} else {
		err = w.forNamed(ctx, names)
	}
	return w.failed, err
}

type waiter struct {
	*Console
	failed bool
	// obstacle is why nothing started when that was last checked.
	obstacle string
	checked  time.Time
}

func (w *waiter) follow(ctx context.Context, topics []queue.Topic, look func() (bool, error)) error {
	return w.Queue.Follow(ctx, topics, func() (bool, error) {
		done, err := look()
		if !done && err == nil && time.Since(w.checked) > time.Second/2 {
			obstacle := w.whyNothingStarts(ctx)
			if obstacle != "" && obstacle != w.obstacle {
				w.note("%s", obstacle)
			}
			w.obstacle, w.checked = obstacle, time.Now()
		}
		return done, err
	})
}

func (w *waiter) forAll(ctx context.Context) error {
	err := w.follow(ctx, []queue.Topic{queue.TopicFinished}, func() (bool, error) {
		left, err := w.Queue.Awaited(ctx)
		return left == 0 && err == nil, err
	})
	if err != nil {
		return err
	}
	records, err := w.Queue.Jobs(ctx)
	for _, record := range records {
		switch {
		case record.Spec.Repeats() || record.Spec.Remote != nil:
		case record.State == queue.Paused:
			w.note("%q is paused, and was not waited for", record.Name)
		case record.State == queue.Waiting:
			w.note("%q needs a job that is paused, and was not waited for", record.Name)
		case record.Finished():
			w.noteResult(record)
		}
	}
	return err
}

func (w *waiter) forNamed(ctx context.Context, names []string) error {
	names, err := w.expand(ctx, names...)
	if err != nil {
		return err
	}
	slices.Sort(names)
	topics := make([]queue.Topic, len(names))
	for i, name := range names {
		topics[i] = queue.JobTopic(name)
	}
	first := true
	return w.follow(ctx, topics, func() (bool, error) {
		records, err := w.findSettled(ctx, names)
		if err != nil {
			return false, err
		}
		var left []string
		for i, record := range records {
			switch {
			case record == nil:
				w.failed = true
				w.note("%q was removed", names[i])
			case record.Finished():
				w.noteResult(record)
			default:
				if record.State == queue.Paused && first {
					w.note("%q is paused; %s lets it start", record.Name, w.suggest("unpause", names[i]))
				}
				left = append(left, names[i])
			}
		}
		names, first = left, false
		return len(left) == 0, nil
	})
}

// findSettled does not take a job for skipped whose need has been retried already.
func (w *waiter) findSettled(ctx context.Context, names []string) ([]*queue.Record, error) {
	records, err := w.Queue.Find(ctx, names...)
	isSkipped := func(r *queue.Record) bool { return r != nil && r.State == queue.Skipped }
	if err != nil || !slices.ContainsFunc(records, isSkipped) {
		return records, err
	}
	if err := w.Queue.Settle(ctx); err != nil {
		return nil, err
	}
	return w.Queue.Find(ctx, names...)
}

func (w *waiter) noteResult(r *queue.Record) {
	if r.State == queue.Damaged {
		w.failed = true
		w.note("%s", w.damageNote(r))
	}
	if r.BadRuns == 0 {
		return
	}
	if r.Spec.Repeats() {
		w.note("%q: %d of its runs did not succeed", r.Name, r.BadRuns)
	} else {
		w.note("%q: %s", r.Name, cell(string(r.Last.Reason)))
	}
	w.failed = w.failed || !r.Spec.AllowFailure || r.State == queue.Skipped
}
