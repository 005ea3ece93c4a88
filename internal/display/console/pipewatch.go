package console

import (
	"io/fs"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// PipeWatch finds out whether output was lost on a file that other processes write
// to. Their statuses do not tell, as many catch SIGPIPE or are a shell
// that goes on, and a reader may well leave after the last write.
//
// So it holds the pipe open with a spare reader that never reads. A write that
// would have failed then stays in the pipe, where it can be seen.
type PipeWatch struct {
	mutex sync.Mutex
	file  *os.File
	spare *os.File
	// timer is nil if there can be no spare, and a closed stdout is all there is to go by.
	timer   *time.Timer
	unread  int // at the last poll
	stopped bool
}

// pollInterval bounds how long the spare keeps a process from its SIGPIPE.
const pollInterval = 50 * time.Millisecond

// WatchPipe watches file until Stop.
func WatchPipe(file *os.File) *PipeWatch {
	p := &PipeWatch{file: file}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if info, err := file.Stat(); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		p.spare = openReader(file)
	}
	if p.spare != nil {
		p.timer = time.AfterFunc(pollInterval, func() { p.LostOutput() })
	}
	return p
}

// LostOutput reports whether the reader has gone and left something unread.
func (p *PipeWatch) LostOutput() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	switch {
	case p.stopped:
		return false
	case p.timer == nil:
		return !hasReader(p.file)
	}
	before := p.unread
	p.unread = unreadBytes(p.file)
	if p.unread > 0 {
		p.dropSpare()
		if !hasReader(p.file) && unreadBytes(p.file) > 0 {
			return true
		}
	}
	// A pipe that nobody drains gets no spare, or two taskqs could each take the other's for a reader.
	if p.spare == nil && (p.unread == 0 || p.unread != before) {
		p.spare = openReader(p.file)
	}
	p.timer.Reset(pollInterval)
	return false
}

// Stop ends the watch.
func (p *PipeWatch) Stop() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.stopped = true
	p.dropSpare()
}

func (p *PipeWatch) dropSpare() {
	if p.spare != nil {
		p.spare.Close()
		p.spare = nil
	}
}

func hasReader(file *os.File) bool {
	fds := []unix.PollFd{{Fd: int32(file.Fd()), Events: unix.POLLOUT}}
	_, err := unix.Poll(fds, 0)
	return err != nil || fds[0].Revents&(unix.POLLERR|unix.POLLHUP) == 0
}
