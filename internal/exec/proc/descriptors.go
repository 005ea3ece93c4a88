package proc

import (
	"fmt"
	"io"
	"os"
	"syscall"
)

// inherited, in a list of a child's descriptors, leaves that number as exec
// would: open if taskq was itself given it, and otherwise closed.
const inherited = ^uintptr(0)

// connect opens what the streams need, and returns our descriptor for each of
// the child's, by number.
func (c *child) connect(streams Streams, devNull *os.File) (files []uintptr, err error) {
	c.pipes, c.itsEnds = c.storage[:0], make([]int, 0, 3)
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
	c.itsEnds = append(c.itsEnds, ends[0])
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
	c.itsEnds = append(c.itsEnds, ends[1])
	return uintptr(ends[1]), nil
}

func (c *child) descriptorOn(terminal *Terminal, lines io.Writer) (uintptr, error) {
	master, slave, err := terminal.attach()
	if err != nil {
		return 0, fmt.Errorf("no pty for it: %w", err)
	}
	c.pty = &ptyOutput{terminal: terminal, lines: lines}
	c.pipes = append(c.pipes, pipe{read: master, to: c.pty})
	c.itsEnds = append(c.itsEnds, slave)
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
