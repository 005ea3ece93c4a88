package run

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/shell"
	"github.com/taskq/taskq/runner"
)

// conditionStage asks a job's if command. The answer holds for its retries, or else
// one could be left out because of what the failure left behind.
func conditionStage(r *run) Stage {
	// unanswered holds the IDs of the jobs whose if was cut short, so that a retry asks again.
	var unanswered sync.Map
	applies := func(j *job.Job) bool { return j.If != "" }
	return Stage{applies, func(ctx context.Context, a *Attempt) runner.Result {
		if _, again := unanswered.LoadAndDelete(a.Node.ID); a.Number > 1 && !again {
			return a.Next(ctx)
		}
		var said lastLine
		outcome := r.backend.Run(ctx, a.check(a.Node.If, &said, a.AwaitRoom))
		result := outcome.Result()
		switch {
		case result.Status == runner.OK:
			return a.Next(ctx)
		case outcome.Ending != proc.Exited || outcome.Shortage || outcome.Exit < 0:
			unanswered.Store(a.Node.ID, true)
			result.Reason = "its if command: " + outcome.Reason
		case couldNotAnswer(a.Node.If, outcome.Exit, string(said)):
			unanswered.Store(a.Node.ID, true)
			result.Reason = "its if command: " + cmp.Or(string(said), outcome.Reason)
		default:
			result.Status, result.Reason = runner.Skipped, "left out by its if: "+cmp.Or(string(said), outcome.Reason)
		}
		return result
	}}
}

// couldNotAnswer tells a condition that has said no from one whose program was
// not found, could not be run or was ended by a signal.
func couldNotAnswer(condition string, exit int, lastLine string) bool {
	const statusCannotRun, firstSignal, lastSignal = 126, 128 + 1, 128 + 31
	if exit != statusNotFound {
		return exit == statusCannotRun || firstSignal <= exit && exit <= lastSignal
	}
	script := shell.Parse(condition)
	isMissing := func(c shell.Command) bool { return strings.Contains(lastLine, ": "+c.Program()+": ") }
	return !script.LooksForProgram() || slices.ContainsFunc(script.Commands, isMissing)
}
