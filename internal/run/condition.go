package run

import (
	"cmp"
	"context"
	"sync"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/runner"
)

// conditions asks the if commands of jobs. The answer holds for all attempts of
// a run, or else a retry could be left out for what the failure left behind.
type conditions struct {
	// unanswered holds the jobs whose if was cut short, so that a retry asks again.
	unanswered sync.Map
}

// checkCondition reports whether the attempt goes ahead, and if not, its result.
func (s *session) checkCondition(ctx context.Context, a attempt, command proc.Command) (_ runner.Result, holds bool) {
	job := a.Value
	if _, unanswered := s.conditions.unanswered.LoadAndDelete(job); a.Number > 1 && !unanswered {
		return runner.Result{}, true
	}
	command.Spec = command.Check(job.If)
	var said lastLine
	outcome := s.launcher.Check(ctx, job, command, proc.Streams{Stdout: &said, AwaitRoom: a.AwaitRoom})
	result := resultOf(outcome)
	switch {
	case result.Status == runner.OK:
		return result, true
	case outcome.Ending != proc.Exited || outcome.Shortage || outcome.Exit < 0:
		s.conditions.unanswered.Store(job, true)
		result.Reason = "its if command: " + outcome.Reason
	default:
		result.Status, result.Reason = runner.Skipped, "left out by its if: "+cmp.Or(string(said), outcome.Reason)
	}
	return result, false
}
