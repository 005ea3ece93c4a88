package proc

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// lasting holds the running children whose Streams are Lasting. Their pipes are open.
type lasting struct {
	mu       sync.Mutex
	children []*child
}

func (l *lasting) add(c *child) {
	l.mu.Lock()
	defer l.mu.Unlock()
	c.copying.inTransit = new(atomic.Int32)
	l.children = append(l.children, c)
}

func (l *lasting) remove(c *child) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.children = slices.DeleteFunc(l.children, func(other *child) bool { return other == c })
}

// AwaitLastingOutput returns once all that the Lasting commands have written so far
// has reached their writers. It gives up on one that never pauses, or a writer that is blocked.
func (l *Launcher) AwaitLastingOutput() {
	const patience = 250 * time.Millisecond
	for began := time.Now(); l.lasting.hasUncopiedOutput() && time.Since(began) < patience; {
		time.Sleep(time.Millisecond)
	}
}

func (l *lasting) hasUncopiedOutput() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range l.children {
		for _, p := range c.pipes {
			// The pipe comes first: what has left it counts as in transit until it is written.
			fds := []unix.PollFd{{Fd: int32(p.read), Events: unix.POLLIN}}
			if pollFor(fds, 0) && fds[0].Revents&unix.POLLIN != 0 || c.copying.inTransit.Load() > 0 {
				return true
			}
		}
	}
	return false
}
