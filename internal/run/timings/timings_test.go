package timings

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/files/state"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/jobfile"
	"github.com/taskq/taskq/runner"
)

func at(seconds int64) time.Time { return time.Unix(seconds, 0) }

func success(start, end int64) Sample { return Sample{at(start), at(end), true} }

func read(t *testing.T, text string) (jobs []*job.Job) {
	t.Helper()
	file, err := jobfile.Read("jobs.yaml", strings.NewReader(text), jobfile.Defaults{})
	if err != nil {
		t.Fatal(err)
	}
	for i := range file.Jobs {
		jobs = append(jobs, &file.Jobs[i])
	}
	return jobs
}

func wantSeconds(t *testing.T, table *Table, jobs []*job.Job, want ...time.Duration) {
	t.Helper()
	got, _ := table.Estimate(jobs)
	if !slices.EqualFunc(got, want, func(got, want time.Duration) bool { return got == want*time.Second }) {
		t.Errorf("got %v, want %d seconds", got, want)
	}
}

func TestNewJobIsTakenForTheMeanOfItsKind(t *testing.T) {
	jobs := read(t, "jobs: {test: {cmd: t, matrix: {n: [1, 2, 3]}}, lint: l, new: n, all: {needs: lint}}")
	wantSeconds(t, nil, jobs, 1, 1, 1, 1, 1, 0)
	var table Table
	table.Add(jobs[0], success(0, 10))
	table.Add(jobs[1], success(0, 20))
	table.Add(jobs[3], success(0, 3))
	wantSeconds(t, &table, jobs, 10, 20, 15, 3, 11, 0)
}

func TestLatestSuccessCountsInWhateverOrderItComes(t *testing.T) {
	j := &job.Job{Label: "\xff", Cmd: "cat \xff"}
	samples := []Sample{success(0, 9), success(10, 15), {at(20), at(21), false}}
	for range samples {
		var table Table
		for _, sample := range samples {
			table.AddTitled("\ufffd", "cat \ufffd", sample)
		}
		wantSeconds(t, &table, []*job.Job{j}, 5)
		samples = append(samples[1:], samples[0])
	}
}

func TestMemoryAddsUpRunsAndKeepsJobfilesApart(t *testing.T) {
	jobs, dir := read(t, "[a, b]"), state.In(t.TempDir())
	for i, j := range jobs {
		var measured Table
		measured.Add(j, success(0, int64(3+i)))
		if err := MemoryOf(dir, "one.yaml").Remember(&measured); err != nil {
			t.Fatal(err)
		}
	}
	wantSeconds(t, MemoryOf(dir, "./one.yaml").Recall(), jobs, 3, 4)
	wantSeconds(t, MemoryOf(dir, "other.yaml").Recall(), jobs, 1, 1)
}

func TestTimeLeftIsTheLongerOfPathAndWork(t *testing.T) {
	jobs := read(t, "jobs: {build: b, test: {cmd: t, needs: build}, lint: l}")
	if _, known := new(Table).Forecast(jobs).Left(at(0), 1); known {
		t.Error("guesses alone tell the time left")
	}
	var table Table
	for i, seconds := range []int64{10, 20, 6} {
		table.Add(jobs[i], success(0, seconds))
	}
	f := table.Forecast(jobs)
	want := func(now int64, slots int, seconds time.Duration) {
		t.Helper()
		if left, known := f.Left(at(now), slots); !known || left != seconds*time.Second {
			t.Errorf("at %d with %d slots: %v left, want %d seconds", now, slots, left, seconds)
		}
	}
	type event = runner.Event[*job.Job]
	want(0, 1, 36)
	want(0, 0, 30)
	f.Observe(event{Kind: runner.Started, Value: jobs[0], Attempt: 1, Start: at(0)})
	want(4, 1, 32)
	want(4, 2, 26)
	want(50, 2, 20)
	f.Observe(event{Kind: runner.Ended, Value: jobs[0], Attempt: 1, Start: at(0), End: at(50), Result: runner.Result{Status: runner.Failed}})
	f.Observe(event{Kind: runner.Ended, Value: jobs[1], Result: runner.Result{Status: runner.Skipped}})
	want(50, 2, 6)
	f.Observe(event{Kind: runner.Ended, Value: jobs[2], Attempt: 1, Result: runner.Result{Status: runner.OK, UpToDate: true}})
	if durations, known := f.Measured().Estimate(jobs); known != 1 || durations[0] != 50*time.Second {
		t.Errorf("measured %d: %v", known, durations)
	}
}

func TestTimeLeftCountsNoMoreSlotsThanThereAre(t *testing.T) {
	jobs := read(t, "jobs: {alone: {cmd: a, slots: 2000000000}, b: b, c: c}")
	var table Table
	for _, j := range jobs {
		table.Add(j, success(0, 10))
	}
	f := table.Forecast(jobs)
	if left, _ := f.Left(at(0), 2); left != 20*time.Second {
		t.Errorf("at first: %v left, want 20s", left)
	}
	f.Observe(runner.Event[*job.Job]{Kind: runner.Started, Value: jobs[0], Attempt: 1, Start: at(0)})
	if left, _ := f.Left(at(4), 2); left != 16*time.Second {
		t.Errorf("while it runs: %v left, want 16s", left)
	}
}
