package session

import (
	"time"

	"github.com/taskq/taskq/internal/schedule"
	"github.com/taskq/taskq/jobfile"
	"github.com/taskq/taskq/runner"
)

func taskOf(job *jobfile.Job) (runner.Task[*jobfile.Job], error) {
	task := runner.Task[*jobfile.Job]{
		Value: job, Name: job.Name, Needs: job.Needs, Delay: job.Delay, Times: job.Times,
		Retries: job.Retries, Backoff: job.Backoff, AllowFailure: job.AllowFailure, Service: job.Service,
		Priority: job.Priority, Slots: job.Slots,
	}
	for _, use := range job.Uses {
		task.Uses = append(task.Uses, runner.Use(use))
	}
	if job.Interactive {
		task.Uses = append(task.Uses, runner.Use{Resource: terminalResource, Units: 1})
	}
	if !scheduled(job) {
		return task, nil
	}
	rule, err := schedule.New(schedule.Spec{At: job.At, Delay: job.Delay, Every: job.Every, Cron: job.Cron, TZ: job.TZ})
	if err != nil {
		return task, err
	}
	first := rule.First(time.Now())
	task.At, task.Delay = first, 0
	if rule.Repeats() {
		task.Repeat = func(after time.Time) time.Time { return rule.Next(first, after) }
	}
	return task, nil
}

func scheduled(job *jobfile.Job) bool { return job.At != "" || job.Repeats() }
