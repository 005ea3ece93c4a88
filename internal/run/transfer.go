package run

import (
	"context"
	"slices"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/queue/transfer"
	"github.com/taskq/taskq/internal/run/uptodate"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/runner"
)

// checkTransfer refuses a job whose inputs or outputs could not travel.
func checkTransfer(j *job.Job) error {
	if err := filesOf(Call{Node: &job.Node{Job: j}}).Check(); err != nil {
		return hint.Errorf("use relative paths that stay within the directory where taskq runs",
			"job %q cannot be transferred: %w", j.Title(), err)
	}
	return nil
}

// filesOf says what travels to the worker with a command, and what comes back.
func filesOf(call Call) *transfer.Order {
	n := call.Node
	order := &transfer.Order{Dir: n.Dir, Extras: slices.Concat(n.EnvFiles, call.Found), Outputs: n.Outputs}
	order.Inputs = []transfer.Patterns{{Dir: n.Dir, Patterns: n.Inputs}}
	for _, need := range uptodate.Producers(n) {
		order.Inputs = append(order.Inputs, transfer.Patterns{Dir: need.Dir, Patterns: need.Outputs})
	}
	return order
}

// transferStage fails a job with too many or too large inputs before time is spent on their hashes.
func transferStage(r *run) Stage {
	if !r.Transfer {
		return Stage{}
	}
	return Stage{(*job.Job).CanBeUpToDate, func(ctx context.Context, a *Attempt) runner.Result {
		if err := filesOf(a.Call).CheckFiles(); err != nil {
			return failure(err)
		}
		return a.Next(ctx)
	}}
}
