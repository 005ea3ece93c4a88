package run

import (
	"context"
	"io"
	"slices"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/record/resume"
	"github.com/taskq/taskq/internal/record/runlog"
	"github.com/taskq/taskq/runner"
)

// doneStage ends the attempt of a job that has succeeded in an earlier run, unless
// a need that its if left out then has run now.
func (j *journal) doneStage() Stage {
	if j.resumer == nil {
		return Stage{}
	}
	hasWorked := func(n *job.Node) bool { _, worked := j.worked.Load(n.ID); return worked }
	return Stage{Run: func(ctx context.Context, a *Attempt) runner.Result {
		if value, done := j.done.Load(a.Node.ID); done {
			if c := value.(*resume.Choice); !slices.ContainsFunc(c.Unless, hasWorked) {
				return j.printAgain(a, c.Printed)
			}
			j.done.Delete(a.Node.ID)
		}
		result := a.Next(ctx)
		if a.Node.If != "" && a.Node.Name != "" && result.Status != runner.Skipped {
			j.worked.Store(a.Node.ID, true)
		}
		return result
	}}
}

func (j *journal) printAgain(a *Attempt, printed *runlog.Printed) runner.Result {
	result := printAgain(a, func(stdout io.Writer) error {
		if printed == nil {
			return nil
		}
		return j.stdout.Copies.Print(stdout, *printed)
	})
	if result.UpToDate {
		j.leftOut.Add(1)
	}
	return result
}

// stdoutStage notes how much a job prints and, unless that goes to a terminal, keeps a copy for a resume.
func (j *journal) stdoutStage() Stage {
	isUnkept := j.stdout.Kind == resume.Unkept
	if j.log == nil || !j.log.IsFile || !j.run.stdoutIsResult() || isUnkept && j.run.Output.Mode == display.Raw {
		return Stage{}
	}
	limit := int64(runlog.MostCopied)
	if isUnkept {
		limit = 0
	}
	applies := func(j *job.Job) bool { return !j.Interactive && !j.Service && !j.Repeats() }
	return Stage{applies, func(ctx context.Context, a *Attempt) runner.Result {
		recorded := j.run.startRecording(&a.Streams.Stdout, limit)
		defer recorded.discard()
		result := a.Next(ctx)
		switch {
		case result.Status != runner.OK || recorded.size == 0:
		case recorded.lost:
			j.printed.Store(a.Node.ID, &runlog.Printed{Size: recorded.size, At: -1})
		default:
			j.printed.Store(a.Node.ID, j.stdout.Copies.Keep(recorded.size, recorded.drain))
		}
		return result
	}}
}
