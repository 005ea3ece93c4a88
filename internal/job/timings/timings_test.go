package timings

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/files/state"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/jobfile"
)

func at(seconds int64) time.Time { return time.Unix(seconds, 0) }

func success(start, end int64) Sample { return Sample{at(start), at(end), true} }

func read(t *testing.T, text string) job.View {
	t.Helper()
	file, err := jobfile.Read("jobs.yaml", strings.NewReader(text), jobfile.Defaults{})
	if err != nil {
		t.Fatal(err)
	}
	return job.NewGraph(file.Jobs).All()
}

func wantSeconds(t *testing.T, table *Table, jobs job.View, want ...time.Duration) {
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
	table.Add(jobs[0].Job, success(0, 10))
	table.Add(jobs[1].Job, success(0, 20))
	table.Add(jobs[3].Job, success(0, 3))
	wantSeconds(t, &table, jobs, 10, 20, 15, 3, 11, 0)
}

func TestLatestSuccessCountsInWhateverOrderItComes(t *testing.T) {
	j := job.Job{Label: "\xff", Cmd: "cat \xff"}
	samples := []Sample{success(0, 9), success(10, 15), {at(20), at(21), false}}
	for range samples {
		var table Table
		for _, sample := range samples {
			table.AddTitled("\ufffd", "cat \ufffd", sample)
		}
		wantSeconds(t, &table, job.NewGraph([]job.Job{j}).All(), 5)
		samples = append(samples[1:], samples[0])
	}
}

func TestMemoryAddsUpRunsAndKeepsJobfilesApart(t *testing.T) {
	jobs, dir := read(t, "[a, b]"), state.In(t.TempDir())
	for i, j := range jobs {
		var measured Table
		measured.Add(j.Job, success(0, int64(3+i)))
		if err := MemoryOf(dir, "one.yaml").Remember(&measured); err != nil {
			t.Fatal(err)
		}
	}
	wantSeconds(t, MemoryOf(dir, "./one.yaml").Recall(), jobs, 3, 4)
	wantSeconds(t, MemoryOf(dir, "other.yaml").Recall(), jobs, 1, 1)
}
