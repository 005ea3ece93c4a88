package proc

import (
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// largestPipe is what a process can make a pipe hold without privileges.
	largestPipe = 1 << 20
)

// A buffer is held only while there is output, so idle commands cost none.
var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// pipe carries one stream of one command. Pipes are never reused: that would
// leak one job's background output into the next.
type pipe struct {
	read int
	to   io.Writer
}

// outputEvents asks poll for output on each pipe, or for its end.
func (c *child) outputEvents() []unix.PollFd {
	fds := c.polled[:len(c.pipes)]
	for i, p := range c.pipes {
		fds[i] = unix.PollFd{Fd: int32(p.read), Events: unix.POLLIN}
	}
	return fds
}

// drain copies the output of a child that exited before anything was read. It
// follows a pipesHeld that found no writer, so no read can block.
func (c *child) drain() {
	for i, p := range c.pipes {
		if c.polled[i].Revents&unix.POLLIN != 0 {
			c.written = max(c.written, p.copyBuffered())
		}
	}
	c.closeOurEnds()
}

// copyOnce returns the number of bytes that one read passed on. With none and
// no error, the pipe has ended.
func (p pipe) copyOnce() (int, error) {
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	n, err := syscall.Read(p.read, buffer[:])
	if n <= 0 {
		return 0, err
	}
	_, _ = p.to.Write(buffer[:n]) // The writer reports its own errors.
	return n, nil
}

// copyBuffered copies what the pipe holds, and ends even if a writer keeps it full.
func (p pipe) copyBuffered() (copied int) {
	for copied < largestPipe {
		n, _ := p.copyOnce()
		if n == 0 {
			break
		}
		copied += n
	}
	return copied
}

// copying is a child's pipes on Go's poller, where waiting takes no thread.
type copying struct {
	files []*os.File
	done  chan int // for each pipe that was read to its end, how much it gave
	left  int      // pipes that are still being read
	// inTransit counts the reads whose bytes may not have been written yet. It is nil unless the child is Lasting.
	inTransit *atomic.Int32
}

// startCopying may be called again after stopCopying.
func (c *child) startCopying() {
	copies := &c.copying
	copies.done, copies.left = make(chan int, len(c.pipes)), len(c.pipes)
	for i, p := range c.pipes {
		if i == len(copies.files) {
			_ = syscall.SetNonblock(p.read, true) // It cannot fail on an open pipe.
			copies.files = append(copies.files, os.NewFile(uintptr(p.read), ""))
		}
		file, done := copies.files[i], copies.done
		_ = file.SetReadDeadline(time.Time{}) // It cannot fail on a file in the poller.
		go func() { done <- p.copyAll(file, copies.inTransit) }()
	}
}

// heldAt waits for the end of the pipes, but not beyond the limit, which may be nil.
// It reports whether a writer still holds one.
func (c *child) heldAt(limit <-chan time.Time) bool {
	for ; c.copying.left > 0; c.copying.left-- {
		select {
		case copied := <-c.copying.done:
			c.written = max(c.written, copied)
		case <-limit:
			return c.pipesHeld()
		}
	}
	return false
}

// stopCopying returns once all that the pipes hold now has been copied.
func (c *child) stopCopying() {
	if c.copying.left == 0 {
		return
	}
	for _, file := range c.copying.files {
		_ = file.SetReadDeadline(time.Now()) // It cannot fail on a file in the poller.
	}
	c.heldAt(nil)
}

func (c *child) closeCopies() {
	c.pty.close()
	for _, file := range c.copying.files {
		file.Close()
	}
}

func (p pipe) copyAll(file *os.File, inTransit *atomic.Int32) (copied int) {
	conn, err := file.SyscallConn()
	for open := true; open && err == nil; {
		err = conn.Read(func(uintptr) bool {
			if inTransit != nil {
				inTransit.Add(1)
				defer inTransit.Add(-1)
			}
			n, err := p.copyOnce()
			copied += n
			open = n > 0 || errors.Is(err, syscall.EAGAIN)
			return n > 0 || !open
		})
	}
	if err != nil { // The deadline has passed, perhaps while our own reader was slow.
		copied += p.copyBuffered()
	}
	return copied
}

// pipesHeld tells a writer that is still there from a reader that is slow.
func (c *child) pipesHeld() bool {
	fds := c.outputEvents()
	pollFor(fds, 0)
	return slices.ContainsFunc(fds, func(fd unix.PollFd) bool { return fd.Revents&unix.POLLHUP == 0 })
}

// A wide pipe spares a command most of its waits for us. Only so many are wide,
// because the system limits what all of a user's pipes hold together.
const mostWideFeeds = 16

// feed copies a reader into the pipe that is a command's stdin.
type feed struct {
	from    io.Reader
	pipe    *os.File
	fd      int // of pipe
	copying sync.WaitGroup
	// readErr means that the command saw its input end too early.
	readErr error
}

func newFeed(from io.Reader, writeEnd int) *feed {
	_ = syscall.SetNonblock(writeEnd, true) // It cannot fail on an open pipe.
	return &feed{from: from, fd: writeEnd, pipe: os.NewFile(uintptr(writeEnd), "stdin")}
}

func (f *feed) start() {
	f.copying.Go(func() {
		defer f.pipe.Close()
		// A command is free to close its stdin, or to end without reading it.
		_, err := io.Copy(f.pipe, f.from)
		if !errors.Is(err, syscall.EPIPE) && !errors.Is(err, os.ErrClosed) {
			f.readErr = err
		}
	})
}

// finish stops feeding a command that has ended. One that succeeded on part of
// its input has failed.
func (f *feed) finish(outcome *Outcome) {
	f.pipe.Close()
	f.copying.Wait()
	if f.readErr != nil && outcome.Ending == Exited {
		outcome.Exit, outcome.Reason = max(outcome.Exit, 1), "cannot read its input: "+f.readErr.Error()
	}
}
