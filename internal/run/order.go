package run

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/record"
	"github.com/taskq/taskq/internal/run/timings"
	"github.com/taskq/taskq/runner"
)

// pace is what the run expects from past durations. It holds nil unless it uses any.
type pace struct {
	atomic.Pointer[timings.Forecast]
}

func (c *Config) usesDurations() bool { return c.Order == job.LongestFirst || c.Timings != nil }

// wholeInput returns all jobs at once, so that none starts before all are ranked.
func (s *session) wholeInput() ([]*job.Job, error) {
	if s.config.Stream == nil {
		return s.config.Jobs, nil
	}
	var jobs []*job.Job
	for j, err := range s.config.checkedStream() {
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, j)
	}
	return jobs, nil
}

// rank makes the forecast for the jobs that are to run, and orders their tasks by it.
func (s *session) rank(jobs []*job.Job, tasks []runner.Task[*job.Job]) {
	if !s.config.usesDurations() || len(jobs) == 0 {
		return
	}
	past := s.config.Timings
	if past == nil {
		past = s.durations().Recall()
	}
	forecast := past.Forecast(jobs)
	s.pace.Store(forecast)
	if s.config.Order == job.LongestFirst {
		for i, j := range jobs {
			tasks[i].Rank = int64(forecast.Path(j))
		}
	}
}

func (s *session) durations() timings.Memory { return timings.MemoryOf(s.memory, s.config.Output.Path) }

func (p *pace) note(event display.Event) {
	if forecast := p.Load(); forecast != nil {
		forecast.Observe(event)
	}
}

func (s *session) timeLeft(now time.Time) (left time.Duration, known bool) {
	if s.config.watching != nil {
		return 0, true // It has no end, and its pace so far includes the waits for changes.
	}
	if forecast := s.pace.Load(); forecast != nil {
		return forecast.Left(now, s.runner.Limit())
	}
	return 0, false
}

func (s *session) rememberDurations() {
	forecast := s.pace.Load()
	if forecast == nil || s.config.Order != job.LongestFirst {
		return
	}
	if err := s.durations().Remember(forecast.Measured()); err != nil && s.config.Timings == nil {
		s.output.Warn(fmt.Sprintf("the next run cannot go by these durations, as taskq cannot remember them in %s: %v", s.memory.Path(), cause(err)))
	}
}

// setup is what the run log tells a later report about this run.
func (s *session) setup() record.Setup {
	setup := record.Setup{Order: s.config.Order, Shard: s.config.Shard}
	if limitIsOthers := s.tokenPool.isMakes() || s.config.Remote != nil; !limitIsOthers {
		setup.Limit = &s.config.Limit
	}
	return setup
}
