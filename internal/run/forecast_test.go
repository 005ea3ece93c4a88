package run

import (
	"testing"
	"time"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/timings"
	"github.com/taskq/taskq/runner"
)

func at(seconds int64) time.Time { return time.Unix(seconds, 0) }

func success(start, end int64) timings.Sample {
	return timings.Sample{Start: at(start), End: at(end), Succeeded: true}
}

func viewOf(jobs ...job.Job) job.View { return job.NewGraph(jobs).All() }

func TestTimeLeftIsTheLongerOfPathAndWork(t *testing.T) {
	jobs := viewOf(job.Job{Name: "build", Cmd: "b"}, job.Job{Cmd: "t", Needs: []string{"build"}}, job.Job{Cmd: "l"})
	if _, known := newForecast(nil, jobs).left(at(0), 1); known {
		t.Error("guesses alone tell the time left")
	}
	var table timings.Table
	for i, seconds := range []int64{10, 20, 6} {
		table.Add(jobs[i].Job, success(0, seconds))
	}
	f := newForecast(&table, jobs)
	want := func(now int64, slots int, seconds time.Duration) {
		t.Helper()
		if left, known := f.left(at(now), slots); !known || left != seconds*time.Second {
			t.Errorf("at %d with %d slots: %v left, want %d seconds", now, slots, left, seconds)
		}
	}
	type event = display.Event
	failed, upToDate := runner.Result{Status: runner.Failed}, runner.Result{Status: runner.OK, UpToDate: true}
	want(0, 1, 36)
	want(0, 0, 30)
	f.observe(event{Kind: runner.Started, Value: jobs[0], Attempt: 1, Start: at(0)})
	want(4, 1, 32)
	want(4, 2, 26)
	want(50, 2, 20)
	f.observe(event{Kind: runner.Ended, Value: jobs[0], Attempt: 1, Start: at(0), End: at(50), Result: failed})
	f.observe(event{Kind: runner.Ended, Value: jobs[1], Result: runner.Result{Status: runner.Skipped}})
	want(50, 2, 6)
	f.observe(event{Kind: runner.Ended, Value: jobs[2], Attempt: 1, Result: upToDate})
	if durations, known := f.measured.Estimate(jobs); known != 1 || durations[0] != 50*time.Second {
		t.Errorf("measured %d: %v", known, durations)
	}
}

func TestTimeLeftCountsNoMoreSlotsThanThereAre(t *testing.T) {
	jobs := viewOf(job.Job{Cmd: "a", Slots: 2_000_000_000}, job.Job{Cmd: "b"}, job.Job{Cmd: "c"})
	var table timings.Table
	for _, j := range jobs {
		table.Add(j.Job, success(0, 10))
	}
	f := newForecast(&table, jobs)
	if left, _ := f.left(at(0), 2); left != 20*time.Second {
		t.Errorf("at first: %v left, want 20s", left)
	}
	f.observe(display.Event{Kind: runner.Started, Value: jobs[0], Attempt: 1, Start: at(0)})
	if left, _ := f.left(at(4), 2); left != 16*time.Second {
		t.Errorf("while it runs: %v left, want 16s", left)
	}
}
