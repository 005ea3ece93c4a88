package runlog

import (
	"path/filepath"
	"testing"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/runner"
)

func TestLogHoldsNothingOfAStreamedJobThatHasEnded(t *testing.T) {
	log, err := Open(filepath.Join(t.TempDir(), "run.log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	var graph job.Graph
	for _, j := range []job.Job{{Cmd: "a"}, {Cmd: "a"}, {Name: "b", Cmd: "b"}, {Cmd: "up", Cleanup: "down"}} {
		entry := graph.Append(&j).Whole()
		log.Admit(job.View{entry})
		if err := log.Observe(Event{Kind: runner.Ended, Value: entry, Final: true}); err != nil {
			t.Fatal(err)
		}
	}
	if len(log.live) != 1 || len(log.streamCopies) != 1 {
		t.Errorf("it holds %v and %v, want only the job with a cleanup", log.live, log.streamCopies)
	}
}
