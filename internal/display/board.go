package display

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/runner"
)

// board is what runs and what waits for its time. Its lock is never held
// during a write.
type board struct {
	inputDone   atomic.Bool
	countUnread atomic.Pointer[func() int]

	mu      sync.Mutex
	running map[int]*capture
	// lastStart is when an attempt last started.
	lastStart time.Time
	// upcoming is nil unless the status frame has use for it.
	upcoming map[int]appointment
}

type appointment struct {
	job *job.Job
	due time.Time
}

func (b *board) add(c *capture) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.running == nil {
		b.running = map[int]*capture{}
	}
	b.running[c.id], b.lastStart = c, c.started
}

func (b *board) sinceLastStart() time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	return time.Since(b.lastStart)
}

func (b *board) find(id int) *capture {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.running[id]
}

func (b *board) remove(id int) *capture {
	b.mu.Lock()
	defer b.mu.Unlock()
	c := b.running[id]
	delete(b.running, id)
	return c
}

// began moves an attempt's start to when a worker took it from the queue.
func (b *board) began(event Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	c := b.running[event.ID]
	c.started, c.queued, b.lastStart = event.Start, false, event.Start
}

func (b *board) note(event Event) {
	if event.Kind == runner.Began {
		b.began(event)
	}
	if b.upcoming == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if event.Kind == runner.Scheduled {
		b.upcoming[event.ID] = appointment{event.Value.Job, event.Due}
	} else if event.Kind != runner.TickSkipped {
		delete(b.upcoming, event.ID)
	}
}

// longestRunning returns all running attempts, the oldest first.
func (b *board) longestRunning() []*capture {
	b.mu.Lock()
	defer b.mu.Unlock()
	running := slices.DeleteFunc(slices.Collect(maps.Values(b.running)), func(c *capture) bool { return c.queued })
	slices.SortFunc(running, func(x, y *capture) int { return cmp.Or(x.started.Compare(y.started), x.id-y.id) })
	return running
}

// appointments returns the next one, and the time of the last.
func (b *board) appointments(now time.Time) (next appointment, last time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	nextID := 0
	for id, a := range b.upcoming {
		if a.due.After(now) && (next.job == nil || cmp.Or(a.due.Compare(next.due), id-nextID) < 0) {
			next, nextID = a, id
		}
		if a.due.After(last) {
			last = a.due
		}
	}
	return next, last
}

func (b *board) isQueued(id int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.running[id].queued
}
