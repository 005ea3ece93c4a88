package console

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/runner"
)

// Wait returns once the named jobs have finished, and reports whether any failed.
// With no names, it waits for all that do not repeat.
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
	var records []*queue.Record
	var sampled time.Time
	failures, told := map[queue.Text]*queue.Record{}, map[queue.Text]bool{}
	err := w.follow(ctx, []queue.Topic{queue.TopicFinished}, func() (bool, error) {
		if time.Since(sampled) > queue.LeastKeep/3 {
			if err := w.sampleFailures(ctx, failures); err != nil {
				return false, err
			}
			sampled = time.Now()
		}
		if left, err := w.Queue.Awaited(ctx); left > 0 || err != nil {
			return false, err
		}
		held, err := w.inStates(ctx, queue.Paused, queue.Waiting)
		for _, record := range held {
			if record.State == queue.Paused && !told[record.Name] {
				told[record.Name] = true
				w.notePaused(record)
			}
		}
		if len(held) > 0 || err != nil {
			return false, err
		}
		records, err = w.Queue.Select(ctx, queue.Selection{Where: runsOnce})
		return err == nil && !slices.ContainsFunc(records, func(r *queue.Record) bool { return !r.Finished() }), err
	})
	if err != nil {
		return err
	}
	for _, record := range records {
		delete(failures, record.Name)
		w.noteResult(record)
	}
	for _, name := range slices.Sorted(maps.Keys(failures)) {
		if !failures[name].Expires.After(w.Queue.Now()) { // Any other was removed by a user.
			w.noteResult(failures[name])
		}
	}
	return nil
}

func runsOnce(r *queue.Record) bool { return !r.Spec.Repeats() && r.Spec.Remote == nil }

// inStates returns such jobs that run once. It reads no job if there are none.
func (w *waiter) inStates(ctx context.Context, states ...queue.State) ([]*queue.Record, error) {
	summary, err := w.Queue.Summary(ctx, 0)
	if !slices.ContainsFunc(states, func(s queue.State) bool { return summary.Counts[s] > 0 }) {
		return nil, err
	}
	return w.Queue.Select(ctx, queue.Selection{States: states, Where: runsOnce})
}

// sampleFailures keeps the jobs that did not succeed, since they may expire before the wait ends.
func (w *waiter) sampleFailures(ctx context.Context, failures map[queue.Text]*queue.Record) error {
	now, err := w.inStates(ctx,
		queue.State(runner.Failed), queue.State(runner.TimedOut), queue.State(runner.Cancelled), queue.Skipped)
	if err != nil {
		return err
	}
	earlier, err := w.Queue.Get(ctx, queue.NamesOf(slices.Collect(maps.Values(failures)))...)
	for _, record := range earlier {
		if record != nil { // It may have been retried.
			delete(failures, record.Name)
		}
	}
	for _, record := range now {
		failures[record.Name] = record
	}
	return err
}

func (w *waiter) notePaused(r *queue.Record) {
	w.note("%q is paused; %s lets it start", r.Name, w.suggest("unpause", string(r.Name)))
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
					w.notePaused(record)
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
