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
	dir, files := state.Beside(c.Input.Path), uptodate.Ours
	if !c.isLocal() && !c.Transfer {
		files = uptodate.Workers
	}
	return dir, uptodate.New(dir, c.Input.Path, files)
}

// collectLater is for a jobfile whose checks make much garbage and keep little. At
// Go's usual pace, collecting it takes a seventh of a run with nothing to do.
func collectLater(jobs job.View) {
	const fewJobs = 5000
	if len(jobs) <= fewJobs && slices.ContainsFunc(jobs, job.Entry.CanBeUpToDate) {
		debug.SetGCPercent(400)
	}
}

// upToDateStage skips a job whose result would be the one that it has.
func upToDateStage(r *run) Stage {
	return Stage{(*job.Job).CanBeUpToDate, func(ctx context.Context, a *Attempt) runner.Result {
		n := a.Node
		check := r.checker.Check(ctx, n)
		if ctx.Err() != nil {
			return runner.Result{Status: runner.Cancelled, Exit: -1, Reason: context.Cause(ctx).Error()}
		}
		for _, pattern := range check.Unmatched {
			r.output.WarnOnce("input "+n.Dir+"/"+pattern, unmatchedInput(r.output.Title(n.Job), pattern))
		}
		reason := cmp.Or(check.Reason, "its last attempt failed")
		if r.controls.takeForced(n) || r.Force {
			reason = uptodate.Forced
		} else if check.Reason == "" && a.Number == 1 {
			check.Skip()
			return runner.Result{Status: runner.OK, UpToDate: true}
		}
		r.output.Starting(a.ID, a.Number, reason)
		if err := check.Begin(); err != nil {
			r.output.WarnOnce("memory", fmt.Sprintf("jobs will run again, as taskq cannot remember them in %s: %v",
				r.state.Path(), cause(err)))
		}
		result := a.Next(ctx)
		if result.Status == runner.OK {
			check.Succeed(ctx)
		}
		return result
	}}
}

func unmatchedInput(title, pattern string) string {
	text := fmt.Sprintf("%s: no file matches its input %s", title, tree.Unescape(pattern))
	if strings.Contains(pattern, " ") {
		text += "; write several inputs as a list: inputs: [one, two]"
	}
	return text
}

// cause leaves out the name of the file, which may be a temporary one that the user has never seen.
func cause(err error) error {
	if errno, found := errors.AsType[syscall.Errno](err); found {
		return errno
	}
	return err
}
