package proc

import (
	"errors"
	"fmt"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// child is a started command. Its pid is also the id of its process group.
type child struct {
	pid     int
	tag     string
	row     int // in the group table
	started time.Time
	status  syscall.WaitStatus // set once it is reaped

	pipes   []pipe
	itsEnds []int // of the pipes, which we hold only until it has started
	feed    *feed // nil unless its stdin comes from a reader
	// At most one of these is set.
	pty        *ptyOutput
	foreground *foreground
	// These spare each start some allocations.
	storage [2]pipe        // for pipes
	polled  [3]unix.PollFd // the latest poll of pipes

	lingering func() // as in Streams
	outputCut bool   // as in Outcome
	written   int    // the most bytes that it wrote to one pipe
}

// reap collects a change in the child's state, if there is one.
func (c *child) reap(options int) (status syscall.WaitStatus, changed bool) {
	for {
		pid, err := syscall.Wait4(c.pid, &status, options|syscall.WNOHANG, nil)
		if !errors.Is(err, syscall.EINTR) {
			return status, pid == c.pid
		}
	}
}

// awaitChild blocks the thread until the child has ended, and reaps it.
func awaitChild(pid int) (status syscall.WaitStatus) {
	for {
		if _, err := syscall.Wait4(pid, &status, 0, nil); !errors.Is(err, syscall.EINTR) {
			return status
		}
	}
}

// onlyWrites reports whether the child needs nothing of us but to copy its pipes.
func (c *child) onlyWrites() bool { return c.feed == nil && !c.hasTerminal() }

func (c *child) hasTerminal() bool { return c.pty != nil || c.foreground != nil }

func (c *child) tree() tree {
	return tree{group: c.pid, tag: c.tag, ownSession: c.pty != nil, foreground: c.foreground}
}

func (c *child) killed() bool {
	return c.status.Signaled() && c.status.Signal() == syscall.SIGKILL
}

// outcome describes the status of a child that was reaped.
func (c *child) outcome() Outcome {
	outcome := Outcome{Exit: shellStatus(c.status)}
	if c.status.Signaled() {
		outcome.Reason = "killed by " + unix.SignalName(c.status.Signal())
	} else if outcome.Exit != 0 {
		outcome.Reason = fmt.Sprintf("exit %d", outcome.Exit)
	}
	return outcome
}

func shellStatus(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// signalGroup reports whether the group still had a member. It passes over any
// group below 2: to kill(2), 0 is our own group and 1 is every process.
func signalGroup(group int, sig syscall.Signal) bool {
	return group >= 2 && syscall.Kill(-group, sig) == nil
}

// pollFor blocks the thread until one of fds has an event, or time is up.
func pollFor(fds []unix.PollFd, limit time.Duration) bool {
	for deadline := time.Now().Add(limit); ; limit = max(0, time.Until(deadline)) {
		ready, err := unix.Poll(fds, int(limit.Milliseconds()))
		if !errors.Is(err, syscall.EINTR) {
			return ready > 0
		}
	}
}
