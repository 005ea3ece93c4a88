package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/exec/signals"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/console"
	"github.com/taskq/taskq/internal/run"
	"github.com/taskq/taskq/internal/text/hint"
)

// The exit statuses. A command's plain error is bad input.
const (
	statusOK = iota
	statusJobFailed
	statusBadInput
	statusInternal
)

// errJobFailed is not printed: the failures have been.
var errJobFailed = errors.New("a job failed")

type internalFailure struct{ error }

func (f internalFailure) Unwrap() error { return f.error }

// internalError marks err, unless it is nil, as a failure of taskq itself.
func internalError(err error) error {
	if err == nil {
		return nil
	}
	return internalFailure{err}
}

// errorOf returns the weightiest thing that went wrong in a run.
func errorOf(result run.Result) error {
	switch {
	case result.Signal != 0:
		return proc.SignalError{Signal: result.Signal}
	case result.Internal != nil:
		return queueError(result.Internal)
	case result.Input != nil:
		return result.Input
	case result.JobsFailed:
		return errJobFailed
	}
	return nil
}

// conclude prints err with its hint, and returns its exit status.
func conclude(err error) int {
	if err == nil {
		return statusOK
	}
	if errors.Is(err, errJobFailed) {
		return statusJobFailed
	}
	if signalled, ok := errors.AsType[proc.SignalError](err); ok {
		return signals.DieBy(signalled.Signal)
	}
	text := strings.TrimRight(err.Error(), "\n")
	if !strings.Contains(text, "\n") { // longer ones begin with a file and a line
		text = "taskq: " + text
	}
	if advice := hint.Of(err); advice != "" {
		text += "\nhint: " + advice
	}
	if errors.Is(err, queue.ErrRefused) || errors.Is(err, queue.ErrUnusable) { // Others may have named the jobs.
		text = console.WithoutControls(text)
	}
	fmt.Fprintln(os.Stderr, console.WithoutCredentials(text))
	if _, ok := errors.AsType[internalFailure](err); ok {
		return statusInternal
	}
	return statusBadInput
}

// note tells the user something that is no error.
func note(format string, args ...any) { fmt.Fprintf(os.Stderr, "taskq: "+format+"\n", args...) }
