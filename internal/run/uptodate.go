package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/taskq/taskq/internal/files/state"
	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/run/uptodate"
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
func collectLater(jobs []*job.Job) {
	const fewJobs = 5000
	if len(jobs) <= fewJobs && slices.ContainsFunc(jobs, (*job.Job).CanBeUpToDate) {
		debug.SetGCPercent(400)
	}
}

// unlessUpToDate calls run if the job has to run, and holds it to its outputs.
func (s *session) unlessUpToDate(ctx context.Context, a attempt, run func() runner.Result) runner.Result {
	j := a.Value
	if !j.CanBeUpToDate() {
		return s.requireOutputs(j, run())
	}
	if err := s.checkFilesToSend(j); err != nil {
		return s.unlaunched(a, runner.Result{Status: runner.Failed, Exit: -1, Reason: err.Error()})
	}
	check := s.checker.Check(ctx, j)
	if ctx.Err() != nil {
		return runner.Result{Status: runner.Cancelled, Exit: -1, Reason: context.Cause(ctx).Error()}
	}
	for _, pattern := range check.Unmatched {
		s.output.WarnOnce("input "+j.Dir+"/"+pattern, unmatchedInput(s.output.Title(j), pattern))
	}
	_, byHand := s.byHand.forced.LoadAndDelete(j)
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
	result := s.requireOutputs(j, run())
	if result.Status == runner.OK {
		check.Succeed(ctx)
	}
	return result
}

func (s *session) requireOutputs(j *job.Job, result runner.Result) runner.Result {
	if result.Status != runner.OK || len(j.Outputs) == 0 {
		return result
	}
	if missing := uptodate.MissingOutput(j); missing != "" {
		result.Status, result.Reason = runner.Failed, "it did not make its output "+missing
		if s.config.Remote != nil {
			result.Reason += ", as seen from this machine"
		}
	}
	return result
}

func unmatchedInput(title, pattern string) string {
	text := fmt.Sprintf("%s: no file matches its input %s", title, tree.Unescape(pattern))
	if strings.Contains(pattern, " ") {
		text += "; write several inputs as a list: inputs: [one, two]"
	}
	return text
}

// isOutOfDate keeps a resumed run from skipping a job whose files have changed since it succeeded.
func isOutOfDate(checker *uptodate.Checker) func(*job.Job) bool {
	return func(j *job.Job) bool {
		return j.CanBeUpToDate() && checker.Check(context.Background(), j).Reason != ""
	}
}

// cause leaves out the name of the file, which may be a temporary one that the user has never seen.
func cause(err error) error {
	if errno, found := errors.AsType[syscall.Errno](err); found {
		return errno
	}
	return err
}
