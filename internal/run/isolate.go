package run

import (
	"context"
	"fmt"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/queue/transfer"
	"github.com/taskq/taskq/runner"
)

// isolateStage runs a job that has inputs in a directory that holds only what it declares.
func isolateStage(r *run) Stage {
	if !r.Isolate {
		return Stage{}
	}
	return Stage{(*job.Job).CanBeUpToDate, func(ctx context.Context, a *Attempt) runner.Result {
		isolation, err := transfer.Isolate(ctx, filesOf(a.Call))
		if ctx.Err() != nil && err != nil {
			return cancelled(ctx)
		} else if err != nil {
			return failure(fmt.Errorf("cannot isolate it: %w", err))
		}
		defer isolation.Close()
		a.Command.Dir = isolation.Dir
		result := a.Next(ctx)
		if result.Status != runner.OK {
			return result
		}
		if err := isolation.Finish(ctx); ctx.Err() != nil && err != nil {
			return cancelled(ctx)
		} else if err != nil {
			result.Status, result.Reason = runner.Failed, err.Error()
		}
		return result
	}}
}
