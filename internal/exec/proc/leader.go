package proc

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/taskq/taskq/internal/exec/signals"
	"github.com/taskq/taskq/internal/text/shell"
)

// leaderName is the part that taskq plays at the head of a pty's session. When a
// session's leader exits, the kernel sends HUP to the foreground group. With the
// command as the leader, a TERM that ends its shell would so cost the shell's
// children their grace.
const leaderName = "taskq-tty"

// underLeader returns the program that runs p in a session of its own.
func underLeader(p program) (program, error) {
	self, err := ownPath()
	return program{self, append([]string{leaderName, p.path}, p.argv...)}, err
}

// leadSession is the leader's main function. Its stdout is the pty. It runs the
// program in its own group, and ends as the program does.
func leadSession(p program) (status int) {
	const terminal = 1
	// The group's signals are for the program. These are all that would end the leader.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGABRT)
	early := signals.Catch()
	attr := &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}}
	pid, err := 0, unix.IoctlSetInt(terminal, unix.TIOCSCTTY, 0)
	if len(early) > 0 {
		return signals.DieBy((<-early).(syscall.Signal))
	}
	if err == nil {
		pid, err = forkExec([]program{p, {shell.System, viaShell(p.argv)}}, attr)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "taskq: cannot start on a terminal:", err)
		return cannotRun
	}
	ended := awaitChild(pid)

	// A group that is gone at once takes the foreground, and with it the HUP.
	attr.Sys = &syscall.SysProcAttr{Foreground: true, Ctty: terminal}
	if decoy, err := syscall.ForkExec(shell.System, []string{"sh", "-c", ":"}, attr); err == nil {
		awaitChild(decoy)
	}
	if ended.Signaled() {
		return signals.DieBy(ended.Signal())
	}
	return ended.ExitStatus()
}
