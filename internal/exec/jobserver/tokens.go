// Package jobserver speaks make's protocol for sharing a limit among programs.
// A pool is a pipe with a byte, a token, for each slot but the first. A program
// reads one before it starts a further job, and writes it back afterwards.
// The package knows nothing of which jobs wait for a token.
package jobserver

import (
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// longestPoll bounds how long a watcher outlives the wish for a token.
const longestPoll = time.Second

// Client takes tokens from a pool. Its methods may be called from any goroutine.
type Client struct {
	mu sync.Mutex
	// pipe never blocks. It is opened for us alone, since that mode would
	// otherwise reach the other programs, which do not expect it.
	pipe     int
	held     []byte // The same bytes have to go back: make gives some a meaning.
	excess   int    // tokens to drop in place of giving them back
	watching bool
}

// noPipe is the descriptor of a closed client, on which every read and write fails.
const noPipe = -1

func openPrivately(path string) (int, error) {
	return syscall.Open(path, syscall.O_RDWR|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
}

// Hold takes or gives back tokens so as to have n, and returns how many it has.
// If that is fewer, another goroutine calls again when the pool may have more.
func (c *Client) Hold(n int, again func()) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pipe == noPipe {
		return 0
	}
	c.keepOnly(n)
	c.takeUpTo(n)
	if len(c.held) < n && !c.watching {
		c.watching = true
		go c.watch(c.pipe, again)
	}
	return len(c.held)
}

// Idle does nothing: only a pool's server can tell that a token is missing.
func (c *Client) Idle() {}

// Close gives back all tokens.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.keepOnly(0)
	syscall.Close(c.pipe)
	c.pipe = noPipe
}

func (c *Client) takeUpTo(n int) {
	var buffer [512]byte
	for len(c.held) < n {
		read, _ := syscall.Read(c.pipe, buffer[:min(n-len(c.held), len(buffer))])
		if read <= 0 {
			return
		}
		c.held = append(c.held, buffer[:read]...)
	}
}

func (c *Client) keepOnly(n int) {
	if len(c.held) <= n {
		return
	}
	dropped := min(c.excess, len(c.held)-n)
	c.excess -= dropped
	// The pipe has room for the tokens that came out of it.
	_, _ = syscall.Write(c.pipe, c.held[n+dropped:])
	c.held = c.held[:n]
}

// watch only looks, so that no token is ever on its way when the run ends.
func (c *Client) watch(pipe int, again func()) {
	// Whatever ends the wait, the caller asks again if it still wants a token.
	_, _ = unix.Poll([]unix.PollFd{{Fd: int32(pipe), Events: unix.POLLIN}}, int(longestPoll.Milliseconds()))
	c.mu.Lock()
	c.watching = false
	c.mu.Unlock()
	again()
}
