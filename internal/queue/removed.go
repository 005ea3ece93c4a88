package queue

import (
	"context"
	"encoding/json"
	"slices"
	"time"
)

// removedAttempt stands for the command of a job that was removed as it ran, until its
// worker has stopped it. No job of that name is added meanwhile.
type removedAttempt struct {
	header
	Job    Text   `json:"job_name"`
	Worker string `json:"worker"`
}

const (
	removedPrefix       = reservedPrefix + "removed:"
	stopping      State = "stopping"
	// stoppingAtMost, after the job's own grace, bounds the wait for a worker that never says so.
	stoppingAtMost = 10 * time.Minute
)

// needsStopMark leaves out a remote run's jobs, whose names are never used again.
func (r *Record) needsStopMark() bool { return r != nil && r.Attempt != nil && r.Spec.Remote == nil }

func (r *Record) markRemoved(now time.Time) (Change, error) {
	name := removedPrefix + r.Ticket()
	data, err := json.Marshal(removedAttempt{header{Format, Text(name), stopping}, r.Name, r.Attempt.Worker})
	index := Index{State: stopping, WakeAt: now.Add(r.Spec.GraceOr(0) + stoppingAtMost)}
	return Change{Name: name, Revision: NewID(), Data: data, Index: index, Move: Stay}, err
}

// stopped is for an attempt that has ended, and whose job may have been removed.
func (q Queue) stopped(ctx context.Context, claimed *Record) error {
	if !claimed.needsStopMark() {
		return nil
	}
	return overwrite(ctx, q, deletion(removedPrefix+claimed.Ticket(), ""))
}

// Stopping returns one of the names whose job was removed and is still being stopped by
// a live worker, or "".
func (q Queue) Stopping(ctx context.Context, names []string) (string, error) {
	tally, err := q.Tally(ctx, time.Time{})
	if err != nil || tally.Counts[stopping] == 0 {
		return "", err
	}
	items, err := q.Scan(ctx, stopping)
	if err != nil {
		return "", err
	}
	workers, err := q.Workers(ctx)
	for _, item := range items {
		var a removedAttempt
		if json.Unmarshal(item.Data, &a) == nil && slices.Contains(names, string(a.Job)) &&
			slices.ContainsFunc(workers, func(w Worker) bool { return w.Name == a.Worker }) {
			return string(a.Job), nil
		}
	}
	return "", err
}
