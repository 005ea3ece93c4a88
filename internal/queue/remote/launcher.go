// Package remote runs commands on a queue's workers, as proc runs them here. It
// knows nothing of needs, retries or how output is shown.
package remote

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taskq/taskq/internal/queue"
)

const (
	lookEvery  = time.Second
	renewEvery = queue.DefaultLease / 4
	// unlimitedSlots is what a worker with -j 0 counts for.
	unlimitedSlots = 256
)

// Options configure a Launcher. The functions are called from any goroutine.
type Options struct {
	// Grace is about how long a command that was told to stop is waited for.
	Grace time.Duration
	// Prepare completes each job before it is submitted.
	Prepare func(*queue.Spec)
	// NoWorkers is called when the last worker has gone, or there was none.
	NoWorkers func()
	// Capacity is called with the workers' slots, whenever their number changes.
	Capacity func(slots int)
	Note     func(text string)
	// Fail is called when the queue is out of reach for good.
	Fail func(error)
}

// Launcher submits commands. Its methods may be called from any goroutine.
type Launcher struct {
	queue   queue.Queue
	options Options
	id      string
	count   atomic.Int64

	// waiting ends when nobody is to wait for a worker any more, and trying when
	// the store is not to be tried again either.
	waiting, trying         context.Context
	stopWaiting, stopTrying context.CancelFunc
	stopWatching            func()
	background              sync.WaitGroup

	mu   sync.Mutex
	jobs map[string]*job
}

// New returns a launcher that owns q. Call Close when all commands have ended.
func New(q queue.Queue, options Options) (*Launcher, error) {
	l := &Launcher{queue: q, options: options, id: queue.NewID()[3:], jobs: map[string]*job{}}
	l.trying, l.stopTrying = context.WithCancel(context.Background())
	l.waiting, l.stopWaiting = context.WithCancel(l.trying)
	slots, err := l.slots()
	if err == nil {
		l.stopWatching, err = q.Watch(l.trying, l.hear, queue.SubmitterTopic(l.id))
	}
	if err != nil {
		l.stopTrying()
		return nil, errors.Join(err, q.Close())
	}
	options.Capacity(max(slots, 1))
	l.background.Go(func() { l.watchWorkers(slots) })
	l.background.Go(l.renew)
	return l, nil
}

// Kill stops waiting for the commands. Their workers stop them.
func (l *Launcher) Kill() { l.stopWaiting() }

// Close closes the queue. No Run may be in progress.
func (l *Launcher) Close() {
	l.stopTrying()
	l.background.Wait()
	l.stopWatching()
	l.queue.Close()
}

func (l *Launcher) inFlight() map[string]*job {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.jobs)
}

func (l *Launcher) hear(_ queue.Topic, name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if j := l.jobs[name]; j != nil {
		j.news.Ring()
	} else if name == "" {
		for _, j := range l.jobs {
			j.news.Ring()
		}
	}
}

func (l *Launcher) sleep(d time.Duration) (awake bool) {
	select {
	case <-l.trying.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func (l *Launcher) slots() (slots int, err error) {
	workers, err := l.queue.Workers(l.trying)
	for _, worker := range workers {
		if slots += worker.Slots; worker.Slots == 0 {
			slots += unlimitedSlots
		}
	}
	return slots, err
}

func (l *Launcher) watchWorkers(slots int) {
	if slots == 0 {
		l.options.NoWorkers()
	}
	for l.sleep(lookEvery) {
		now, err := l.slots()
		if err != nil || now == slots {
			continue
		}
		if slots = now; slots == 0 {
			l.options.NoWorkers()
		} else {
			l.options.Capacity(slots)
		}
	}
}

// renew has a goroutine of its own, since any other may wait for a slow reader.
func (l *Launcher) renew() {
	for l.sleep(lookEvery) {
		for _, j := range l.inFlight() {
			if time.Since(j.renewed) < renewEvery {
				continue
			}
			if l.queue.Renew(l.trying, j.record.Load(), 0) != nil {
				break
			}
			j.renewed = time.Now()
		}
		l.hear("", "") // makes up for any news that was lost
	}
}

// persist sits out an outage for as long as the jobs could survive it, and
// reports whether the step worked.
func (l *Launcher) persist(step func(context.Context) error) bool {
	if l.trying.Err() != nil {
		return false
	}
	patience, cancel := context.WithCancel(l.waiting)
	defer cancel()
	var limit *time.Timer // from the first error: a step may wait for a reader
	err := queue.Persist(patience, func() error {
		err := step(l.trying)
		if err != nil && limit == nil {
			limit = time.AfterFunc(queue.DefaultLease, cancel)
		}
		return err
	})
	if limit != nil {
		limit.Stop()
	}
	if err != nil && l.trying.Err() == nil {
		l.options.Fail(err)
		l.stopTrying()
	}
	return err == nil
}

func (l *Launcher) newName() string { return fmt.Sprintf("run-%s-%d", l.id, l.count.Add(1)) }
