package run

import (
	"context"
	"io"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/display/outdir"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/runner"
)

// saver copies each job's output to the output directory, if there is one.
type saver struct {
	run *run
	dir *outdir.Dir
}

func (s *saver) observer(r *run) (_ Observer, err error) {
	if r.OutputDir == "" {
		return Observer{}, nil
	}
	if s.dir, err = outdir.Open(r.OutputDir, r.fail); err != nil {
		return Observer{}, internalError{err}
	}
	return Observer{Read: s.name, Close: func() error { s.dir.Close(); return nil }}, nil
}

// name must see every job, in the order of the input.
func (s *saver) name(jobs job.View) {
	if s.dir != nil {
		s.dir.Enrol(jobs.Jobs()...)
	}
}

func (s *saver) files(event display.Event) (stdout, stderr string) { return s.dir.Keep(event) }

// copyStage fails a job whose copy is incomplete, so that a resume runs it again.
func (s *saver) copyStage() Stage {
	if s.dir == nil {
		return Stage{}
	}
	return Stage{Run: func(ctx context.Context, a *Attempt) runner.Result {
		return s.copy(a, func() runner.Result { return a.Next(ctx) })
	}}
}

// copy saves what goes to the attempt's streams during write.
func (s *saver) copy(a *Attempt, write func() runner.Result) runner.Result {
	if s.dir == nil {
		return write()
	}
	var stdout, stderr *outdir.File
	if a.Carried {
		stdout, stderr = s.dir.Continue(a.Value.Job)
	} else {
		stdout, stderr = s.dir.Begin(a.Node.Job, a.Number)
	}
	broken := func() bool { return stdout.Broken() || stderr.Broken() }
	if streams := &a.Streams; !a.Node.Interactive || streams.Terminal != nil { // A copy would take the terminal.
		streams.Stdout = io.MultiWriter(stdout, streams.Stdout)
		streams.Stderr = io.MultiWriter(stderr, streams.Stderr)
	}
	result := runner.Result{Exit: -1}
	if !broken() {
		result = write()
	}
	if broken() {
		result.Status, result.Reason, a.Launched = runner.Failed, "its output could not be saved", true
	}
	return result
}

// emptyStage empties the files of an attempt that fails before its command starts.
// They would otherwise pass for that attempt's output.
func (s *saver) emptyStage() Stage {
	if s.dir == nil {
		return Stage{}
	}
	return Stage{Run: func(ctx context.Context, a *Attempt) runner.Result {
		result := a.Next(ctx)
		if !a.Launched && result.Status.IsFailure() {
			s.dir.Begin(a.Node.Job, a.Number)
		}
		return result
	}}
}
