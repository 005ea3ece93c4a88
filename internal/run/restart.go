package run

import (
	"context"
	"errors"
	"sync"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/runner"
)

// byHand is what it takes to stop and restart single jobs, as --ui and --watch do.
type byHand struct {
	// cleanups ends when cleanup commands are given up.
	cleanups context.Context
	// forced holds the jobs whose next run does not ask whether they are up to date.
	forced sync.Map

	mu sync.Mutex
	// ids holds the runner's ID of each job.
	ids map[*job.Job]int
}

func (h *byHand) enrol(jobs []*job.Job, firstID int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ids == nil {
		h.ids = map[*job.Job]int{}
	}
	for i, j := range jobs {
		h.ids[j] = firstID + i
	}
}

// idsOf leaves out any job that a resumed run has passed over.
func (h *byHand) idsOf(jobs []*job.Job) (ids []int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, j := range jobs {
		if id, known := h.ids[j]; known {
			ids = append(ids, id)
		}
	}
	return ids
}

// restart is runner.Restart. A job's cleanup command runs before it starts again.
func (s *session) restart(jobs ...*job.Job) { s.runner.Restart(s.byHand.idsOf(jobs)...) }

// executeKept is execute for a run that is kept open. The cleanup of a job that
// is stopped or restarted is part of an attempt, so the two cannot overlap.
func (s *session) executeKept(ctx context.Context, a attempt) runner.Result {
	if a.Value.Cleanup == "" {
		return s.execute(ctx, a)
	}
	if a.Restarted && a.Number == 1 {
		s.cleanUpNow(a)
	}
	result := s.execute(ctx, a)
	s.toClean.noteResult(a.Value, result)
	if cause := context.Cause(ctx); errors.Is(cause, runner.ErrRestarted) || errors.Is(cause, runner.ErrStopped) {
		s.cleanUpNow(a)
	}
	return result
}

// cleanUpNow shows the command's output as the job's own. Its failure is only a warning.
func (s *session) cleanUpNow(a attempt) {
	if !s.toClean.take(a.Value) {
		return
	}
	cleanup := a.Value.CleanupJob()
	command := proc.Command{Spec: cleanup.Process(), Name: cleanup.Title(), Slot: max(a.Slot, 1), Attempt: 1}
	if result := s.launch(s.byHand.cleanups, cleanup, command, s.streamsOf(a)); result.Status != runner.OK {
		s.output.Warn(s.output.Title(cleanup) + ": " + result.Reason)
	}
}

// unfinished tracks the jobs that were cancelled other than by hand, as a remote
// job can be by someone else. While one remains, the run has not succeeded.
type unfinished struct {
	// forGood is set for one in a run that cannot restart it.
	forGood bool
	// ids holds those that a restart may yet finish.
	ids map[int]bool
}

func (u *unfinished) note(event display.Event, canRestart bool) {
	switch {
	case event.Kind == runner.Restarted:
		delete(u.ids, event.ID)
	case event.Status != runner.Cancelled || event.Value.Service || event.ByHand:
	case !canRestart:
		u.forGood = true
	case u.ids == nil:
		u.ids = map[int]bool{event.ID: true}
	default:
		u.ids[event.ID] = true
	}
}

func (u *unfinished) remain() bool { return u.forGood || len(u.ids) > 0 }

// rerun is restart for a job that is to run even if it is up to date.
func (s *session) rerun(j *job.Job) {
	s.byHand.forced.Store(j, true)
	s.restart(j)
}

func (s *session) stopJob(j *job.Job) { s.runner.Stop(s.byHand.idsOf([]*job.Job{j})...) }
