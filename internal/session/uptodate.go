package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/taskq/taskq/internal/fileset"
	"github.com/taskq/taskq/internal/state"
	"github.com/taskq/taskq/internal/uptodate"
	"github.com/taskq/taskq/jobfile"
	"github.com/taskq/taskq/runner"
)

// remembered returns what is known of earlier runs of the same input.
func (c *Config) remembered() (*state.Dir, *uptodate.Checker) {
	memory, files := state.Beside(c.Output.Path), uptodate.Ours
	if c.Remote != nil && !c.Transfer {
		files = uptodate.Workers
	}
	return memory, uptodate.New(memory, c.Output.Path, files)
}

// collectLater is for a jobfile whose checks make much garbage and keep little. At
// Go's usual pace, collecting it takes a seventh of a run with nothing to do.
func collectLater(jobs []*jobfile.Job) {
	const fewJobs = 5000
	if len(jobs) <= fewJobs && slices.ContainsFunc(jobs, (*jobfile.Job).CanBeUpToDate) {
		debug.SetGCPercent(400)
	}
}

// unlessUpToDate calls run if the job has to run, and holds it to its outputs.
func (s *session) unlessUpToDate(ctx context.Context, a attempt, run func() runner.Result) runner.Result {
	job := a.Value
	if !job.CanBeUpToDate() {
		return s.requireOutputs(job, run())
	}
	if err := s.checkFilesToSend(job); err != nil {
		return s.unlaunched(a, runner.Result{Status: runner.Failed, Exit: -1, Reason: err.Error()})
	}
	check := s.checker.Check(ctx, job)
	if ctx.Err() != nil {
		return runner.Result{Status: runner.Cancelled, Exit: -1, Reason: context.Cause(ctx).Error()}
	}
	for _, pattern := range check.Unmatched {
		s.output.WarnOnce("input "+job.Dir+"/"+pattern, unmatchedInput(s.output.Title(job), pattern))
	}
	_, byHand := s.byHand.forced.LoadAndDelete(job)
	forced := byHand || s.config.Force
	if check.Reason == "" && !forced && a.Number == 1 {
		check.Skip()
		return runner.Result{Status: runner.OK, UpToDate: true}
	}
	reason := cmp.Or(check.Reason, "its last attempt failed")
	if forced {
		reason = uptodate.Forced
	}
	s.output.Starting(a.ID, a.Number, reason)
	if err := check.Begin(); err != nil {
		s.output.WarnOnce("memory", fmt.Sprintf("jobs will run again, as taskq cannot remember them in %s: %v", s.memory.Path(), cause(err)))
	}
	result := s.requireOutputs(job, run())
	if result.Status == runner.OK {
		check.Succeed(ctx)
	}
	return result
}

func (s *session) requireOutputs(job *jobfile.Job, result runner.Result) runner.Result {
	if result.Status != runner.OK || len(job.Outputs) == 0 {
		return result
	}
	if missing := uptodate.MissingOutput(job); missing != "" {
		result.Status, result.Reason = runner.Failed, "it did not make its output "+missing
		if s.config.Remote != nil {
			result.Reason += ", as seen from this machine"
		}
	}
	return result
}

func unmatchedInput(title, pattern string) string {
	text := fmt.Sprintf("%s: no file matches its input %s", title, fileset.Unescape(pattern))
	if strings.Contains(pattern, " ") {
		text += "; write several inputs as a list: inputs: [one, two]"
	}
	return text
}

// isOutOfDate keeps a resumed run from skipping a job whose files have changed since it succeeded.
func isOutOfDate(checker *uptodate.Checker) func(*jobfile.Job) bool {
	return func(job *jobfile.Job) bool {
		return job.CanBeUpToDate() && checker.Check(context.Background(), job).Reason != ""
	}
}

// cause leaves out the name of the file, which may be a temporary one that the user has never seen.
func cause(err error) error {
	if errno, found := errors.AsType[syscall.Errno](err); found {
		return errno
	}
	return err
}
