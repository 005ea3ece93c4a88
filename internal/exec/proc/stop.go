package proc

import (
	"context"
	"errors"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// stopSignal returns the signal that stops the command for the given cause. QUIT is
// not passed on: it makes most programs dump core, and a JVM takes it for a query.
func stopSignal(command *Command, cause error) syscall.Signal {
	if own := unix.SignalNum("SIG" + command.StopSignal); own != 0 {
		return own
	}
	if received, ok := errors.AsType[SignalError](cause); ok && received.Signal != syscall.SIGQUIT {
		return received.Signal
	}
	return syscall.SIGTERM
}

// stop signals the child's tree once and, after the grace, kills whatever is left
// of it, whether or not that includes the child. It returns the child's status.
func (l *Launcher) stop(c *child, exited *exit, sig syscall.Signal, allowed time.Duration) int {
	t := new(c.tree())
	l.scanner.scan(t, time.Now())
	t.askToEnd(sig)

	grace, cancel := context.WithTimeout(l.graceAllowed, allowed)
	defer cancel()
	select {
	case <-exited.done:
	case <-grace.Done():
	}
	if grace.Err() != nil || !t.awaitEmpty(&l.scanner, grace.Done()) {
		t.kill(&l.scanner)
	}
	signalGroup(c.pid, syscall.SIGKILL) // A member may have forked since the scan.
	if !exited.isDone() {
		_ = syscall.Kill(c.pid, syscall.SIGKILL) // It may have left its group.
	}
	<-exited.done
	return shellStatus(c.status)
}

// Kill ends all running commands at once, and any later stop has no grace.
func (l *Launcher) Kill() {
	l.starting.Lock()
	defer l.starting.Unlock()
	l.endGrace()
	for _, t := range l.groups.trees() {
		signalGroup(t.group, syscall.SIGKILL)
	}
}

// Suspend stops all running commands as Ctrl-Z would, calls pause, and lets
// them go on. Nothing starts meanwhile.
func (l *Launcher) Suspend(pause func()) {
	l.holdStarts()
	defer l.starting.Unlock()
	l.reaper.ignoring(func() {
		l.forEachTree(func(t *tree) {
			t.signal(syscall.SIGTSTP)
			if t.ownSession {
				signalGroup(t.group, syscall.SIGSTOP)
			}
			t.foreground.reclaim()
		})
		pause()
		l.forEachTree(func(t *tree) {
			t.foreground.lend()
			t.signal(syscall.SIGCONT)
		})
	})
}

func (l *Launcher) forEachTree(act func(*tree)) {
	now := time.Now()
	for _, t := range l.groups.trees() {
		l.scanner.scan(&t, now)
		act(&t)
	}
}
