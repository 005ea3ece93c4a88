package run

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/timings"
	"github.com/taskq/taskq/internal/record/runlog"
	"github.com/taskq/taskq/runner"
)

// forecast follows a run whose jobs are all known: what is left of it, and how
// long its jobs have taken. Any goroutine may use it.
type forecast struct {
	// informed is false if every duration is a guess.
	informed bool
	// jobs goes by ID.
	jobs []expectation

	mu sync.Mutex
	// byPath has the longest path first. Jobs that have begun are dropped from its front.
	byPath  []*expectation
	running map[*expectation]time.Time
	// waiting sums the durations of the jobs that have not begun, by the slots that they ask for.
	waiting  map[int]time.Duration
	measured timings.Table
}

type expectation struct {
	duration time.Duration
	// path is the time from the job's start to the end of its longest chain of dependants.
	path  time.Duration
	slots int
	begun bool
}

// newForecast expects each job to take what the table estimates.
func newForecast(past *timings.Table, jobs job.View) *forecast {
	durations, known := past.Estimate(jobs)
	f := &forecast{
		informed: known > 0, jobs: make([]expectation, jobs.IDs()),
		running: map[*expectation]time.Time{}, waiting: map[int]time.Duration{},
	}
	for _, j := range slices.Backward(jobs.NeedsFirst()) {
		e := &f.jobs[j.ID]
		e.duration = durations[j.ID]
		e.path += e.duration
		for _, need := range j.Waits {
			f.jobs[need.ID].path = max(f.jobs[need.ID].path, j.Delay+e.path)
		}
		if !j.Service {
			e.slots = max(j.Slots, 1)
		}
		f.waiting[e.slots] += e.duration
		f.byPath = append(f.byPath, e)
	}
	slices.SortFunc(f.byPath, func(a, b *expectation) int { return cmp.Compare(b.path, a.path) })
	return f
}

func (f *forecast) observe(event display.Event) {
	if event.Value.CleanupOf != nil {
		return
	}
	e := &f.jobs[event.Value.ID]
	f.mu.Lock()
	defer f.mu.Unlock()
	switch event.Kind {
	case runner.Started, runner.Began:
		if !event.Queued && !event.Carried {
			f.begin(e)
			f.running[e] = event.Start
		}
	case runner.Ready:
		if start, known := f.running[e]; known {
			f.measured.Add(event.Value.Job, timings.Sample{Start: start, End: event.End, Succeeded: true})
		}
		delete(f.running, e)
	case runner.Ended:
		f.begin(e)
		delete(f.running, e)
		if !event.Value.Service && event.Attempt > 0 && runlog.IsSample(event.Status, event.UpToDate) {
			sample := timings.Sample{Start: event.Start, End: event.End, Succeeded: event.Status == runner.OK}
			f.measured.Add(event.Value.Job, sample)
		}
	}
}

func (f *forecast) begin(e *expectation) {
	if !e.begun {
		e.begun = true
		f.waiting[e.slots] -= e.duration
	}
}

// left returns the longer of the longest path that remains and the remaining
// work over the slots, of which zero is no limit.
func (f *forecast) left(now time.Time, slots int) (left time.Duration, known bool) {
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
