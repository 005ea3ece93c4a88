package session

import (
	"github.com/taskq/taskq/internal/hint"
	"github.com/taskq/taskq/jobfile"
)

// checkTransfer refuses a job whose inputs or outputs could not travel.
func (c *Config) checkTransfer(job *jobfile.Job) error {
	if !c.Transfer {
		return nil
	}
	if err := ownFiles(job, job.Outputs).Check(); err != nil {
		return hint.Errorf("use relative paths that stay within the directory where taskq runs", "job %q cannot be transferred: %w", job.Title(), err)
	}
	return nil
}

// checkFilesToSend refuses too many or too large inputs before time is spent on their hashes.
func (s *session) checkFilesToSend(job *jobfile.Job) error {
	if !s.config.Transfer {
		return nil
	}
	return s.fleet.filesOf(job, job.Outputs).CheckFiles()
}
