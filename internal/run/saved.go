package run

import (
	"context"
	"io"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/display/outdir"
	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/runner"
)

// openOutputDir reports whether the run can go on.
func (s *session) openOutputDir() bool {
	if s.config.OutputDir == "" {
		return true
	}
	dir, err := outdir.Open(s.config.OutputDir, s.fail)
	if err != nil {
		s.fail(err)
		return false
	}
	s.reports.dir = dir
	if s.reports.log != nil {
		s.reports.log.PointTo(s.savedFiles)
	}
	return true
}

func (s *session) savedFiles(event display.Event) (stdout, stderr string) {
	return s.reports.dir.Keep(event)
}

// nameFiles must see every job, in the order of the input.
func (s *session) nameFiles(jobs ...*job.Job) {
	if s.reports.dir != nil {
		s.reports.dir.Enrol(jobs...)
	}
}

// launchSaving is launch with a copy of the output in the output directory, if
// there is one. A job whose copy is incomplete has failed, so a resume runs it again.
func (s *session) launchSaving(ctx context.Context, j *job.Job, command proc.Command, streams proc.Streams) runner.Result {
	if s.reports.dir == nil {
		return s.launch(ctx, j, command, streams)
	}
	stdout, stderr := s.reports.dir.Begin(j, command.Attempt)
	broken := func() bool { return stdout.Broken() || stderr.Broken() }
	result := runner.Result{Exit: -1}
	if !j.Interactive || s.view != nil { // A copy would take the terminal from it.
		streams.Stdout, streams.Stderr = io.MultiWriter(stdout, streams.Stdout), io.MultiWriter(stderr, streams.Stderr)
	}
	if !broken() {
		result = s.launch(ctx, j, command, streams)
	}
	if broken() {
		result.Status, result.Reason = runner.Failed, "its output could not be saved"
	}
	return result
}

// unlaunched passes on the result of an attempt whose command never started. For
// a failure it empties the job's files, which would pass for that attempt's output.
func (s *session) unlaunched(a attempt, result runner.Result) runner.Result {
	if s.reports.dir != nil && (result.Status == runner.Failed || result.Status == runner.TimedOut) {
		s.reports.dir.Begin(a.Value, a.Number)
	}
	return result
}
