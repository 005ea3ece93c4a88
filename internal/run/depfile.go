package run

import (
	"context"
	"os"
	"path/filepath"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/run/uptodate"
	"github.com/taskq/taskq/runner"
)

// depfileStage has a job that runs in a fresh directory take along what its depfile last named.
// It comes before the cache, which removes that file with the other outputs.
func depfileStage(r *run) Stage {
	if !r.Transfer && !r.Isolate {
		return Stage{}
	}
	return Stage{func(j *job.Job) bool { return j.Depfile != "" }, func(ctx context.Context, a *Attempt) runner.Result {
		dir := tree.New(a.Node.Dir, nil)
		for _, name := range uptodate.Found(a.Node.Job) {
			a.Found = append(a.Found, dir.Locate(name))
		}
		depfile := dir.Locate(tree.Unescape(a.Node.Depfile))
		known, unknown := os.ReadFile(depfile)
		result := a.Next(ctx)
		if _, gone := os.Lstat(depfile); unknown == nil && gone != nil {
			// If it cannot be put back, the next attempt fails with the advice below.
			_ = os.MkdirAll(filepath.Dir(depfile), 0o777)
			_ = os.WriteFile(depfile, known, 0o666)
		}
		if result.Status == runner.Failed && a.Launched {
			r.output.WarnOnce("depfile", r.output.Title(a.Node.Job)+" had only its inputs and what its depfile last "+
				"named; if it lacked a header, list that in inputs, or run the job once without --isolate or --remote")
		}
		return result
	}}
}
