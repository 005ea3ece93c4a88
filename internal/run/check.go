package run

import (
	"cmp"
	"os"
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/schedule"
	"github.com/taskq/taskq/internal/text/hint"
)

// jobCheck refuses a job that the run cannot take.
type jobCheck func(*job.Job) error

// newCheck must come before the log is opened.
func (c *Config) newCheck(backend Backend) jobCheck {
	log, err := os.Stat(c.LogPath)
	resumes := c.Resume && err == nil && log.Size() > 0
	if reloads := c.watcher != nil && c.watcher.sources != nil; resumes || reloads {
		return backend.Check
	}
	began := time.Now()
	return func(j *job.Job) error { return cmp.Or(backend.Check(j), refuseIfPast(j, began)) }
}

// refuseIfPast allows a minute for the time that it takes to type a command and start it.
func refuseIfPast(j *job.Job, now time.Time) error {
	if j.At == "" || j.Repeats() {
		return nil
	}
	rule, err := scheduleOf(j)
	if err != nil || rule.First(now).After(now.Add(-time.Minute)) {
		return err
	}
	return hint.Errorf("give a time that is still to come, or none to run the job now",
		"job %q cannot start at %s, which is in the past", j.Title(), j.At)
}

func scheduleOf(j *job.Job) (*schedule.Schedule, error) {
	return schedule.New(schedule.Spec{At: j.At, Delay: j.Delay, Every: j.Every, Cron: j.Cron, TZ: j.TZ})
}

func checkAll(check jobCheck, jobs job.View) error {
	for _, j := range jobs {
		if err := check(j.Job); err != nil {
			return err
		}
	}
	return checkOwners(jobs)
}
