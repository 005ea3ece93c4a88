package proc

import (
	"context"
	"encoding/binary"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// foreground is the loan of taskq's own terminal to a command. It does for that
// command what a shell does for its jobs. A nil one does nothing.
type foreground struct {
	terminal, devNull *os.File

	mu     sync.Mutex
	group  int
	keeper *helper // nil while the command does not have the terminal
	// itsSettings are the command's, while it is suspended.
	itsSettings *unix.Termios
	closed      bool
}

// openForeground returns nil if taskq has no terminal.
func openForeground(devNull *os.File) *foreground {
	terminal, err := openBlocking("/dev/tty")
	if err != nil {
		return nil
	}
	return &foreground{terminal: terminal, devNull: devNull}
}

func (f *foreground) fd() int { return int(f.terminal.Fd()) }

// prepare starts a keeper, unless the terminal is not ours to lend because taskq
// is in the background.
func (f *foreground) prepare() error {
	holder, ours := foregroundGroup(f.fd()), syscall.Getpgrp()
	settings, err := unix.IoctlGetTermios(f.fd(), getTermios)
	if err != nil || holder != ours {
		return nil //nolint:nilerr // A terminal that has hung up is not ours either.
	}
	self, err := ownPath()
	if err != nil {
		return err
	}
	f.keeper, err = startHelper(self, []string{keeperName}, f.terminal, f.devNull)
	if err != nil {
		return err
	}
	return binary.Write(f.keeper.stdin, binary.NativeEndian, loan{*settings, int32(ours)})
}

// spawn starts a command that has the terminal from its first instruction.
func (f *foreground) spawn(choices []program, attr *syscall.ProcAttr) (pid int, err error) {
	if err := f.prepare(); err != nil {
		return 0, err
	}
	attr.Sys = &syscall.SysProcAttr{Setpgid: true, Foreground: f.keeper != nil, Ctty: f.fd()}
	dieWithParent(attr.Sys)
	f.group, err = forkExec(choices, attr)
	f.tellKeeper(int32(f.group))
	return f.group, err
}

func (f *foreground) tellKeeper(message int32) {
	if f.keeper != nil {
		_ = binary.Write(f.keeper.stdin, binary.NativeEndian, message) // Only a KILL ends it early.
	}
}

// lend gives the terminal to a running command, and reports whether it could.
func (f *foreground) lend() bool {
	if f == nil {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed || f.keeper != nil || f.prepare() != nil || f.keeper == nil {
		return false
	}
	f.tellKeeper(int32(f.group))
	if f.itsSettings != nil {
		_ = unix.IoctlSetTermios(f.fd(), setTermios, f.itsSettings) // It can run without them.
	}
	return unix.IoctlSetPointerInt(f.fd(), unix.TIOCSPGRP, f.group) == nil
}

// reclaim takes the terminal back as it was, and reports whether it was lent.
func (f *foreground) reclaim() bool {
	if f == nil {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.keeper == nil {
		return false
	}
	f.itsSettings, _ = unix.IoctlGetTermios(f.fd(), getTermios)
	f.tellKeeper(loanOver)
	f.keeper.stdin.Close()
	awaitChild(f.keeper.pid)
	f.keeper = nil
	return true
}

// close ends the loan. A command that was cut short has not put the screen back.
func (f *foreground) close(cutShort bool) (wasLent bool) {
	if f == nil {
		return false
	}
	f.mu.Lock()
	f.closed = true
	f.mu.Unlock()
	wasLent = f.reclaim()
	if wasLent && cutShort {
		_, _ = f.terminal.WriteString(resetScreen) // It may have hung up.
	}
	f.terminal.Close()
	return wasLent
}

// answerStop is for a command that the signal has stopped. Either it lacks a
// terminal that we can give it, or taskq is to stop with it, as on Ctrl-Z.
func (f *foreground) answerStop(sig syscall.Signal) {
	if wantsTerminal(sig) && f.lend() || signal.Ignored(syscall.SIGTSTP) {
		signalGroup(f.group, syscall.SIGCONT)
		return
	}
	f.reclaim()
	signalOwnGroup(syscall.SIGTSTP)
}

// finish ends the loan to a child that was reaped. A Ctrl-C reached the child
// alone: if it died of that, the user meant the whole run.
func (f *foreground) finish(ctx context.Context, c *child, outcome *Outcome) {
	const delivery = time.Second
	wasLent := f.close(c.status.Signaled() || outcome.Ending != Exited)
	sig := c.status.Signal()
	if !wasLent || outcome.Ending != Exited || sig != syscall.SIGINT && sig != syscall.SIGQUIT {
		return
	}
	signalOwnGroup(sig)
	select {
	case <-ctx.Done():
		outcome.Ending, outcome.Reason = Stopped, context.Cause(ctx).Error()
	case <-time.After(delivery):
	}
}

// signalOwnGroup reaches those whom the key would have reached: taskq, the rest
// of its pipeline and a script that waits for it.
func signalOwnGroup(sig syscall.Signal) {
	if !signalGroup(syscall.Getpgrp(), sig) {
		_ = syscall.Kill(os.Getpid(), sig)
	}
}

func wantsTerminal(stoppedBy syscall.Signal) bool {
	return stoppedBy == syscall.SIGTTIN || stoppedBy == syscall.SIGTTOU
}

// foregroundGroup returns -1 for a descriptor that is not the process's terminal.
func foregroundGroup(terminal int) int {
	group, err := unix.IoctlGetInt(terminal, unix.TIOCGPGRP)
	if err != nil {
		return -1
	}
	return int(int32(group))
}
