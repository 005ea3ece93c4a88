package jobfile

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/hint"
)

const standardBackoff = time.Second

// Defaults are the values for jobs that do not set their own. They beat a
// jobfile's defaults. A nil or empty field sets nothing.
type Defaults struct {
	Timeout, Backoff *time.Duration
	Retries          *int
	TTY              *bool
	Shell            string
	// Grace only replaces the one in a jobfile's defaults: whoever runs a job
	// that has none decides.
	Grace *time.Duration
	// Env holds NAME=value pairs, which also beat a job's own.
	Env []string
	// FileEnv holds pairs from env files, which any env beats. A Resolver applies them.
	FileEnv []string
	// Resources may be used by any job. One that is only a command, with no
	// keys, uses one unit of each.
	Resources job.Resources
	// AnyResource lets a job use those that are not declared, since a worker will have them.
	AnyResource bool
	// ReadSheet reads the table of a matrix, which must have the column. Without it, tables are refused.
	ReadSheet func(path, column string) (*Sheet, error)
}

// Command returns the job that runs cmd.
func Command(cmd string, d Defaults) (job.Job, error) {
	switch {
	case strings.TrimSpace(cmd) == "":
		return job.Job{}, hint.Errorf("check that the variable it came from is set", "the command is empty")
	case strings.Contains(cmd, "\x00"):
		return job.Job{}, hint.Errorf("no program can be given one; remove it", "the command holds a NUL byte")
	}
	j := d.bareJob()
	j.Cmd = cmd
	return j, nil
}

// job returns what a job starts as where there is no jobfile.
func (d Defaults) job() job.Job { return d.over(job.Job{Backoff: standardBackoff}) }

// bareJob is job for one that is only a command, with no keys.
func (d Defaults) bareJob() job.Job {
	j := d.job()
	j.Uses = d.Resources.OneOfEach()
	return j
}

// over returns base with the values of d in place of its own.
func (d Defaults) over(base job.Job) job.Job {
	base.Timeout = *cmp.Or(d.Timeout, &base.Timeout)
	base.Backoff = *cmp.Or(d.Backoff, &base.Backoff)
	base.Retries = *cmp.Or(d.Retries, &base.Retries)
	base.TTY = *cmp.Or(d.TTY, &base.TTY)
	if base.Grace != nil {
		base.Grace = cmp.Or(d.Grace, base.Grace)
	}
	base.Shell = cmp.Or(d.Shell, base.Shell)
	base.Env = overlay(base.Env, d.Env)
	if len(d.FileEnv) > 0 {
		base.UnreadEnvFiles = append(slices.Clip(base.UnreadEnvFiles), job.EnvFile{Pairs: d.FileEnv})
	}
	return base
}
