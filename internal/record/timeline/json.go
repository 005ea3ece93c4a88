package timeline

import (
	"encoding/json"
	"io"
	"time"

	"github.com/taskq/taskq/internal/record/runlog"
	"github.com/taskq/taskq/runner"
)

// In these types, times are seconds from the start of the run, and no list is null.
type (
	jsonReport struct {
		Runs          []jsonRun `json:"runs"`
		MissingShards []string  `json:"missing_shards"`
	}
	jsonRun struct {
		Log string `json:"log"`
		runlog.Setup
		Start        time.Time      `json:"start"`
		Seconds      float64        `json:"seconds"`
		Counts       map[string]int `json:"counts"`
		AverageSlots float64        `json:"average_slots"`
		PeakSlots    int            `json:"peak_slots"`
		PeakCPU      float64        `json:"peak_cpu,omitzero"`
		PeakMemory   int64          `json:"peak_memory,omitzero"`
		CriticalPath []int          `json:"critical_path"`
		CriticalTime jsonSpent      `json:"critical_time"`
		LowerBound   float64        `json:"lower_bound,omitzero"`
		Advice       []string       `json:"advice"`
		Flaky        []flakiness    `json:"flaky"`
		Jobs         []jsonJob      `json:"jobs"`
	}
	jsonSpent struct {
		Running float64 `json:"running"`
		Waiting float64 `json:"waiting"`
		Delayed float64 `json:"delayed"`
	}
	jsonJob struct {
		Job          int           `json:"job"`
		Name         string        `json:"name"`
		Cmd          string        `json:"cmd"`
		Status       runner.Status `json:"status"`
		Reason       string        `json:"reason,omitzero"`
		Needs        []string      `json:"needs"`
		Slots        int           `json:"slots"`
		Service      bool          `json:"service,omitzero"`
		AllowFailure bool          `json:"allow_failure,omitzero"`
		UpToDate     bool          `json:"up_to_date,omitzero"`
		Cached       bool          `json:"cached,omitzero"`
		Flaky        bool          `json:"flaky,omitzero"`
		Excerpt      string        `json:"excerpt,omitzero"`
		Attempts     []jsonAttempt `json:"attempts"`
	}
	jsonAttempt struct {
		Status runner.Status `json:"status"`
		Due    float64       `json:"due"`
		Start  float64       `json:"start"`
		End    float64       `json:"end"`
		CPU    float64       `json:"cpu,omitzero"`
		Memory int64         `json:"memory,omitzero"`
	}
)

// WriteJSON writes all that the other forms show, for programs.
func (r Runs) WriteJSON(w io.Writer) error {
	report := jsonReport{MissingShards: append([]string{}, r.Missing()...)}
	for _, t := range r {
		report.Runs = append(report.Runs, newJSONRun(t))
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}

func newJSONRun(t *Timeline) jsonRun {
	advice, use := t.advise(), t.slotUse(1)
	run := jsonRun{
		Log: t.path, Setup: t.setup, Start: t.start, Seconds: t.length.Seconds(), Counts: map[string]int{},
		AverageSlots: use.average, PeakSlots: use.peak, CriticalPath: []int{}, LowerBound: advice.least.Seconds(),
		Advice: append([]string{}, advice.remedies...), Flaky: append([]flakiness{}, t.flaky...), Jobs: []jsonJob{},
	}
	running, inQueue, inDelay := t.criticalTime()
	run.CriticalTime = jsonSpent{running.Seconds(), inQueue.Seconds(), inDelay.Seconds()}
	run.PeakCPU, _ = t.cpuUse(graphColumns)
	memory, _ := t.memoryUse(1)
	run.PeakMemory = int64(memory)
	for _, j := range t.critical {
		run.CriticalPath = append(run.CriticalPath, j.number)
	}
	for _, j := range t.jobs {
		run.Counts[j.kind()]++
		job := jsonJob{
			Job: j.number, Name: j.name, Cmd: j.cmd, Status: j.status, Reason: j.reason, Slots: j.slots,
			Needs: append([]string{}, j.needs...), Service: j.service, AllowFailure: j.allowFailure,
			UpToDate: j.upToDate, Cached: j.cached, Flaky: j.flaky, Excerpt: t.excerptOf(j), Attempts: []jsonAttempt{},
		}
		for _, a := range j.attempts {
			job.Attempts = append(job.Attempts,
				jsonAttempt{a.status, a.due.Seconds(), a.start.Seconds(), a.end.Seconds(), a.cpu, a.memory})
		}
		run.Jobs = append(run.Jobs, job)
	}
	return run
}
