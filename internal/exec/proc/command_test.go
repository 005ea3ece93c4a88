package proc

import (
	"io"
	"os"
	"testing"
	"time"

	"github.com/taskq/taskq/runner"
)

func TestOnlyACleanExitIsASuccess(t *testing.T) {
	for outcome, want := range map[Outcome]runner.Status{
		{}:                                    runner.OK,
		{OutputCut: true}:                     runner.OK,
		{Exit: 3, Reason: "exit 3"}:           runner.Failed,
		{Reason: "its outputs never arrived"}: runner.Failed,
		{Ending: TimedOut}:                    runner.TimedOut,
		{Ending: Stopped}:                     runner.Cancelled,
	} {
		if got := outcome.Result(); got.Status != want || got.Exit != outcome.Exit || got.Reason != outcome.Reason {
			t.Errorf("%+v: got %+v, want %s", outcome, got, want)
		}
	}
}

func TestATimeoutShorterThanTheBriefWaitCounts(t *testing.T) {
	launcher := newTestLauncher(t, "PATH="+os.Getenv("PATH"))
	command := Command{Spec: spec{Cmd: "sleep 0.012", Timeout: time.Nanosecond}}
	// On a busy machine, the exit may be seen first.
	for range 20 {
		if launcher.Run(t.Context(), command, Streams{Stdout: io.Discard}).Ending == TimedOut {
			return
		}
	}
	t.Error("it never timed out")
}
