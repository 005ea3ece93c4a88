package proc

import (
	"errors"
	"fmt"
	"io"
	"os"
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
	rusage  syscall.Rusage     // likewise

	pipes     []pipe
	childEnds []int // of the pipes, which we hold only until it has started
	feed      *feed // nil unless its stdin comes from a reader
	// At most one of these is set.
	pty        *ptyOutput
	foreground *foreground
	// These spare each start some allocations.
	storage [2]pipe        // for pipes
	polled  [3]unix.PollFd // the latest poll of pipes

	copying   copying
	outputCut bool // as in Outcome
	written   int  // the most bytes that it wrote to one pipe
}

// reap collects a change in the child's state, if there is one.
func (c *child) reap(options int) (status syscall.WaitStatus, changed bool) {
	for {
		pid, err := syscall.Wait4(c.pid, &status, options|syscall.WNOHANG, &c.rusage)
		if !errors.Is(err, syscall.EINTR) {
			return status, pid == c.pid
		}
	}
}

// onlyWrites reports whether the child needs nothing of us but to copy its pipes.
func (c *child) onlyWrites() bool { return c.feed == nil && !c.hasTerminal() }

func (c *child) hasTerminal() bool { return c.pty != nil || c.foreground != nil }

func (c *child) tree() tree {
	return tree{group: c.pid, tag: c.tag, ownSession: c.pty != nil, foreground: c.foreground}
}

// cpuTime is that of a reaped child, and of all the processes that were waited for below it.
func (c *child) cpuTime() time.Duration {
	return time.Duration(c.rusage.Utime.Nano() + c.rusage.Stime.Nano())
}

func (c *child) killed() bool {
	return c.status.Signaled() && c.status.Signal() == syscall.SIGKILL
}

// outcome describes the status of a child that was reaped.
func (c *child) outcome() Outcome {
	outcome := Outcome{Exit: shellStatus(c.status)}
	outcome.CPU = c.cpuTime()
	if c.status.Signaled() {
		outcome.Reason = "killed by " + unix.SignalName(c.status.Signal())
	} else if outcome.Exit != 0 {
		outcome.Reason = fmt.Sprintf("exit %d", outcome.Exit)
	}
	return outcome
}

// inherited, in a list of a child's descriptors, leaves that number as exec
// would: open if taskq was itself given it, and otherwise closed.
const inherited = ^uintptr(0)

// connect opens what the streams need, and returns our descriptor for each of
// the child's, by number.
func (c *child) connect(streams Streams, devNull *os.File) (files []uintptr, err error) {
	c.pipes, c.childEnds = c.storage[:0], make([]int, 0, 3)
	files = []uintptr{devNull.Fd(), 0, 0}
	if streams.Terminal != nil {
		files[0], err = c.descriptorOn(streams.Terminal, streams.Stdout)
		files[1], files[2] = files[0], files[0]
	} else {
		files[1], err = c.descriptorTo(streams.Stdout)
		files[2] = files[1]
		if err == nil && streams.Stderr != nil {
			files[2], err = c.descriptorTo(streams.Stderr)
		}
	}
	if err == nil && streams.Stdin != nil {
		files[0], err = c.descriptorFrom(streams.Stdin)
	}
	for number, file := range streams.Extra {
		for len(files) <= number {
			files = append(files, inherited)
		}
		files[number] = file.Fd()
	}
	return files, err
}

func (c *child) descriptorFrom(from io.Reader) (uintptr, error) {
	if file, ok := from.(*os.File); ok {
		return file.Fd(), nil
	}
	var ends [2]int
	if err := openPipe(ends[:]); err != nil {
		return 0, err
	}
	c.feed = newFeed(from, ends[1])
	c.childEnds = append(c.childEnds, ends[0])
	return uintptr(ends[0]), nil
}

func (c *child) descriptorTo(to io.Writer) (uintptr, error) {
	if file, ok := to.(*os.File); ok {
		return file.Fd(), nil
	}
	var ends [2]int
	if err := openPipe(ends[:]); err != nil {
		return 0, err
	}
	c.pipes = append(c.pipes, pipe{read: ends[0], to: to})
	c.childEnds = append(c.childEnds, ends[1])
	return uintptr(ends[1]), nil
}

func (c *child) descriptorOn(terminal *Terminal, lines io.Writer) (uintptr, error) {
	master, slave, err := terminal.attach()
	if err != nil {
		return 0, fmt.Errorf("no pty for it: %w", err)
	}
	c.pty = &ptyOutput{terminal: terminal, lines: lines}
	c.pipes = append(c.pipes, pipe{read: master, to: c.pty})
	c.childEnds = append(c.childEnds, slave)
	return uintptr(slave), nil
}

func closeAll(descriptors []int) {
	for _, fd := range descriptors {
		syscall.Close(fd)
	}
}

// closeOurEnds is for a child whose pipes never went to Go's poller.
func (c *child) closeOurEnds() {
	c.pty.close()
	for _, p := range c.pipes {
		syscall.Close(p.read)
	}
	if c.feed != nil {
		c.feed.pipe.Close()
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
