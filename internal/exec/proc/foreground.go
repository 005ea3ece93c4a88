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

	"github.com/taskq/taskq/internal/exec/signals"
)

// foreground lends taskq's own terminal to a command. It does for that
// command what a shell does for its jobs. A nil one does nothing.
type foreground struct {
	terminal, devNull *os.File

	mu       sync.Mutex
	group    int
	restorer *helper // nil while the command does not have the terminal
	// childSettings are the command's, while it is suspended.
	childSettings *unix.Termios
	closed        bool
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

// prepare starts a restorer, unless the terminal is not ours to lend because taskq
// is in the background.
func (f *foreground) prepare() error {
	holder, ours := foregroundGroup(f.fd()), syscall.Getpgrp()
	settings, err := unix.IoctlGetTermios(f.fd(), getTermios)
	if err != nil || holder != ours {
		return nil //nolint:nilerr // A terminal that has hung up is not ours either.
	}
	f.restorer, err = startSelf(restorerName, f.terminal, f.devNull)
	if err != nil {
		return err
	}
	return binary.Write(f.restorer.stdin, binary.NativeEndian, loan{*settings, int32(ours)})
}

// spawn starts a command that has the terminal from its first instruction.
func (f *foreground) spawn(choices []program, attr *syscall.ProcAttr) (pid int, err error) {
	if err := f.prepare(); err != nil {
		return 0, err
	}
	attr.Sys = &syscall.SysProcAttr{Setpgid: true, Foreground: f.restorer != nil, Ctty: f.fd()}
	dieWithParent(attr.Sys)
	f.group, err = forkExec(choices, attr)
	f.tellRestorer(int32(f.group))
	return f.group, err
}

func (f *foreground) tellRestorer(message int32) {
	if f.restorer != nil {
		_ = binary.Write(f.restorer.stdin, binary.NativeEndian, message) // Only a KILL ends it early.
	}
}

// lend gives the terminal to a running command, and reports whether it could.
func (f *foreground) lend() bool {
	if f == nil {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed || f.restorer != nil || f.prepare() != nil || f.restorer == nil {
		return false
	}
	f.tellRestorer(int32(f.group))
	if f.childSettings != nil {
		_ = unix.IoctlSetTermios(f.fd(), setTermios, f.childSettings) // It can run without them.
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
	if f.restorer == nil {
		return false
	}
	f.childSettings, _ = unix.IoctlGetTermios(f.fd(), getTermios)
	f.tellRestorer(loanOver)
	f.restorer.stdin.Close()
	awaitChild(f.restorer.pid)
	f.restorer = nil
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
	if wantsTerminal(sig) && f.lend() || signals.IsIgnored(syscall.SIGTSTP) {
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

// restorerName is argv[0] of the helper that restores a terminal which taskq has lent.
// That takes a process of its own, which outlives a KILL of taskq, and which can
// ignore the TTOU that this causes without passing that on to jobs.
const restorerName = "taskq-terminal-restorer"

// resetScreen undoes what full-screen programs set. It enters the alternate screen
// before it leaves it, since leaving one that was never entered moves the cursor.
const resetScreen = "\x1b[?1049h\x1b[?1049l" +
	"\x1b[0m\x1b[?25h" + // plain text, and a visible cursor
	"\x1b[?1l\x1b>" + // ordinary cursor keys and keypad
	"\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\x1b[?1006l\x1b[?2004l" // no reports of the mouse, focus or pastes

// loan is the first message to a restorer. The borrower's group follows, and then loanOver.
type loan struct {
	Settings unix.Termios
	Owner    int32
}

const loanOver = 0

// restoreTerminal is the restorer's main function. At worst the terminal is gone, so
// errors from it are ignored.
func restoreTerminal() {
	signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGTTOU)
	var lent loan
	if binary.Read(os.Stdin, binary.NativeEndian, &lent) != nil {
		return
	}
	var borrower, over int32
	_ = binary.Read(os.Stdin, binary.NativeEndian, &borrower) // The next read fails too.
	if binary.Read(os.Stdin, binary.NativeEndian, &over) != nil {
		// taskq is dead. Its guardian now kills the borrower, and a shell with job
		// control takes the terminal and restores the settings by itself.
		const settling = 50 * time.Millisecond
		time.Sleep(settling)
		_, _ = syscall.Write(helperFile, []byte(resetScreen))
		if holder := foregroundGroup(helperFile); holder != int(borrower) && signalGroup(holder, 0) {
			return
		}
	}
	_ = unix.IoctlSetTermios(helperFile, setTermios, &lent.Settings)
	_ = unix.IoctlSetPointerInt(helperFile, unix.TIOCSPGRP, int(lent.Owner))
}
