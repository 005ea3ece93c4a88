package proc

import (
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// restPerChild keeps the sweeps, which visit every child, to a small share of
// one core however many children there are.
const restPerChild = 10 * time.Microsecond

// idleSweeps is how often SIGCHLD may wake us for nothing, before one slow command
// stops costing the brief ones after it three threads' wake-ups each.
const idleSweeps = 8

// reaper waits for any number of children on one goroutine. It asks after each
// by its pid, so that it never takes a status that another part of the program
// waits for. Unlike a pidfd, SIGCHLD also tells of a child that has stopped.
type reaper struct {
	mu       sync.Mutex
	children map[*child]*exit
	sigchld  chan os.Signal // nil until the first watch
	sweeper  sync.WaitGroup
	// sweepsLeft counts down while there is no child. At zero, SIGCHLD is not caught.
	sweepsLeft int
}

// exit is the coming end of a child.
type exit struct {
	done           chan struct{} // closed once the child's status is set
	wantedTerminal bool
	// stops gets the signals that stop a child in the foreground, and is nil for any other.
	stops chan syscall.Signal
}

func (e *exit) isDone() bool {
	select {
	case <-e.done:
		return true
	default:
		return false
	}
}

func (r *reaper) watch(c *child) *exit {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sigchld == nil {
		r.children = map[*child]*exit{}
		r.sigchld = make(chan os.Signal, 1)
		r.sweeper.Go(r.sweep)
	}
	if r.sweepsLeft == 0 {
		signal.Notify(r.sigchld, syscall.SIGCHLD)
	}
	r.sweepsLeft = idleSweeps
	e := &exit{done: make(chan struct{})}
	if c.foreground != nil {
		e.stops = make(chan syscall.Signal, 1)
	}
	r.children[c] = e
	r.check(c, e) // Its SIGCHLD may have come already.
	return e
}

func (r *reaper) sweep() {
	for range r.sigchld {
		r.mu.Lock()
		for c, e := range r.children {
			r.check(c, e)
		}
		if len(r.children) == 0 && r.sweepsLeft > 0 {
			r.sweepsLeft--
			if r.sweepsLeft == 0 {
				signal.Stop(r.sigchld)
			}
		}
		rest := time.Duration(len(r.children)) * restPerChild
		r.mu.Unlock()
		if rest >= time.Millisecond {
			time.Sleep(rest)
		}
	}
}

func (r *reaper) check(c *child, e *exit) {
	switch status, changed := c.reap(syscall.WUNTRACED); {
	case !changed:
	case status.Exited() || status.Signaled():
		c.status = status
		delete(r.children, c)
		close(e.done)
	case e.stops != nil:
		select {
		case e.stops <- status.StopSignal():
		default:
		}
	case wantsTerminal(status.StopSignal()):
		// Given any grace, it would only ask again and be stopped again.
		e.wantedTerminal = true
		signalGroup(c.pid, syscall.SIGKILL)
	}
}

// hasExited asks after a watched child now, without waiting for its SIGCHLD.
func (r *reaper) hasExited(c *child, e *exit) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !e.isDone() {
		r.check(c, e)
	}
	return e.isDone()
}

// ignoring calls pause, and takes no notice of a child that is stopped only meanwhile.
func (r *reaper) ignoring(pause func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	pause()
}

func (r *reaper) stop() {
	if r.sigchld == nil {
		return
	}
	// The lock waits out the sweeper's own Stop. Beside that one, ours would
	// return while a signal may still be sent to the channel.
	r.mu.Lock()
	signal.Stop(r.sigchld)
	r.mu.Unlock()
	close(r.sigchld)
	r.sweeper.Wait()
}
