package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/record/runlog"
	"github.com/taskq/taskq/runner"
)

// flakiness is how often a job passed only on a retry, of all the times that a log has it pass or fail.
type flakiness struct {
	Name  string `json:"name"`
	Flaky int    `json:"flaky"`
	Of    int    `json:"of"`
}

func isFlaky(rec *runlog.Record) bool {
	return rec.Status == runner.OK && rec.Attempt > 1 && !rec.Service && !rec.UpToDate
}

// flakyCounter counts by the name of a job.
type flakyCounter map[string]flakiness

func (c flakyCounter) add(rec *runlog.Record) {
	if rec.Retrying || rec.UpToDate || rec.Status != runner.OK && !rec.Status.IsFailure() {
		return
	}
	f := c[rec.Name]
	f.Name, f.Of = rec.Name, f.Of+1
	if isFlaky(rec) {
		f.Flaky++
	}
	c[rec.Name] = f
}

// worstFirst leaves out the jobs that were never flaky.
func (c flakyCounter) worstFirst() (jobs []flakiness) {
	for _, f := range c {
		if f.Flaky > 0 {
			jobs = append(jobs, f)
		}
	}
	slices.SortFunc(jobs, func(a, b flakiness) int { return cmp.Or(b.Flaky-a.Flaky, cmp.Compare(a.Name, b.Name)) })
	return jobs
}

// describeFlaky is such as "test (2 of 5), lint (1 of 5)".
func describeFlaky(jobs []flakiness) string {
	const most = 10
	var parts []string
	for _, f := range jobs[:min(len(jobs), most)] {
		parts = append(parts, fmt.Sprintf("%s (%d of %d)", cut(oneLine(f.Name), 60), f.Flaky, f.Of))
	}
	if len(jobs) > most {
		parts = append(parts, fmt.Sprintf("%d more", len(jobs)-most))
	}
	return strings.Join(parts, ", ")
}
