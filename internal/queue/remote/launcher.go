// Package remote runs commands on a queue's workers, as proc runs them here. It
// knows nothing of needs, retries or how output is shown.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/transfer"
	"github.com/taskq/taskq/timer"
)

const (
	lookEvery  = time.Second
	renewEvery = queue.DefaultLease / 4
	// departWithin bounds the last call to a store that may be away.
	departWithin = time.Second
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
	queue     queue.Queue
	options   Options
	id        string
	count     atomic.Int64
	submitter *transfer.Submitter

	// waiting ends when nobody is to wait for a worker any more, and trying when
	// the store is not to be tried again either.
	waiting, trying         context.Context
	stopWaiting, stopTrying context.CancelFunc
	stopWatching            func()
	background              sync.WaitGroup

	mu   sync.Mutex
	jobs map[string]*submission
}

// New returns a launcher that owns q. Call Close when all commands have ended.
func New(q queue.Queue, options Options) (*Launcher, error) {
	l := &Launcher{queue: q, options: options, id: queue.NewID()[3:], jobs: map[string]*submission{}}
	l.submitter = transfer.NewSubmitter(q, l.id)
	l.trying, l.stopTrying = context.WithCancel(queue.WithNotes(context.Background(), options.Note))
	l.waiting, l.stopWaiting = context.WithCancel(l.trying)
	slots, err := l.slots()
	if err == nil {
		err = q.Attend(l.trying, l.id)
	}
	if err == nil {
		l.stopWatching, err = q.Watch(l.trying, l.notify, queue.SubmitterTopic(l.id))
	}
	if err != nil {
		l.stopTrying()
		return nil, errors.Join(err, q.Close())
	}
	options.Capacity(max(slots, 1))
	l.background.Go(func() { l.watchWorkers(slots) })
	l.background.Go(l.renew)
	l.background.Go(l.attend)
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

func (l *Launcher) inFlight() map[string]*submission {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.jobs)
}

func (l *Launcher) notify(_ queue.Topic, name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if j := l.jobs[name]; j != nil {
		j.changed.Ring()
	} else if name == "" {
		for _, j := range l.jobs {
			j.changed.Ring()
		}
	}
}

func (l *Launcher) slots() (slots int, err error) {
	workers, err := l.queue.Workers(l.trying)
	for _, worker := range workers {
		slots += cmp.Or(worker.Slots, unlimitedSlots)
	}
	return slots, err
}

func (l *Launcher) watchWorkers(slots int) {
	if slots == 0 {
		l.options.NoWorkers()
	}
	for timer.Sleep(l.trying, lookEvery) {
		now, err := l.slots()
		if err != nil || now == slots {
			continue
		}
		slots = now
		if slots == 0 {
			l.options.NoWorkers()
		} else {
			l.options.Capacity(slots)
		}
	}
}

// renew has a goroutine of its own, since any other may wait for a slow reader.
func (l *Launcher) renew() {
	for timer.Sleep(l.trying, lookEvery) {
		for _, j := range l.inFlight() {
			if time.Since(j.renewed) < renewEvery {
				continue
			}
			if l.queue.Renew(l.trying, j.record.Load(), 0) != nil {
				break
			}
			j.renewed = time.Now()
		}
		l.notify("", "") // This makes up for any notification that was lost.
	}
}

// attend keeps draining workers in the pool, and the blobs in the store, until the launcher
// is closed. An error changes nothing: the commands' own steps meet it too, and both expire.
func (l *Launcher) attend() {
	for timer.Sleep(l.trying, renewEvery) {
		_ = l.queue.Attend(l.trying, l.id)
		_ = l.submitter.Renew(l.trying, queue.DefaultLease)
	}
	ctx, cancel := context.WithTimeout(context.Background(), departWithin)
	defer cancel()
	_ = l.submitter.Renew(ctx, 0)
	_ = l.queue.Depart(ctx, l.id)
}

// persist retries a step through an outage for as long as the jobs could survive it, and
// reports whether the step worked.
func (l *Launcher) persist(step func(context.Context) error) bool {
	if l.trying.Err() != nil {
		return false
	}
	retrying, cancel := context.WithCancel(l.waiting)
	defer cancel()
	// The limit counts from the first error, since a step may wait long for a reader.
	var limit *time.Timer
	err := queue.Persist(retrying, func() error {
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

// newName begins with the job's title, for those who list the queue or read a worker's log.
func (l *Launcher) newName(of *job.Job) string {
	title := strings.ReplaceAll(of.Title(), "\x00", "") // No queued job's name may hold a NUL.
	return fmt.Sprintf("%.100s@run-%s-%d", title, l.id, l.count.Add(1))
}
