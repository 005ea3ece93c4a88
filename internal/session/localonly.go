package session

import (
	"iter"

	"github.com/taskq/taskq/internal/hint"
	"github.com/taskq/taskq/jobfile"
)

// checkedStream is Stream, with an error for a job that the run cannot take.
func (c *Config) checkedStream() iter.Seq2[*jobfile.Job, error] {
	return func(yield func(*jobfile.Job, error) bool) {
		for job, err := range c.Stream {
			if err == nil {
				err = c.refuseIfLocalOnly(&job)
			}
			if !yield(&job, err) {
				return
			}
		}
	}
}

func (c *Config) refuseAnyLocalOnly(jobs []*jobfile.Job) error {
	for _, job := range jobs {
		if err := c.refuseIfLocalOnly(job); err != nil {
			return err
		}
	}
	return nil
}

// refuseIfLocalOnly is the one list of what a remote run cannot do for a job.
func (c *Config) refuseIfLocalOnly(job *jobfile.Job) error {
	if c.Remote == nil {
		return nil
	}
	switch {
	case job.Slots > 1:
		return hint.Errorf("drop slots or --remote", "job %q takes several slots, but a worker gives each job one", job.Title())
	case job.Interactive:
		return hint.Errorf("drop --remote, or use tty: true if it needs no keyboard", "job %q is interactive, which needs a local run", job.Title())
	case job.Service, job.Cleanup != "":
		return hint.Errorf("drop --remote, or start and clean up in a script around the run",
			"job %q uses service or cleanup, which need a local run", job.Title())
	}
	return c.checkTransfer(job)
}
