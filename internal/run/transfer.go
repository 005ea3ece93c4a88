package run

import (
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/hint"
)

// checkTransfer refuses a job whose inputs or outputs could not travel.
func (c *Config) checkTransfer(j *job.Job) error {
	if !c.Transfer {
		return nil
	}
	if err := ownFiles(j, j.Outputs).Check(); err != nil {
		return hint.Errorf("use relative paths that stay within the directory where taskq runs", "job %q cannot be transferred: %w", j.Title(), err)
	}
	return nil
}

// checkFilesToSend refuses too many or too large inputs before time is spent on their hashes.
func (s *session) checkFilesToSend(j *job.Job) error {
	if !s.config.Transfer {
		return nil
	}
	return s.fleet.filesOf(j, j.Outputs).CheckFiles()
}
