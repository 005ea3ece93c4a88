package proc

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// siblingHold is how long a pipe can look open because a sibling, forked but
	// not yet executed, has a copy of it.
	siblingHold = 10 * time.Millisecond
	// briefHold is how long any writer is waited for, as tee is in `exec > >(tee log)`.
	briefHold = 250 * time.Millisecond
	// mostLate bounds the commands whose pipes stay open after Run, which no capacity counts.
	mostLate = 32
)

// lateOutput copies what background children write after their commands have ended.
type lateOutput struct {
	room    *semaphore.Weighted
	copiers sync.WaitGroup
	// ending is closed by FinishOutput, which first sets patience to its context.
	ending   chan time.Time
	patience context.Context
}

// FinishOutput ends the copying for Streams.Late. Unless ctx ends, it first gives
// writers in a command's process group what is left of the grace since its exit.
// Call it once, when no Run is in progress.
func (l *Launcher) FinishOutput(ctx context.Context) {
	l.late.patience = ctx
	close(l.late.ending)
	l.late.copiers.Wait()
}

// finishCopying waits for the rest of the output of a child that has exited. A failure
// is not kept waiting if the output has somewhere else to go, since others act on it.
func (l *Launcher) finishCopying(ctx context.Context, c *child, grace time.Duration, streams *Streams, failed bool) {
	deadline := time.Now().Add(grace)
	held := c.heldAt(time.After(siblingHold))
	if held && !failed && streams.Lingering != nil {
		streams.Lingering()
	}
	held = held && c.heldAt(time.After(briefHold))
	if held && streams.AwaitWriters && (!failed || streams.Late == nil) {
		held = c.awaitWriters(ctx, deadline)
	}
	c.stopCopying()
	if held && streams.Late != nil && c.pty == nil && l.late.room.TryAcquire(1) {
		l.late.take(*c, deadline, streams)
		return
	}
	c.outputCut = held
	c.closeCopies()
}

// take goes on with the pipes of a child. It gets a copy, as Run still reads its own.
func (late *lateOutput) take(c child, deadline time.Time, streams *Streams) {
	stdout, stderr, end := streams.Late()
	c.pipes[0].to = stdout
	if streams.Stderr != nil {
		c.pipes[len(c.pipes)-1].to = stderr
	}
	c.startCopying()
	late.copiers.Go(func() {
		defer late.room.Release(1)
		held := c.heldAt(late.ending) && c.awaitWriters(late.patience, deadline)
		c.stopCopying()
		c.closeCopies()
		end(held)
	})
}

// awaitWriters reports whether a pipe is still held when the wait is over. It does not
// wait for a daemon that has left the process group.
func (c *child) awaitWriters(ctx context.Context, deadline time.Time) (held bool) {
	const poll = 50 * time.Millisecond
	for ctx.Err() == nil && time.Now().Before(deadline) && signalGroup(c.pid, 0) {
		if !c.heldAt(time.After(poll)) {
			return false
		}
	}
	return c.pipesHeld()
}
