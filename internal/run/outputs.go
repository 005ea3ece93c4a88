package run

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/run/uptodate"
	"github.com/taskq/taskq/runner"
)

// outputsStage makes the directories of a job's outputs, and fails it if it succeeds without making those.
func outputsStage(r *run) Stage {
	applies := func(j *job.Job) bool { return len(j.Outputs) > 0 && !j.Service }
	return Stage{applies, func(ctx context.Context, a *Attempt) runner.Result {
		// A worker that is sent no files has to share our folder, or its outputs would count as missing.
		tree.New(a.Node.Dir, a.Node.Outputs).MakeParents()
		made := makeDirectories(a.Node.Job)
		result := a.Next(ctx)
		for _, dir := range slices.Backward(made) {
			_ = syscall.Rmdir(dir) // It goes only if it is empty, so that it cannot pass for the job's work.
		}
		if result.Status == runner.Failed {
			r.hintAtDirectory(a.Node.Job)
		}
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

// makeDirectories makes the outputs that are written like dist/, and returns those that were not there.
// It leaves dist and dist/** to the command, since cp -r and mv do something else if their target exists.
func makeDirectories(j *job.Job) (made []string) {
	for _, pattern := range j.Outputs {
		name := tree.Unescape(pattern)
		if isGlob := name == pattern; !strings.HasSuffix(pattern, "/") || isGlob || pattern[0] == '!' {
			continue
		}
		if dir := tree.New(j.Dir, nil).Locate(name); os.Mkdir(dir, 0o777) == nil {
			made = append(made, dir)
		}
	}
	return made
}

// hintAtDirectory is for a job that has failed, perhaps by writing into an output that it took for made.
func (r *run) hintAtDirectory(j *job.Job) {
	for _, pattern := range tree.New(j.Dir, j.Outputs).List().Unmatched {
		name := tree.Unescape(strings.TrimSuffix(pattern, "/**"))
		if !strings.HasSuffix(pattern, "/") && strings.Contains(j.Cmd, name+"/") && !strings.Contains(j.Cmd, "mkdir") {
			r.output.WarnOnce("directory", fmt.Sprintf("%s: there is no directory %s; "+
				"taskq makes it first if you write that output as %[2]s/", r.output.Title(j), name))
		}
	}
}

// lockStage has a job wait while another run in this directory makes its outputs.
func lockStage(r *run) Stage {
	applies := func(j *job.Job) bool { return len(j.Outputs) > 0 }
	return Stage{applies, func(ctx context.Context, a *Attempt) runner.Result {
		waited := false
		unlock, err := r.checker.Records(a.Node.Job).Lock(ctx, r.checker.RecordName(a.Node.Job), func() {
			waited = true
			r.output.Note(r.output.Title(a.Node.Job) + " is running already; waiting for that to end")
		})
		if err != nil {
			return cancelled(ctx)
		}
		defer unlock()
		if waited {
			r.checker.Rescan()
		}
		return a.Next(ctx)
	}}
}
