package run

import (
	"context"
	"slices"
	"sync"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/runner"
)

// cleanups lists the started jobs that have a cleanup command, in start order.
type cleanups struct {
	jobs   []*job.Job
	listed map[int]bool
	// due holds those of them that have done something since their last cleanup.
	due sync.Map
	// nextID is past every job's, so that the output can tell cleanups from them.
	nextID int
}

func (c *cleanups) note(event display.Event) {
	c.nextID = max(c.nextID, event.ID+1)
	if event.Value.Cleanup == "" {
		return
	}
	if c.listed == nil {
		c.listed = map[int]bool{}
	}
	if event.Kind == runner.Started && !c.listed[event.ID] {
		c.jobs, c.listed[event.ID] = append(c.jobs, event.Value), true
	}
}

// noteResult is told how each attempt ended.
func (c *cleanups) noteResult(j *job.Job, result runner.Result) {
	if j.Cleanup != "" && result.Status != runner.Skipped && !result.UpToDate {
		c.due.Store(j, true)
	}
}

// take reports whether the job's cleanup is due, and leaves it to the caller.
func (c *cleanups) take(j *job.Job) bool {
	_, due := c.due.LoadAndDelete(j)
	return due
}

// inherit adds the jobs of an earlier run, which started before all of this one's.
func (c *cleanups) inherit(jobs []*job.Job) {
	for _, j := range jobs {
		c.due.Store(j, true)
	}
	c.jobs = slices.Concat(jobs, c.jobs)
}

// cleanUp runs the cleanup commands one at a time, as a run of their own, and
// adds them to counts.
func (s *session) cleanUp(ctx context.Context, counts runner.Counts) runner.Counts {
	if len(s.toClean.jobs) == 0 {
		return counts
	}
	s.output.Shield()
	execute := func(ctx context.Context, a attempt) runner.Result {
		a.ID += s.toClean.nextID
		return s.execute(ctx, a)
	}
	owners := map[*job.Job]*job.Job{}
	observe := func(event display.Event) {
		event.ID += s.toClean.nextID
		if s.reports.log != nil {
			if err := s.reports.log.ObserveCleanup(event, owners[event.Value]); err != nil {
				s.fail(err)
			}
		}
		s.show(event)
	}
	run := runner.New(runner.ExecutorFunc[*job.Job](execute), runner.Options[*job.Job]{Limit: 1, Observe: observe})
	for _, j := range slices.Backward(s.toClean.jobs) {
		if !s.toClean.take(j) {
			continue
		}
		cleanup := j.CleanupJob()
		owners[cleanup] = j
		s.nameFiles(cleanup)
		// Add refuses only names, needs and a closed runner.
		_ = run.Add(runner.Task[*job.Job]{Value: cleanup, AllowFailure: j.AllowFailure})
	}
	run.Close()
	own := run.Run(ctx)
	counts.OK += own.OK
	counts.Failed += own.Failed
	counts.Allowed += own.Allowed
	counts.Cancelled += own.Cancelled
	return counts
}
