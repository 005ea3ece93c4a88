package proc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// cannotRun is a shell's status for a command that it found but cannot run.
const cannotRun = 126

var errLeaseLapsed = errors.New("the worker's lease ran out")

// startWhenPossible returns a child that holds one of l.threads, or else the
// outcome of a command that never started.
func (l *Launcher) startWhenPossible(ctx context.Context, command *Command, streams Streams) (*child, Outcome) {
	for l.threads.Acquire(ctx, 1) == nil {
		child, err := l.start(ctx, command, streams)
		if err == nil {
			return child, Outcome{}
		}
		l.threads.Release(1)
		switch lacking := scarceResource(err); {
		case ctx.Err() != nil:
		case errors.Is(err, errLeaseLapsed):
			return nil, Outcome{Ending: Stopped, Exit: -1, Reason: err.Error()}
		case lacking == "":
			return nil, Outcome{Exit: cannotRun, Reason: explain(err, command)}
		default:
			again := streams.AwaitRoom != nil && streams.AwaitRoom(ctx, lacking)
			if !again && ctx.Err() == nil {
				return nil, Outcome{Exit: cannotRun, Reason: "cannot start: " + lacking, Shortage: true}
			}
		}
	}
	return nil, Outcome{Ending: Stopped, Exit: -1, Reason: context.Cause(ctx).Error()}
}

func (l *Launcher) start(ctx context.Context, command *Command, streams Streams) (*child, error) {
	c := &child{tag: tagFor(command.Key)}
	if streams.Foreground {
		c.foreground, streams.Terminal = openForeground(l.devNull), nil
	} else if command.TTY && streams.Terminal == nil {
		streams.Terminal = new(Terminal)
	}
	files, err := c.connect(streams, l.devNull)
	if err == nil {
		err = l.fork(ctx, c, command, files)
	}
	closeAll(c.childEnds)
	if err != nil {
		c.closeOurEnds()
		c.foreground.close(false)
		return nil, err
	}
	return c, nil
}

// fork starts the command in a process group of its own. On Linux, the child is
// also killed when the starting thread ends. While taskq lives, a thread does
// so only if a goroutine exits while locked to it.
func (l *Launcher) fork(ctx context.Context, c *child, command *Command, files []uintptr) (err error) {
	env := l.env.of(command, c)
	attr := &syscall.ProcAttr{Dir: command.Dir, Env: env.pairs, Files: files}

	l.starting.RLock()
	defer l.starting.RUnlock()
	c.started = time.Now()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if l.lease.lapsedSince(c.started) {
		return errLeaseLapsed
	}
	c.row = l.groups.reserve()
	c.pid, err = l.spawnFor(c, command.programs(env), attr)
	if err != nil {
		l.groups.remove(c.row)
		return err
	}
	l.groups.fill(c.row, c.tree(), spawnListsChild && !c.hasTerminal())
	return nil
}

// spawnFor starts the child in the way that its terminal, if it has one, needs.
func (l *Launcher) spawnFor(c *child, choices []program, attr *syscall.ProcAttr) (pid int, err error) {
	switch {
	case c.foreground != nil:
		return c.foreground.spawn(choices, attr)
	case c.pty != nil:
		leader, err := underLeader(choices[0])
		if err != nil {
			return 0, err
		}
		attr.Sys = &syscall.SysProcAttr{Setsid: true}
		dieWithParent(attr.Sys)
		return forkExec([]program{leader}, attr)
	}
	return l.spawn(choices, attr, c.row, c.tag)
}

// forkExec starts the first of choices that can be executed, in Go's own way.
func forkExec(choices []program, attr *syscall.ProcAttr) (pid int, err error) {
	keepInherited(attr.Files)
	for _, choice := range choices {
		pid, err = syscall.ForkExec(choice.path, choice.argv, attr)
		if err == nil || scarceResource(err) != "" {
			break
		}
	}
	return pid, err
}

// keepInherited lists the descriptors that taskq was given, since ForkExec closes
// every number in files that has none.
func keepInherited(files []uintptr) {
	for number, from := range files {
		if from != inherited {
			continue
		}
		if flags, err := unix.FcntlInt(uintptr(number), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			files[number] = uintptr(number)
		}
	}
}

// scarceResource names what err says has run short, or returns "".
func scarceResource(err error) string {
	switch {
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE):
		return fewDescriptors
	case errors.Is(err, syscall.EAGAIN):
		return fewProcesses
	case errors.Is(err, syscall.ENOSPC):
		return "not enough ptys (see sysctl kernel.pty.max)"
	case errors.Is(err, syscall.ENOMEM):
		return "not enough memory"
	}
	return ""
}

// explain says why a command could not start. The system's error is the same
// for a missing directory as for a missing program.
func explain(err error, command *Command) string {
	if errors.Is(err, syscall.E2BIG) {
		return fmt.Sprintf("too long for the system, whose limit is %s; put the text in a file", argumentLimit)
	}
	if command.Dir != "" {
		var pathErr *fs.PathError
		if _, statErr := os.Stat(command.Dir + "/."); errors.As(statErr, &pathErr) {
			return fmt.Sprintf("cannot enter the directory %q: %v", command.Dir, pathErr.Err)
		}
	}
	return "cannot start: " + err.Error()
}
