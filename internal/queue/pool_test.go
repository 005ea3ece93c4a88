package queue_test

import (
	"context"
	"math"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/dev/redistest"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/console"
	"github.com/taskq/taskq/runner"
)

var allOutput = queue.Span{To: math.MaxInt64}

// pool is a queue under test, with shorthands that fail the test on an error.
type pool struct {
	*testing.T
	queue.Queue
	address string
}

// onBothStores is what makes these tests a conformance suite.
func onBothStores(t *testing.T, test func(p *pool)) {
	t.Parallel()
	t.Run("file", func(t *testing.T) { test(open(t, filepath.Join(t.TempDir(), "queue.db"), "default")) })
	t.Run("redis", func(t *testing.T) { test(open(t, redistest.URL(t), "default")) })
}

func open(t *testing.T, address, name string) *pool {
	t.Helper()
	q, err := console.Open(t.Context(), address, name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { q.Close() })
	return &pool{t, q.Queue, address}
}

// must returns the value of a call that cannot fail in a sound store.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T comparable](p *pool, what string, got, want T) {
	p.Helper()
	if got != want {
		p.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (p *pool) add(name string, spec queue.Spec) *queue.Record {
	return must(p.Add(p.Context(), []string{name}, []queue.Spec{spec}))[0]
}

func (p *pool) get(name string) *queue.Record { return must(p.Get(p.Context(), name))[0] }

func (p *pool) wantState(name string, want queue.State) {
	p.Helper()
	equal(p, "the state of "+name, p.get(name).State, want)
}

func (p *pool) take(worker string, limit int) []*queue.Record {
	must(p.Beat(p.Context(), queue.Worker{Name: worker, Lease: time.Hour}))
	return must(p.Start(p.Context(), worker, limit))
}

func (p *pool) start(worker string) *queue.Record {
	p.Helper()
	claimed := must(p.Claim(p.Context(), worker, p.take(worker, 1)))
	equal(p, "jobs claimed", len(claimed), 1)
	return claimed[0]
}

func (p *pool) finish(claimed *queue.Record, status runner.Status) *queue.Record {
	return must(p.Finish(p.Context(), claimed, nil, queue.Result{Status: status}))
}

func (p *pool) die(worker string) {
	must(p.Beat(p.Context(), queue.Worker{Name: worker, Lease: -time.Second}))
}

func (p *pool) wantNames(what string, records []*queue.Record, want ...queue.Text) {
	p.Helper()
	var got []queue.Text
	for _, record := range records {
		got = append(got, record.Name)
	}
	if !slices.Equal(got, want) {
		p.Fatalf("%s: got %q, want %q", what, got, want)
	}
}

// items has a nil for each that is not a job.
func (p *pool) items(states ...queue.State) (records []*queue.Record) {
	for _, item := range must(p.Scan(p.Context(), states...)) {
		records = append(records, item.Record())
	}
	return records
}

// pastClock is a store on a clock that the test sets, years behind the real one.
// The store therefore finds every time due, and its index is still what finds them.
type pastClock struct {
	queue.Store
	now time.Time
}

func (s *pastClock) Now() time.Time { return s.now }

func (s *pastClock) Due(ctx context.Context, limit int) ([]queue.Stored, time.Time, error) {
	due, _, err := s.Store.Due(ctx, limit)
	return slices.DeleteFunc(due, func(item queue.Stored) bool {
		return item.Record() != nil && item.Record().WakeAt().After(s.now)
	}), time.Time{}, err
}

// setBack gives the pool such a clock.
func (p *pool) setBack() *pastClock {
	clock := &pastClock{p.Store, time.Date(2001, 1, 1, 12, 0, 0, 0, time.UTC)}
	p.Store = clock
	return clock
}

// pass lets time pass in a pool that is set back, with a worker that looks at its end.
func (p *pool) pass(d time.Duration) {
	p.Helper()
	clock := p.Store.(*pastClock)
	clock.now = clock.now.Add(d)
	p.advance()
}

func (p *pool) advance() {
	p.Helper()
	if _, _, err := p.Advance(p.Context()); err != nil {
		p.Fatal(err)
	}
}
