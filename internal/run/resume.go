package run

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/display/spool"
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
	if printed != nil {
		if err := j.stdout.Copies.Print(a.Streams.Stdout, *printed); err != nil {
			return failure(fmt.Errorf("its output cannot be printed again: %w", err))
		}
	}
	j.leftOut.Add(1)
	return runner.Result{Status: runner.OK, UpToDate: true}
}

// stdoutStage notes how much a job prints and, unless that goes to a terminal, keeps a copy for a resume.
func (j *journal) stdoutStage() Stage {
	isUnkept := j.stdout.Kind == resume.Unkept
	if j.log == nil || !j.log.IsFile || !j.run.stdoutIsResult() || isUnkept && j.run.Output.Mode == display.Raw {
		return Stage{}
	}
	applies := func(j *job.Job) bool { return !j.Interactive && !j.Service && !j.Repeats() }
	return Stage{applies, func(ctx context.Context, a *Attempt) runner.Result {
		tee := &stdoutTee{to: a.Streams.Stdout, keeps: !isUnkept, copied: j.spools.New()}
		defer tee.copied.Discard()
		a.Streams.Stdout = tee
		result := a.Next(ctx)
		switch {
		case result.Status != runner.OK || tee.size == 0:
		case tee.keeps:
			drain := func(emit func([]byte)) error { return tee.copied.Drain(emit, nil) }
			j.printed.Store(a.Node.ID, j.stdout.Copies.Keep(tee.size, drain))
		default:
			j.printed.Store(a.Node.ID, &runlog.Printed{Size: tee.size, At: -1})
		}
		return result
	}}
}

// stdoutTee counts what passes through it, and copies that for as long as it can.
type stdoutTee struct {
	to     io.Writer
	size   int64
	keeps  bool
	copied spool.Spool
}

func (t *stdoutTee) Write(data []byte) (int, error) {
	t.size += int64(len(data))
	if t.keeps && (t.size > runlog.MostCopied || t.copied.Add(data) != nil) {
		t.keeps = false
		t.copied.Discard()
	}
	return t.to.Write(data)
}
