package run

import (
	"iter"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/hint"
)

// checkedStream is Stream, with an error for a job that the run cannot take.
func (c *Config) checkedStream() iter.Seq2[*job.Job, error] {
	return func(yield func(*job.Job, error) bool) {
		for j, err := range c.Stream {
			if err == nil {
				err = c.refuseIfLocalOnly(&j)
			}
			if !yield(&j, err) {
				return
			}
		}
	}
}

func (c *Config) refuseAnyLocalOnly(jobs []*job.Job) error {
	for _, j := range jobs {
		if err := c.refuseIfLocalOnly(j); err != nil {
			return err
		}
	}
	return nil
}

// refuseIfLocalOnly is the one list of what a remote run cannot do for a job.
func (c *Config) refuseIfLocalOnly(j *job.Job) error {
	if c.Remote == nil {
		return nil
	}
	switch {
	case j.Slots > 1:
		return hint.Errorf("drop slots or --remote", "job %q takes several slots, but a worker gives each job one", j.Title())
	case j.Interactive:
		return hint.Errorf("drop --remote, or use tty: true if it needs no keyboard", "job %q is interactive, which needs a local run", j.Title())
	case j.Service, j.Cleanup != "":
		return hint.Errorf("drop --remote, or start and clean up in a script around the run",
			"job %q uses service or cleanup, which need a local run", j.Title())
	}
	return c.checkTransfer(j)
}
