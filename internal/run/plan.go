package run

import (
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/record"
	"github.com/taskq/taskq/internal/run/uptodate"
)

// Plan writes what Run would start, and starts nothing.
func Plan(config Config, w io.Writer) Result {
	if err := config.refuseAnyLocalOnly(config.Jobs); err != nil {
		return Result{Input: err}
	}
	_, checker := config.remembered()
	if !config.Resume {
		return plan(config, w, checker, func(jobs []*job.Job) []*job.Job { return jobs })
	}
	resumed, err := record.OpenPreview(config.LogPath)
	if err != nil {
		return Result{Input: err}
	}
	resumed.Distrust(isOutOfDate(checker))
	result := plan(config, w, checker, resumed.Admit)
	if result != (Result{}) {
		return result
	}
	rest := resumed.EndInput()
	for _, warning := range rest.Warnings {
		fmt.Fprint(os.Stderr, display.PlanWarning(warning))
	}
	for _, j := range slices.Backward(rest.Uncleaned) {
		if _, err := fmt.Fprint(w, display.Plan(j.CleanupJob(), "")); err != nil {
			return Result{Internal: err}
		}
	}
	return Result{}
}

// plan writes the jobs that admit lets through.
func plan(config Config, w io.Writer, checker *uptodate.Checker, admit func([]*job.Job) []*job.Job) Result {
	forecast := checker.Forecast(config.Force)
	show := func(jobs ...*job.Job) error {
		checker.Enrol(jobs...)
		jobs = admit(jobs)
		for i, prediction := range forecast.Predict(jobs) {
			if err := writePlan(w, jobs[i], prediction); err != nil {
				return err
			}
		}
		return nil
	}
	if config.Stream == nil {
		return Result{Internal: show(config.Jobs...)}
	}
	for j, err := range config.checkedStream() {
		if err != nil {
			return Result{Input: err}
		}
		if err := show(j); err != nil {
			return Result{Internal: err}
		}
	}
	return Result{}
}

func writePlan(w io.Writer, j *job.Job, prediction uptodate.Prediction) error {
	for _, pattern := range prediction.Unmatched {
		fmt.Fprint(os.Stderr, display.PlanWarning(unmatchedInput(j.Title(), pattern)))
	}
	text := display.Plan(j, prediction.Reason)
	if prediction.UpToDate {
		text = display.PlanUpToDate(j)
	}
	_, err := fmt.Fprint(w, text)
	return err
}
