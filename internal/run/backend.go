package run

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/taskq/taskq/internal/exec/machine"
	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/phrase"
	"github.com/taskq/taskq/runner"
)

// A Backend runs the commands of jobs: on this machine, or on workers.
type Backend interface {
	// Check refuses a job that it could not run. It works before Open.
	Check(*job.Job) error
	// Configure adds its own limits to the runner's.
	Configure(*runner.Options[job.Entry])
	Open() error
	// Admit may add to the tasks of jobs that are about to be scheduled.
	Admit([]runner.Task[job.Entry]) error
	Run(context.Context, Call) proc.Outcome
	// Suspend stops the commands that it can while pause runs.
	Suspend(pause func())
	// Kill ends all commands at once.
	Kill()
	Close()
}

// Call is one command of a job.
type Call struct {
	Node    *job.Node
	Command proc.Command
	Streams proc.Streams
	// Priority is the job's own, or the higher one of a job that needs it.
	Priority int
	// Found holds the paths, from the current directory, that the job's depfile last named, if they are to travel.
	Found []string
	// IsCheck is set for an if or ready command, which makes none of the job's outputs.
	IsCheck bool
}

// check returns the call of a command that asks about the job, with its stdout in said.
func (c Call) check(text string, said io.Writer, awaitRoom runner.AwaitRoom) Call {
	c.Command.Spec, c.IsCheck = c.Command.Check(text), true
	c.Streams = proc.Streams{Stdout: said, AwaitRoom: awaitRoom}
	return c
}

func (r *run) newBackend() Backend {
	switch {
	case r.testBackend != nil:
		return r.testBackend
	case r.isLocal():
		return &local{run: r}
	}
	return &fleet{run: r, pools: map[string]PoolLauncher{}, slots: map[string]int{}}
}

// local is the Backend of this machine.
type local struct {
	run *run
	*proc.Launcher
}

func (*local) Check(*job.Job) error                 { return nil }
func (*local) Admit([]runner.Task[job.Entry]) error { return nil }

func (l *local) Configure(rules *runner.Options[job.Entry]) {
	rules.Measure, rules.MemoryLimit = proc.Capacity, machine.MemoryLimit(l.run.MemoryLimit)
	rules.OnMemoryWait = func(limit int64) {
		if !l.run.Output.Quiet {
			l.run.output.Note("jobs are waiting for memory, of which they may reserve " + phrase.Size(limit))
		}
	}
	rules.OnShortage = func(most int, reason string) {
		l.run.output.WarnOnce("shortage", fmt.Sprintf("%s: running at most %d jobs at a time", reason, most))
	}
}

func (l *local) Open() (err error) {
	if len(l.run.Input.Selected) != 1 {
		proc.MakeRoomFor(l.run.Limit)
	}
	h := l.run.handover
	if h != nil && h.launcher != nil {
		l.Launcher = h.launcher
		return nil
	}
	l.Launcher, err = proc.NewLauncher(proc.Options{Grace: l.run.Grace, Env: os.Environ()})
	if h != nil {
		h.launcher = l.Launcher
	}
	return err
}

func (l *local) Run(ctx context.Context, call Call) proc.Outcome {
	if n := call.Node; !call.IsCheck {
		call.Command.ID = cmp.Or(call.Command.ID, commandID(n))
		// Dependants do not wait for what a job has left in the background, which may be their server.
		mayBeNeeded := len(n.Dependants) > 0 || n.Name != "" && l.run.isStream()
		call.Streams.AwaitWriters = !mayBeNeeded && !n.Service
		call.Streams.Lasting = n.Service
		call.Streams.Late = func() (io.Writer, io.Writer, func(bool)) { return l.lateWriters(n.Job) }
	}
	outcome := l.Launcher.Run(ctx, call.Command, call.Streams)
	if !call.IsCheck && len(call.Node.Needs) > 0 && outcome.Result().Status.IsFailure() {
		l.AwaitLastingOutput() // The logs of its services are shown with the failure.
	}
	return outcome
}

func (l *local) lateWriters(j *job.Job) (stdout, stderr io.Writer, end func(cut bool)) {
	stdout, stderr, finish := l.run.output.LateWriters(j)
	return stdout, stderr, func(cut bool) {
		finish()
		if cut {
			l.run.warnOfCutOutput(j)
		}
	}
}

func (l *local) Close() {
	if l.run.handover == nil { // Otherwise the launcher is that one's to close.
		l.FinishOutput(l.run.running)
		l.Launcher.Close()
	}
}
