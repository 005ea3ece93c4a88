package run

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/timings"
	"github.com/taskq/taskq/runner"
)

// pace orders jobs and tells the time left by past durations, if the run uses any.
type pace struct {
	run      *run
	forecast atomic.Pointer[forecast]
}

func (p *pace) observer(r *run) (Observer, error) {
	if r.Input.Order != job.LongestFirst && r.Input.Timings == nil {
		return Observer{}, nil
	}
	return Observer{
		Admit: func(jobs job.View, _ int) {
			past := r.Input.Timings
			if past == nil {
				past = p.memory().Recall()
			}
			p.forecast.CompareAndSwap(nil, newForecast(past, jobs))
		},
		Event: func(event Event) { p.forecast.Load().observe(event.Event) },
		Close: p.remember,
	}, nil
}

func (p *pace) memory() timings.Memory { return timings.MemoryOf(p.run.state, p.run.Input.Path) }

// rank lets the job with the longest path to the run's end start first, or else the one named first.
func (p *pace) rank(tasks []runner.Task[job.Entry]) {
	switch in := p.run.Input; {
	case in.Order == job.LongestFirst:
		expected := p.forecast.Load().jobs
		for i := range tasks {
			tasks[i].Rank = int64(expected[tasks[i].Value.ID].path)
		}
	case in.AsNamed:
		for i := range tasks {
			tasks[i].Rank = -int64(tasks[i].Value.ID)
		}
	}
}

func (p *pace) timeLeft(now time.Time) (left time.Duration, known bool) {
	if p.run.watcher != nil {
		return 0, true // It has no end, and its pace so far includes the waits for changes.
	}
	if forecast := p.forecast.Load(); forecast != nil {
		return forecast.left(now, p.run.runner.Limit())
	}
	return 0, false
}

func (p *pace) remember() error {
	r, forecast := p.run, p.forecast.Load()
	if forecast == nil || r.Input.Order != job.LongestFirst {
		return nil
	}
	if err := p.memory().Remember(&forecast.measured); err != nil && r.Input.Timings == nil {
		r.output.Warn(fmt.Sprintf("the next run cannot go by these durations, as taskq cannot remember them in %s: %v",
			r.state.Path(), cause(err)))
	}
	return nil
}
