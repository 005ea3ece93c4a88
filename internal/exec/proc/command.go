// Package proc starts, watches and stops process trees. It knows nothing of
// scheduling.
package proc

import (
	"context"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/taskq/taskq/internal/job/command"
	"github.com/taskq/taskq/internal/text/shell"
	"github.com/taskq/taskq/runner"
)

// Command is what to run, and which attempt of which job that is.
type Command struct {
	command.Spec

	// The job sees these as TASKQ_JOB_NAME, TASKQ_SLOT and TASKQ_ATTEMPT.
	Name    string
	Slot    int
	Attempt int
	// Inherit, unless nil, replaces the launcher's environment, but for what names a worker and its queue.
	Inherit []string
	// ID, unless it is zero, is the name by which Launcher.Usage finds it.
	ID int
	// Key, if set, is unique on the machine, and lets another process Find the command.
	Key string
}

// Streams says where a command's input comes from and its output goes. An
// *os.File is given to the process itself, with no pipe. The two writers may be
// called at the same time, and their errors are theirs to report. Nothing here but
// Late is used once Run has returned.
type Streams struct {
	// Stdin, if nil, is /dev/null. The command need not read it all, but Run
	// waits for a Read in progress, and an error from one fails the command.
	Stdin  io.Reader
	Stdout io.Writer
	// Stderr, if nil, shares Stdout's pipe, which keeps the order of the two.
	Stderr io.Writer
	// Terminal, if set, gives the command a pty as TTY does, and is our side of it.
	// All output then goes to Stdout, and a nil Stdin is the pty too.
	Terminal *Terminal
	// Foreground lends the command taskq's own terminal, if there is one, in place
	// of any pty. Only one command may have it at a time.
	Foreground bool
	// Extra holds further files, by the numbers from 3 up that the command knows
	// them by. Descriptors that taskq was itself given reach it in any case.
	Extra map[int]*os.File
	// Lasting is for a command that is not expected to end soon. Its output is copied from the start.
	Lasting bool
	// Started, if set, is called once the process exists. It must not block.
	Started func()
	// Lingering, if set, is called when the command has succeeded but a
	// background child still holds its pipes.
	Lingering func()
	// AwaitWriters makes Run wait for such a child, for up to the grace, while the
	// command's process group has members. Otherwise it waits only a moment.
	AwaitWriters bool
	// Late, if set, is called when Run returns while a child still holds the pipes.
	// What that writes until FinishOutput goes to the writers that it returns.
	// Then end is called, and told whether the child still held them.
	Late func() (stdout, stderr io.Writer, end func(cut bool))
	// AwaitRoom, if set, is called when the command cannot start because the
	// system is short of something, which reason names. It returns when to try
	// again, or false to give up.
	AwaitRoom func(ctx context.Context, reason string) bool
}

// Ending is the way in which a command ended.
type Ending int

// The first of exit, timeout and stop that the launcher sees is the ending.
const (
	// Exited covers a command that could not start, with a shell's status.
	Exited Ending = iota
	TimedOut
	// Stopped means that the context ended, or the lease ran out.
	Stopped
)

// Outcome is the result of a command.
type Outcome struct {
	Ending Ending
	// Exit is the status as a shell gives it: 128+n after signal n. It is -1
	// for a command that was stopped before it started.
	Exit int
	// Reason is empty for a success, else such as "exit 3".
	Reason string
	// OutputCut is set if a background child still held the command's output
	// when the launcher stopped reading it.
	OutputCut bool
	// Shortage is set if the command never started for want of something.
	Shortage bool
	// Waited is the time that passed before the process started.
	Waited time.Duration
	// Worker names the worker that ran the command, if it ran on one.
	Worker string
	runner.Usage
}

// Result returns the outcome as that of a runner's attempt.
func (o Outcome) Result() runner.Result {
	result := runner.Result{Status: runner.OK, Exit: o.Exit, Reason: o.Reason, Worker: o.Worker, Waited: o.Waited}
	result.Usage = o.Usage
	switch {
	case o.Ending == TimedOut:
		result.Status = runner.TimedOut
	case o.Ending == Stopped:
		result.Status = runner.Cancelled
	case o.Exit != 0 || o.Reason != "":
		result.Status = runner.Failed
	}
	return result
}

// OutputCutWarning explains Outcome.OutputCut to a user.
const OutputCutWarning = "stopped reading its output, which a background process still holds; " +
	"end the job with `wait`, or redirect that process's output"

// SignalError is the cause of a context's end that picks the signal which stops
// its commands. Any other cause means TERM.
type SignalError struct{ Signal syscall.Signal }

func (e SignalError) Error() string {
	return "taskq received " + unix.SignalName(e.Signal)
}

// longestScript is the most that Linux takes in one argument. Longer text goes
// to the shell even if plain, so that it fails as it would there.
const longestScript = 128<<10 - 1

// program is what one exec takes.
type program struct {
	path string
	argv []string
}

// programs returns the ways to execute the command, in the order to try them.
// The last is sh, which knows what to do or to say whatever keeps a program from
// starting: a script with no #!, a later match in PATH, the statuses 126 and 127.
func (c *Command) programs(env environment) []program {
	direct, throughShell := c.arguments(env)
	sh := program{shell.System, throughShell}
	if path, found := env.lookPath(direct, c.Dir); found {
		return []program{{path, direct}, sh}
	}
	return []program{sh}
}

// arguments returns those that run the command without /bin/sh in between, or
// nil, and those that make /bin/sh run it.
func (c *Command) arguments(env environment) (direct, throughShell []string) {
	direct = c.explicit()
	if direct != nil {
		return direct, viaShell(direct)
	}
	if !env.hasFunctions && len(c.Cmd) <= longestScript {
		direct = shell.PlainWords(c.Cmd)
	}
	return direct, shell.WithScript([]string{shell.System}, c.Cmd, c.Args...)
}

// viaShell returns the arguments that make /bin/sh execute argv.
func viaShell(argv []string) []string {
	return append([]string{shell.System, "-c", `exec "$@"`, "taskq"}, argv...)
}

// explicit returns the arguments of a command that names its program, shell or
// interpreter, and nil for any other.
func (c *Command) explicit() []string {
	switch {
	case c.Argv == nil && c.Shell != "":
		return shell.WithScript(strings.Fields(c.Shell), c.Cmd, c.Args...)
	case c.Argv == nil:
		return shell.Interpreted(c.Cmd, c.Args...)
	}
	argv := make([]string, len(c.Argv))
	for i, arg := range c.Argv {
		argv[i] = command.WithSlot(arg, c.Slot)
	}
	return argv
}
