package job

import (
	"reflect"
	"testing"

	"github.com/taskq/taskq/internal/dev"
	"github.com/taskq/taskq/internal/job/command"
)

func TestEveryFieldOfACommandReachesTheProcessAndItsCleanup(t *testing.T) {
	want := dev.Filled[command.Spec]()
	job := Job{Cleanup: "rm -r scratch"}
	job.SetProcess(want)
	if got := job.Process(); !reflect.DeepEqual(got, want) {
		t.Errorf("process %+v, want %+v", got, want)
	}

	want.Cmd, want.Argv = job.Cleanup, nil
	if got := job.CleanupJob().Process(); !reflect.DeepEqual(got, want) {
		t.Errorf("cleanup %+v, want %+v", got, want)
	}
}
