package run

import (
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/schedule"
	"github.com/taskq/taskq/runner"
)

func taskOf(j *job.Job) (runner.Task[*job.Job], error) {
	task := runner.Task[*job.Job]{
		Value: j, Name: j.Name, Needs: j.Needs, Delay: j.Delay, Times: j.Times,
		Retries: j.Retries, Backoff: j.Backoff, AllowFailure: j.AllowFailure, Service: j.Service,
		Priority: j.Priority, Slots: j.Slots,
	}
	for _, use := range j.Uses {
		task.Uses = append(task.Uses, runner.Use(use))
	}
	if j.Interactive {
		task.Uses = append(task.Uses, runner.Use{Resource: terminalResource, Units: 1})
	}
	if !scheduled(j) {
		return task, nil
	}
	rule, err := schedule.New(schedule.Spec{At: j.At, Delay: j.Delay, Every: j.Every, Cron: j.Cron, TZ: j.TZ})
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

func scheduled(j *job.Job) bool { return j.At != "" || j.Repeats() }
