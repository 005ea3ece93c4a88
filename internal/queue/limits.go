package queue

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Limits say which worker may take a job, and when.
type Limits struct {
	// Uses gives the units of each of the worker's resources that the job holds. Without
	// any, it holds one of each.
	Uses  map[string]int `json:"uses,omitempty"`
	Slots int            `json:"slots,omitempty"`
	// At most Concurrency jobs of a Group run at a time, in the whole pool.
	Group       Text `json:"group,omitempty"`
	Concurrency int  `json:"concurrency,omitempty"`
}

// Lane names a part of the ready queue, whose jobs all have the same Limits. So a worker
// looks at only its first job. The zero value is for those with none.
type Lane struct {
	// Name begins with Group.
	Name, Group string
	// Concurrency, unless zero, bounds the running jobs of the lanes of the Group.
	Concurrency int
}

// lane does not tell amounts of memory apart, of which each job may have its own.
func (s *Spec) lane() Lane {
	l, reserves := s.Limits, s.Memory > 0
	if len(l.Uses) == 0 && l.Slots <= 1 && l.Concurrency == 0 && !reserves {
		return Lane{}
	}
	group := fmt.Sprintf("%.8x", sha256.Sum256([]byte(l.Group)))
	return Lane{fmt.Sprintf("%s%.8x", group, sha256.Sum256(fmt.Append(nil, l, reserves))), group, l.Concurrency}
}

// Lacks names a resource of which a worker with these has too few units, or is empty.
func (l Limits) Lacks(resources map[string]int) (name string) {
	for resource, units := range l.Uses {
		if resources[resource] < units {
			name = max(name, resource)
		}
	}
	return name
}

// LackedByAll names a resource for want of which none of the workers could run the job, or is empty.
func (l Limits) LackedByAll(workers []Worker) string {
	lacking := l.Lacks(nil)
	for _, worker := range workers {
		if lacking = l.Lacks(worker.Resources); lacking == "" {
			break
		}
	}
	return lacking
}

// Heads returns the first job of each lane and priority, in the order in which to try them.
func (q Queue) Heads(ctx context.Context) ([]*Record, error) {
	tally, err := q.Tally(ctx, time.Time{})
	heads, err := recordsOf(tally.Heads, err)
	if err != nil {
		return nil, err
	}
	isDamaged := func(r *Record) bool { return r.damage != nil }
	if slices.ContainsFunc(heads, isDamaged) { // This takes them out of their lanes.
		_, err = q.updateKnown(ctx, heads, func(int, *draft) error { return errUnchanged })
	}
	heads = slices.DeleteFunc(heads, func(r *Record) bool { return r.State != Ready })
	slices.SortStableFunc(heads, func(a, b *Record) int {
		return cmp.Or(b.Priority()-a.Priority(), a.Run.Queued.Compare(b.Run.Queued), byAdding(a, b))
	})
	return heads, err
}

// GroupIsFull reports whether live workers run as many jobs of head's group as it allows.
func (q Queue) GroupIsFull(ctx context.Context, head *Record) (bool, error) {
	lane := head.Spec.lane()
	if lane.Concurrency == 0 {
		return false, nil
	}
	workers, err := q.Workers(ctx)
	if err != nil {
		return false, err
	}
	running := 0
	for _, worker := range workers {
		held, err := q.Held(ctx, worker.Name)
		if err != nil {
			return false, err
		}
		for _, r := range held {
			if r.Run != nil && strings.HasPrefix(r.Run.Lane, lane.Group) {
				running++
			}
		}
	}
	return running >= lane.Concurrency, nil
}

// ClaimLike claims the first job of the lane that head was in, if its group has room.
func (q Queue) ClaimLike(ctx context.Context, worker string, head *Record) ([]*Record, error) {
	taken, err := recordsOf(q.TakeFrom(ctx, worker, head.Spec.lane()))
	if err != nil {
		return nil, err
	}
	return q.Claim(ctx, worker, taken)
}
