package display

import (
	"io/fs"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// rawPipe finds out whether output was lost on a stdout that jobs write to
// themselves. Their statuses do not tell, as many catch SIGPIPE or are a shell
// that goes on, and a reader may well leave after the last write.
//
// So it holds the pipe open with a spare reader that never reads. A write that
// would have failed then stays in the pipe, where it can be seen.
type rawPipe struct {
	mutex sync.Mutex
	file  *os.File
	spare *os.File
	// timer is nil if there can be no spare, and a closed stdout is all there is to go by.
	timer   *time.Timer
	unread  int // at the last look
	stopped bool
}

// lookInterval bounds how long the spare keeps a job from its SIGPIPE.
const lookInterval = 50 * time.Millisecond

func (p *rawPipe) watch(file *os.File) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.file = file
	if info, err := file.Stat(); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		p.spare = openReader(file)
	}
	if p.spare != nil {
		p.timer = time.AfterFunc(lookInterval, func() { p.lostOutput() })
	}
}

func (p *rawPipe) lostOutput() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	switch {
	case p.file == nil || p.stopped:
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
	// A pipe that stands still gets no spare, or two taskqs could each take the other's for a reader.
	if p.spare == nil && (p.unread == 0 || p.unread != before) {
		p.spare = openReader(p.file)
	}
	p.timer.Reset(lookInterval)
	return false
}

func (p *rawPipe) stop() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.stopped = true
	p.dropSpare()
}

func (p *rawPipe) dropSpare() {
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
