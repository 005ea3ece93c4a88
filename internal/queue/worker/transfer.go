package worker

import (
	"context"
	"errors"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/transfer"
)

// launch runs an attempt's command, between the transfers that it may have.
func (w *Worker) launch(a *attempt, command proc.Command, streams proc.Streams) proc.Outcome {
	if !transfer.Wanted(&a.claimed.Spec) {
		return w.launcher.Run(a.ctx, command, streams)
	}
	visit := transfer.NewVisit(w.queue, a.claimed)
	defer func() {
		if err := visit.Close(); err != nil {
			w.logf("%q: cannot remove its directory: %v", a.claimed.Name, err)
		}
	}()
	if err := visit.Fetch(a.ctx, w.cache); err != nil {
		return transferFailed(a, proc.Outcome{Exit: -1}, err)
	}
	command.Dir, streams.Stdin = visit.Dir, visit.Stdin
	outcome := w.launcher.Run(a.ctx, command, streams)
	if outcome.Ending != proc.Exited || outcome.Reason != "" {
		return outcome
	}
	if err := visit.SendOutputs(a.ctx); err != nil {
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
