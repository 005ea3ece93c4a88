package worker

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/text/hint"
)

// complainEvery keeps a lasting fault from filling the log.
const complainEvery = time.Minute

// complaints tells of trouble with the store, which every loop of the worker
// meets again and again.
type complaints struct {
	log func(string)

	mu    sync.Mutex
	since time.Time
	told  map[string]bool
}

// make logs text, unless a complaint of its kind was made a short while ago.
func (c *complaints) make(kind, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.since) >= complainEvery {
		c.since, c.told = time.Now(), map[string]bool{}
	}
	if !c.told[kind] {
		c.told[kind] = true
		c.log(text)
	}
}

func (c *complaints) note(text string) { c.make(text, text) }

// forget has the next complaint told at once.
func (c *complaints) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.since = time.Time{}
}

// check reports whether a step worked. If not, the next heartbeat asks for it again.
func (w *Worker) check(err error) bool {
	switch {
	case err == nil:
		return true
	case errors.Is(err, queue.ErrUnusable):
		w.giveUp(err)
	case isOutage(err):
		w.complaints.make("outage", withHint(err)+"; trying again")
	}
	return false
}

// isOutage reports whether err says that the store is in trouble for a while.
func isOutage(err error) bool {
	return err != nil && !queue.IsFinal(err) && !errors.Is(err, context.Canceled)
}

func withHint(err error) string {
	if advice := hint.Of(err); advice != "" {
		return err.Error() + " (" + advice + ")"
	}
	return err.Error()
}

// warnIfWiped compares two heartbeats' times of the pool's creation, and returns
// the latest that is known.
func (w *Worker) warnIfWiped(before, now time.Time) time.Time {
	if now.IsZero() {
		return before
	}
	if !before.IsZero() && !now.Equal(before) {
		w.logf("warning: the pool's data is gone, with all its jobs: it was flushed, evicted or replaced, or its server restarted without it")
	}
	return now
}
