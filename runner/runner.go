// Package runner decides when tasks run. It knows nothing of what a task does,
// which is the Executor's business, or of how a run is shown, which is the observer's.
//
// A task waits for its needs, then for its time, and then in the ready queue until
// every gate admits it. A retry or the next tick of a repeat waits for its time again.
//
// All state sits behind one lock. The goroutine whose attempt has just ended
// takes the lock, records the result and runs the next task itself, so a busy
// slot never waits for another goroutine to wake.
package runner

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/taskq/taskq/timer"
)

// ErrClosed is Add's error once the runner was closed or has halted.
var ErrClosed = errors.New("the run takes no more tasks")

// Options are the rules of a run. The zero value runs everything at once.
type Options[T any] struct {
	// Limit is the most tasks that run at a time. Zero is no limit.
	Limit int
	// LimitIsDefault lets SetDefaultLimit replace Limit.
	LimitIsDefault bool
	// Measure, if set, estimates the system's capacity while so much work is in
	// progress, and names what bounds it. Unlike Limit, the capacity counts all
	// work: services, attempts that have given up their slots, and RunAuxiliary.
	// Measure is called when more than a few tasks are to run, and again each
	// second that some are held back. It must not call the runner.
	Measure func(inProgress int) (most int, reason string)
	// OnShortage, if set, is told how many tasks can run when the capacity
	// begins to hold work back. It is called as Observe is.
	OnShortage func(most int, reason string)
	// Queued says that the Executor passes attempts to a queue of its own, and
	// calls Attempt.Begin when one leaves it. Until then it counts as Pending.
	Queued bool
	// Headroom, if set, says how many more tasks the machine has room for just
	// now. It is asked a few times a second at most, and must not call the
	// runner. One task may run whatever it says.
	Headroom func() int
	// MemoryLimit, if set, bounds the sum of the running tasks' Memory. Services count
	// but never wait, and one task may always run beside them. It is asked whenever a
	// task makes the first reservation, and must not call the runner.
	MemoryLimit func() int64
	// OnMemoryWait, if set, is told the limit the first time that it holds a task back.
	OnMemoryWait func(limit int64)
	// Tokens, if set, bounds the slots in use as well as Limit does.
	Tokens Tokens
	// Resources gives the number of units of each resource that tasks may use.
	Resources map[string]int
	// Spacing is the time from one start to the next, retries included.
	Spacing time.Duration
	// FailFast stops the running tasks at the first failure and starts no more.
	FailFast bool
	// MaxFailures, if not zero, starts no more tasks after so many failures.
	MaxFailures int
	// KeepOpen makes the run last until its context ends or it halts, with its
	// services up, and allows Restart and Stop. Every task is then kept in memory.
	KeepOpen bool
	// EndsByItself has a run with KeepOpen end as one without, until a task is
	// stopped by hand or brought back from its end.
	EndsByItself bool
	// Observe gets every event, one at a time and in order. It may call the
	// runner's methods. While it blocks, nothing new is executed, but running
	// tasks can still be stopped.
	Observe func(Event[T])
	// Record gets every event as Observe does, but apart from it: the end of an
	// attempt is recorded even while Observe blocks. It is for a log that must
	// be complete if the program is killed.
	Record func(Event[T])
}

// Runner runs tasks. Its methods may be called from any goroutine.
type Runner[T any] struct {
	executor Executor[T]
	options  Options[T]
	alarms   *timer.Queue[alarm[T]]
	workers  sync.WaitGroup
	// wake tells Run that there are events to deliver, or that all is done.
	wake chan struct{}

	mu      sync.Mutex
	ctx     context.Context // nil until Run
	stopAll context.CancelCauseFunc
	counts  Counts

	observer, recorder outbox[T]

	live     map[int]*entry[T] // every task that has not ended
	named    map[string]*entry[T]
	kept     []*entry[T] // every task by its ID, under KeepOpen
	services services[T]
	nextID   int
	// jobs and liveJobs count the tasks that are not services.
	jobs, liveJobs int

	ready        readyQueue[T]
	empty        fifo[T]   // pending tasks with no work
	started      fifo[T]   // each about to be taken by a worker goroutine
	nextDispatch time.Time // zero unless a gate has set an alarm

	gates []gate[T]
	// These are in gates too. They have fields because methods of Runner use them.
	resources resourceGate[T]
	slots     slotGate[T]
	capacity  capacityGate[T]
	memory    memoryGate[T]

	closed  bool // no task can be added
	halted  bool // no task can start
	stopped bool // the running tasks were told to stop
}

// New returns a runner. Tasks may be added before Run and while it runs.
func New[T any](executor Executor[T], options Options[T]) *Runner[T] {
	r := &Runner[T]{
		executor: executor,
		options:  options,
		wake:     make(chan struct{}, 1),
		observer: outbox[T]{receive: options.Observe},
		recorder: outbox[T]{receive: options.Record},
		live:     map[int]*entry[T]{},
		named:    map[string]*entry[T]{},
	}
	r.alarms = timer.New(r.onAlarms)
	r.gates = r.newGates()
	return r
}

// Add adds all of the tasks, or none. They may need each other and any task
// that was added before. The caller must rule out cycles, whose tasks would wait for ever.
func (r *Runner[T]) Add(tasks ...Task[T]) (err error) {
	r.update(func(now time.Time) {
		if r.closed {
			err = ErrClosed
			return
		}
		err = r.validate(tasks)
		if err == nil {
			r.add(tasks, now)
		}
	})
	return err
}

// Close says that no more tasks will be added.
func (r *Runner[T]) Close() {
	r.update(func(time.Time) {
		r.closed = true
		r.services.reviewAll()
	})
}

// Counts returns the number of tasks now in each state.
func (r *Runner[T]) Counts() Counts {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.counts
}

// Pending returns the values of some tasks that wait only for a slot: at most
// so many, from among the next to start.
func (r *Runner[T]) Pending(most int) []T {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.ready.some(most)
}

// Run executes the tasks, and returns when the runner is closed or has halted,
// every task has ended and every event was observed. When ctx ends, running
// tasks are stopped and the others cancelled. Call Run once.
func (r *Runner[T]) Run(ctx context.Context) Counts {
	ctx, stopAll := context.WithCancelCause(ctx)
	defer stopAll(nil)
	// The loop below cannot be left to notice the end of ctx, since a slow observer blocks it.
	defer context.AfterFunc(ctx, r.reconsider)()
	r.update(func(time.Time) { r.ctx, r.stopAll = ctx, stopAll })

	for done := false; !done; {
		<-r.wake
		r.mu.Lock()
		done = r.done()
		r.mu.Unlock()
		r.deliver()
	}
	r.alarms.Stop()
	r.workers.Wait()
	return r.Counts()
}

func (r *Runner[T]) done() bool {
	return r.closed && len(r.live) == 0 && (r.halted || !r.staysOpen())
}

// update makes a change from outside a worker goroutine, and starts whatever
// it allows. It never waits for the observer.
func (r *Runner[T]) update(change func(now time.Time)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	r.haltIfStopped(now)
	change(now)
	started := r.dispatch(now)
	r.spawn(started)
	if r.done() || len(r.observer.notices) > 0 || (started == 0 && len(r.observer.events) > 0) {
		r.wakeRun()
	}
}

// reconsider is for a change that has happened outside the runner.
func (r *Runner[T]) reconsider() { r.update(func(time.Time) {}) }

func (r *Runner[T]) wakeRun() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}
