package proc

import (
	"testing"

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
