package cli

import (
	"fmt"
	"os"

	"github.com/taskq/taskq/internal/output"
	"github.com/taskq/taskq/internal/report"
	"github.com/taskq/taskq/internal/session"
	"github.com/taskq/taskq/jobfile"
)

// printPlan is --dry-run.
func printPlan(config session.Config) (err error) {
	var resumed *report.Preview
	if config.Resume {
		if resumed, err = report.OpenPreview(config.LogPath); err != nil {
			return err
		}
	}
	show := func(jobs ...*jobfile.Job) error {
		if resumed != nil {
			jobs = resumed.Admit(jobs)
		}
		for _, job := range jobs {
			if _, err := fmt.Fprint(os.Stdout, output.Plan(job)); err != nil {
				return internalError(err)
			}
		}
		return nil
	}
	if config.Stream == nil {
		return show(config.Jobs...)
	}
	for job, err := range config.Stream {
		if err == nil {
			err = show(&job)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
