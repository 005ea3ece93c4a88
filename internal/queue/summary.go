package queue

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"
)

const (
	// RecentFailures is how many failures a pool remembers, whatever became of their jobs.
	RecentFailures = 20
	// MostLate is as many late jobs as are named.
	MostLate = 100
	// MostOverdue is as far as overdue jobs are counted.
	MostOverdue = 1000
)

// Failure is a run that failed.
type Failure struct {
	Name Text `json:"name"`
	Result
}

// Tally is what a store's indexes say of a pool.
type Tally struct {
	Counts map[State]int
	// Awaited is what Store.Awaited returns.
	Awaited int
	// Heads holds the first job of each part of the ready queue.
	Heads []Stored
	// FirstStart is the earliest StartAt, if there is one.
	FirstStart time.Time
	Overdue    int
	// Late holds up to MostLate jobs whose LateAt is up to overdue+OverdueAfter. They may have started since.
	Late []Stored
	// Failures are stored forms, the newest first.
	Failures [][]byte
	Paused   bool
}

// Summary is the state of a pool.
type Summary struct {
	// Counts has the states in which there are jobs.
	Counts map[State]int
	// WaitingSince is since when a ready job has waited for a worker, if one does.
	WaitingSince time.Time
	// NextDue is the earliest tick or other due time that no worker has answered.
	NextDue time.Time
	// Overdue counts the jobs for which that time is too long ago.
	Overdue int
	// Late names the jobs that are, the earliest first.
	Late []string
	// Failures has the newest first.
	Failures []Failure
	Paused   bool
}

// Summary costs the same however many jobs there are.
// A job is overdue if its time came longer ago than late.
func (q Queue) Summary(ctx context.Context, late time.Duration) (Summary, error) {
	tally, err := q.Tally(ctx, q.Now().Add(-late))
	if err != nil {
		return Summary{}, err
	}
	delete(tally.Counts, adding)
	delete(tally.Counts, submitting)
	delete(tally.Counts, stopping)
	delete(tally.Counts, environmentState)
	maps.DeleteFunc(tally.Counts, func(state State, _ int) bool { return isHookState(state) })
	s := Summary{
		Counts: tally.Counts, NextDue: tally.FirstStart, Overdue: min(tally.Overdue, MostOverdue), Paused: tally.Paused,
	}
	for _, item := range tally.Heads {
		if head := item.Record(); head != nil && head.State == Ready {
			s.WaitingSince = earliest(s.WaitingSince, head.Run.Queued)
		}
	}
	for _, item := range tally.Late {
		if r := item.Record(); r != nil && hasCome(r.LateAt(), q.Now()) {
			s.Late = append(s.Late, item.Name)
		}
	}
	for _, data := range tally.Failures {
		var failure Failure
		if json.Unmarshal(data, &failure) == nil { // The job's own history has a damaged one too.
			s.Failures = append(s.Failures, failure)
		}
	}
	slices.SortStableFunc(s.Failures, func(a, b Failure) int { return b.Ended.Compare(a.Ended) })
	return s, nil
}

// IsPaused reports whether the store says that the whole pool is paused.
func (q Queue) IsPaused(ctx context.Context) bool {
	tally, err := q.Tally(ctx, time.Time{})
	return err == nil && tally.Paused
}
