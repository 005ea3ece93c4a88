package queue

import (
	"context"
	"time"
)

// Drained reports whether a worker with these resources may leave: no job is awaited, no remote
// run may submit one, and no hook is left that it may have to take over. Ready jobs whose
// resources no live worker has do not count, and are returned as stranded.
func (q Queue) Drained(ctx context.Context, resources map[string]int) (drained bool, stranded []*Record, _ error) {
	tally, err := q.Tally(ctx, time.Time{})
	switch {
	case err != nil, tally.Counts[submitting] > 0, q.Hooks.wantsAny(tally.Counts):
		return false, nil, err
	case tally.Awaited == 0:
		return true, nil, nil
	case tally.Awaited > tally.Counts[Ready] || !q.HasLanes():
		return false, nil, nil
	}
	stranded, err = q.stranded(ctx, tally.Heads, resources)
	if err != nil || len(stranded) < tally.Awaited {
		return false, nil, err
	}
	return true, stranded, nil
}

// stranded returns the awaited jobs that are ready in vain. It reads none, and returns none,
// while a lane begins with an awaited job that can run.
func (q Queue) stranded(ctx context.Context, heads []Stored, own map[string]int) ([]*Record, error) {
	workers, err := q.Workers(ctx)
	if err != nil {
		return nil, err
	}
	workers = append(workers, Worker{Resources: own}) // Its first heartbeat may be on the way.
	canRun := func(r *Record) bool { return r.Spec.Limits.LackedByAll(workers) == "" }
	for _, item := range heads {
		if head := item.Record(); head != nil && head.Awaited() && canRun(head) {
			return nil, nil
		}
	}
	isStranded := func(r *Record) bool { return r.Awaited() && !canRun(r) }
	return q.Select(ctx, Selection{States: []State{Ready}, Where: isStranded})
}
