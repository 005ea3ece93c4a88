package timings

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/needs"
	"github.com/taskq/taskq/runner"
)

// Forecast follows a run whose jobs are all known: what is left of it, and how
// long its jobs have taken. Any goroutine may use it.
type Forecast struct {
	// informed is false if every duration is a guess.
	informed bool
	jobs     map[*job.Job]*expectation

	mu sync.Mutex
	// byPath has the longest path first. Jobs that have begun are dropped from its front.
	byPath  []*expectation
	running map[*expectation]time.Time
	// waiting sums the durations of the jobs that have not begun, by the slots that they ask for.
	waiting  map[int]time.Duration
	measured Table
}

type expectation struct {
	duration time.Duration
	// path is the time from the job's start to the end of its longest chain of dependants.
	path  time.Duration
	slots int
	begun bool
}

// Forecast expects each job to take what Estimate says.
func (t *Table) Forecast(jobs []*job.Job) *Forecast {
	durations, known := t.Estimate(jobs)
	f := &Forecast{
		informed: known > 0, jobs: make(map[*job.Job]*expectation, len(jobs)),
		running: map[*expectation]time.Time{}, waiting: map[int]time.Duration{},
	}
	graph, all := needs.Of(jobs), make([]expectation, len(jobs))
	for _, i := range slices.Backward(graph.Order) {
		e := &all[i]
		for _, dependant := range graph.Dependants[i] {
			e.path = max(e.path, jobs[dependant].Delay+all[dependant].path)
		}
		e.duration = durations[i]
		e.path += e.duration
		if !jobs[i].Service {
			e.slots = max(jobs[i].Slots, 1)
		}
		f.waiting[e.slots] += e.duration
		f.jobs[jobs[i]], f.byPath = e, append(f.byPath, e)
	}
	slices.SortFunc(f.byPath, func(a, b *expectation) int { return cmp.Compare(b.path, a.path) })
	return f
}

// Path is the least time that the run must go on once the job has started.
func (f *Forecast) Path(j *job.Job) time.Duration {
	if e := f.jobs[j]; e != nil {
		return e.path
	}
	return 0
}

// Observe takes each event of the run.
func (f *Forecast) Observe(event runner.Event[*job.Job]) {
	e := f.jobs[event.Value]
	if e == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	switch event.Kind {
	case runner.Started, runner.Began:
		if !event.Queued {
			f.begin(e)
			f.running[e] = event.Start
		}
	case runner.Ready:
		f.measured.Add(event.Value, Sample{Start: f.running[e], End: event.End, Succeeded: true})
		delete(f.running, e)
	case runner.Ended:
		f.begin(e)
		delete(f.running, e)
		if !event.Value.Service && event.Attempt > 0 && IsSample(event.Status, event.UpToDate) {
			f.measured.Add(event.Value, Sample{Start: event.Start, End: event.End, Succeeded: event.Status == runner.OK})
		}
	}
}

// IsSample reports whether an attempt that ended so says how long its job takes.
func IsSample(status runner.Status, upToDate bool) bool {
	return !upToDate && status != runner.Cancelled && status != runner.Skipped
}

func (f *Forecast) begin(e *expectation) {
	if !e.begun {
		e.begun = true
		f.waiting[e.slots] -= e.duration
	}
}

// Left returns the longer of the longest path that remains and the remaining
// work over the slots, of which zero is no limit.
func (f *Forecast) Left(now time.Time, slots int) (left time.Duration, known bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for len(f.byPath) > 0 && f.byPath[0].begun {
		f.byPath = f.byPath[1:]
	}
	if len(f.byPath) > 0 {
		left = f.byPath[0].path
	}
	remaining := maps.Clone(f.waiting)
	for e, start := range f.running {
		done := min(now.Sub(start), e.duration)
		left = max(left, e.path-done)
		remaining[e.slots] += e.duration - done
	}
	if slots <= 0 {
		return left, f.informed
	}
	var work time.Duration
	for asked, duration := range remaining { // A job takes at most all the slots there are.
		work += duration / time.Duration(slots) * time.Duration(min(asked, slots))
	}
	return max(left, work), f.informed
}

// Measured returns the durations of the run. Call it after the last event.
func (f *Forecast) Measured() *Table { return &f.measured }
