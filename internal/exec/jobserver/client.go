// Package jobserver speaks make's protocol for sharing a limit among programs.
// A pool is a pipe with a byte, a token, for each slot but the first. A program
// reads one before it starts a further job, and writes it back afterwards.
// The package knows nothing of which jobs wait for a token.
package jobserver

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// longestPoll bounds how long a watcher runs after a token is no longer wanted.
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

// ErrNoPool is Join's error when make offers no pool.
var ErrNoPool = errors.New("make offers no jobserver")

// Join joins the pool that a value of MAKEFLAGS names.
func Join(makeflags string) (*Client, error) {
	path, err := pathOf(addressIn(makeflags))
	if err != nil {
		return nil, err
	}
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFIFO {
		return nil, fmt.Errorf("there is no pipe at %s", path)
	}
	pipe, err := openPrivately(path)
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", path, err)
	}
	return &Client{pipe: pipe}, nil
}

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

// watch polls and never reads, so that it holds no token when the run ends.
func (c *Client) watch(pipe int, again func()) {
	// Whatever ends the wait, the caller asks again if it still wants a token.
	_, _ = unix.Poll([]unix.PollFd{{Fd: int32(pipe), Events: unix.POLLIN}}, int(longestPoll.Milliseconds()))
	c.mu.Lock()
	c.watching = false
	c.mu.Unlock()
	again()
}

func pathOf(address string) (string, error) {
	if path, isFifo := strings.CutPrefix(address, "fifo:"); isFifo {
		return path, nil
	}
	var read, write int
	if n, _ := fmt.Sscanf(address, "%d,%d", &read, &write); n != 2 || read < 0 || write < 0 {
		return "", ErrNoPool
	}
	// make names the descriptors to every recipe, but closes them for most. The
	// numbers may then stand for anything, such as files of our own.
	var readEnd, writeEnd unix.Stat_t
	open := isInherited(read) && isInherited(write) && unix.Fstat(read, &readEnd) == nil &&
		unix.Fstat(write, &writeEnd) == nil
	if !open || readEnd.Mode&unix.S_IFMT != unix.S_IFIFO || readEnd.Ino != writeEnd.Ino {
		return "", errors.New("make shares it only with a recipe that starts with +")
	}
	return fmt.Sprintf("/proc/self/fd/%d", read), nil
}

func isInherited(fd int) bool {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	return err == nil && flags&syscall.FD_CLOEXEC == 0
}
