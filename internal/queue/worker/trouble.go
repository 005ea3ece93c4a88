package worker

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/text/hint"
)

// repeatEvery keeps a lasting fault from filling the log.
const repeatEvery = time.Minute

// troubleLog logs errors of the store, without the repeats that every loop of the worker would add.
type troubleLog struct {
	log func(string)

	mu     sync.Mutex
	since  time.Time
	logged map[string]bool
}

// add logs text, unless one of its kind was logged a short while ago.
func (t *troubleLog) add(kind, text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.since) >= repeatEvery {
		t.since, t.logged = time.Now(), map[string]bool{}
	}
	if !t.logged[kind] {
		t.logged[kind] = true
		t.log(text)
	}
}

func (t *troubleLog) note(text string) { t.add(text, text) }

// reset has the next error logged at once.
func (t *troubleLog) reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.since = time.Time{}
}

// check reports whether a step worked. If not, the next heartbeat asks for it again.
func (w *Worker) check(err error) bool {
	switch {
	case err == nil:
		return true
	case errors.Is(err, queue.ErrUnusable):
		w.giveUp(err)
	case isOutage(err):
		w.troubles.add("outage", withHint(err)+"; trying again")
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
