package run

import (
	"context"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/run/uptodate"
	"github.com/taskq/taskq/runner"
)

// outputsStage fails a job that succeeds without making its outputs.
func outputsStage(r *run) Stage {
	applies := func(j *job.Job) bool { return len(j.Outputs) > 0 && !j.Service }
	return Stage{applies, func(ctx context.Context, a *Attempt) runner.Result {
		result := a.Next(ctx)
		if result.Status != runner.OK {
			return result
		}
		if missing := uptodate.MissingOutput(a.Node.Job); missing != "" {
			result.Status, result.Reason = runner.Failed, "it did not make its output "+missing
			if !r.isLocal() {
				result.Reason += ", as seen from this machine"
			}
		}
		return result
	}}
}
