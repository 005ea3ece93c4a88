package timings

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/files/state"
	"github.com/taskq/taskq/internal/job"
)

func TestASuccessSetsThePeakAndAFailureOnlyRaisesIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "jobs.yaml")
	dir := state.Beside(path)
	defer dir.Close()
	memory, build := MemoryOf(dir, path), &job.Job{Name: "build"}
	for i, run := range []struct {
		bytes     int64
		succeeded bool
		want      int64
	}{{50, true, 50}, {10, false, 50}, {90, false, 90}, {30, true, 30}} {
		var measured Peaks
		measured.Add(build, Peak{run.bytes, time.Unix(int64(i), 0), run.succeeded})
		if err := memory.RememberPeaks(&measured); err != nil {
			t.Fatal(err)
		}
		if peaks := memory.RecallPeaks(); peaks.Of(build) != run.want || peaks.Of(&job.Job{Name: "other"}) != 0 {
			t.Errorf("after %+v: got %d", run, peaks.Of(build))
		}
	}
}
