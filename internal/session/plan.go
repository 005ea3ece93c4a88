package session

import (
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/taskq/taskq/internal/output"
	"github.com/taskq/taskq/internal/report"
	"github.com/taskq/taskq/internal/uptodate"
	"github.com/taskq/taskq/jobfile"
)

// Plan writes what Run would start, and starts nothing.
func Plan(config Config, w io.Writer) Result {
	if err := config.refuseAnyLocalOnly(config.Jobs); err != nil {
		return Result{Input: err}
	}
	_, checker := config.remembered()
	if !config.Resume {
		return plan(config, w, checker, func(jobs []*jobfile.Job) []*jobfile.Job { return jobs })
	}
	resumed, err := report.OpenPreview(config.LogPath)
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
		fmt.Fprint(os.Stderr, output.PlanWarning(warning))
	}
	for _, job := range slices.Backward(rest.Uncleaned) {
		if _, err := fmt.Fprint(w, output.Plan(job.CleanupJob(), "")); err != nil {
			return Result{Internal: err}
		}
	}
	return Result{}
}

// plan writes the jobs that admit lets through.
func plan(config Config, w io.Writer, checker *uptodate.Checker, admit func([]*jobfile.Job) []*jobfile.Job) Result {
	forecast := checker.Forecast(config.Force)
	show := func(jobs ...*jobfile.Job) error {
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
	for job, err := range config.checkedStream() {
		if err != nil {
			return Result{Input: err}
		}
		if err := show(job); err != nil {
			return Result{Internal: err}
		}
	}
	return Result{}
}

func writePlan(w io.Writer, job *jobfile.Job, prediction uptodate.Prediction) error {
	for _, pattern := range prediction.Unmatched {
		fmt.Fprint(os.Stderr, output.PlanWarning(unmatchedInput(job.Title(), pattern)))
	}
	text := output.Plan(job, prediction.Reason)
	if prediction.UpToDate {
		text = output.PlanUpToDate(job)
	}
	_, err := fmt.Fprint(w, text)
	return err
}
