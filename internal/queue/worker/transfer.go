package worker

import (
	"context"
	"errors"
	"fmt"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/transfer"
)

// launch runs an attempt's command, between the transfers that it may have.
func (w *Worker) launch(a *attempt, command proc.Command, streams proc.Streams) proc.Outcome {
	if name := a.claimed.Spec.MissingVariable(w.options.Env, command.Env); name != "" && command.Inherit == nil {
		const reason = `its command reads $%s, which the worker does not have; pass it with -e %[1]s="$%[1]s"`
		return proc.Outcome{Exit: -1, Reason: fmt.Sprintf(reason, name)}
	}
	if a.claimed.Spec.Remote == nil {
		return w.launcher.Run(a.ctx, command, streams)
	}
	workspace := transfer.NewWorkspace(w.queue, a.claimed)
	defer func() {
		if err := workspace.Close(); err != nil {
			w.logf("%q: cannot remove its directory: %v", a.claimed.Name, err)
		}
	}()
	if err := workspace.Fetch(a.ctx, w.cache); err != nil {
		return transferFailed(a, proc.Outcome{Exit: -1}, err)
	}
	command.Dir, streams.Stdin = workspace.Dir, workspace.Stdin
	outcome := w.launcher.Run(a.ctx, command, streams)
	if outcome.Ending != proc.Exited || outcome.Reason != "" {
		return outcome
	}
	if err := workspace.SendOutputs(a.ctx); err != nil {
		return transferFailed(a, outcome, err)
	}
	return outcome
}

func transferFailed(a *attempt, outcome proc.Outcome, err error) proc.Outcome {
	if errors.Is(err, queue.ErrNotOwner) {
		a.stop(errRemoved)
	}
	if cause := context.Cause(a.ctx); cause != nil {
		outcome.Ending, outcome.Reason = proc.Stopped, cause.Error()
	} else {
		outcome.Exit, outcome.Reason = -1, err.Error()
	}
	return outcome
}
