package run

import (
	"context"
	"iter"
	"syscall"
	"time"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/exec/jobserver"
	"github.com/taskq/taskq/internal/exec/machine"
	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/shard"
	"github.com/taskq/taskq/internal/run/timings"
	"github.com/taskq/taskq/internal/text/hint"
)

// Config is a run: its jobs, its rules and where it reports.
type Config struct {
	// Jobs are known at the start. Stream, if set, is read as the run goes.
	Jobs   []*job.Job
	Stream iter.Seq2[job.Job, error]
	// Preview, if set, yields the jobs of Stream without consuming them.
	Preview iter.Seq2[job.Job, error]
	// FromProcfile keeps hints from naming a key, for which a Procfile has no place.
	FromProcfile bool
	// Warnings, if set, are those of Stream. Run shows them among its own output.
	Warnings *hint.Warnings

	// Limit, LimitIsDefault, Spacing, FailFast and MaxFailures are as in runner.Options.
	Limit          int
	LimitIsDefault bool
	Spacing        time.Duration
	FailFast       bool
	MaxFailures    int
	Grace          time.Duration

	// KeepOpen makes the run last until it is stopped, so that its jobs can be restarted.
	KeepOpen bool
	// Sources are the files that define Jobs: the jobfile and env files.
	Sources []string
	// watching is set by Watch.
	watching *watching
	// With Order longest or with Timings, Stream must already be in memory.
	Order job.Order
	// Timings, if set, take the place of the durations that taskq remembers.
	Timings *timings.Table
	// Shard, if set, says which part of a split the jobs are.
	Shard *shard.ID

	// Force runs the jobs that are up to date too.
	Force bool

	Resources  job.Resources
	Thresholds machine.Thresholds
	// Jobserver, if set, shares Limit with the programs that jobs start.
	Jobserver jobserver.Style

	// Output needs only the user's choices: Run fills in the rest.
	Output    display.Options
	LogPath   string
	Resume    bool
	JUnitPath string
	// OutputDir, if set, gets a copy of each job's output.
	OutputDir string

	// Remote, if set, has workers run the jobs. With Transfer, their files travel too.
	Remote   *Remote
	Transfer bool
}

// Launcher runs commands as proc.Launcher does, here or elsewhere.
type Launcher interface {
	// Run runs a command of the job.
	Run(ctx context.Context, j *job.Job, command proc.Command, streams proc.Streams) proc.Outcome
	// Check runs its if command, which makes no outputs.
	Check(ctx context.Context, j *job.Job, command proc.Command, streams proc.Streams) proc.Outcome
	Kill()
	Close()
}

// local runs commands on this machine, where nothing else of their jobs matters.
type local struct{ *proc.Launcher }

func (l local) Run(ctx context.Context, _ *job.Job, command proc.Command, streams proc.Streams) proc.Outcome {
	return l.Launcher.Run(ctx, command, streams)
}

func (l local) Check(ctx context.Context, j *job.Job, command proc.Command, streams proc.Streams) proc.Outcome {
	return l.Run(ctx, j, command, streams)
}

// Result is all that went wrong in a run, the weightiest first.
type Result struct {
	// Signal ended the run. A closed stdout counts as SIGPIPE.
	Signal syscall.Signal
	// Internal is a failure of taskq itself.
	Internal error
	// Input is what was wrong with the jobs or the options.
	Input      error
	JobsFailed bool
}
