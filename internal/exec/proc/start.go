package proc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// cannotRun is a shell's status for a command that it found but cannot run.
const cannotRun = 126

var errLeaseLapsed = errors.New(leaseLapsed)

// startWhenPossible returns a child that holds a thread token, or else the
// outcome of a command that never started.
func (l *Launcher) startWhenPossible(ctx context.Context, command *Command, streams Streams) (*child, Outcome) {
	for ctx.Err() == nil {
		l.threads <- struct{}{}
		child, err := l.start(ctx, command, streams)
		if err == nil {
			return child, Outcome{}
		}
		<-l.threads
		switch lacking := scarceResource(err); {
		case ctx.Err() != nil:
		case errors.Is(err, errLeaseLapsed):
			return nil, Outcome{Ending: Stopped, Exit: -1, Reason: leaseLapsed}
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
	c := &child{tag: newTag(), lingering: streams.Lingering}
	if streams.Foreground {
		c.foreground, streams.Terminal = openForeground(l.devNull), nil
	} else if command.TTY && streams.Terminal == nil {
		streams.Terminal = new(Terminal)
	}
	files, err := c.connect(streams, l.devNull)
	if err == nil {
		err = l.fork(ctx, c, command, files)
	}
	closeAll(c.itsEnds)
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
