package runner

import (
	"sync"
	"time"
)

// Kind says what an Event reports.
type Kind int

// A task's events are, for each attempt, an optional Scheduled, then Started
// and Ended. A task that ends while it waits gets an Ended with no Start.
// Exactly one of a task's events is Final, and it is the last, unless
// Restarted begins them anew.
const (
	// Scheduled reports that the task waits for the time in Due.
	Scheduled Kind = iota + 1
	// Started comes before the Executor is called.
	Started
	// Ready reports that a service has released its dependants.
	Ready
	// Ended comes after the Executor has returned.
	Ended
	// TickSkipped reports a tick that found its task pending or running.
	TickSkipped
	// Began reports that the work of a Queued attempt has begun.
	Began
	// Restarted reports that the task starts over. Its earlier result no longer counts.
	Restarted
)

// Event is a change in the state of one task.
type Event[T any] struct {
	Kind  Kind
	Value T
	// ID, Attempt and Slot are as in Attempt. Attempt is 0 if there was none.
	ID, Attempt, Slot int
	// Due is when the attempt could have started, had a slot been free.
	Due, Start, End time.Time
	// Result is set for Ended, and its Carried for Started and Ready too.
	Result
	// Queued marks a Started whose work begins later, if at all. See Options.Queued.
	Queued bool
	// Retrying marks an Ended that another attempt follows.
	Retrying bool
	// Final marks the Ended after which the task never runs again, short of a Restart.
	Final bool
	// ByHand marks an Ended that Restart or Stop brought about.
	ByHand bool
	// Releases marks a Final after which the task's dependants may start.
	Releases bool
}

// Counts is the number of tasks in each state.
type Counts struct {
	// Waiting tasks wait for a time or a need, Pending ones for a slot or another gate.
	Waiting, Pending, Running int
	// Ended tasks, by status. Failed includes timeouts, but not Allowed: the
	// failures of tasks with AllowFailure. A repeat counts once for each run.
	OK, Failed, Allowed, Cancelled, Skipped int
	// UpToDate counts those among OK that had no work to do.
	UpToDate int
	// Cached counts those among UpToDate whose result was restored.
	Cached int
}

// outbox holds events for one receiver, which is called without the runner's lock.
type outbox[T any] struct {
	receive func(Event[T]) // nil if nobody listens
	// busy is held during a flush, and guards spare. It is taken before the
	// runner's lock, which guards events and notices.
	busy          sync.Mutex
	events, spare []Event[T]
	// notices are calls that concern no task. They go ahead of the events.
	notices []func()
}

func (o *outbox[T]) add(event *Event[T]) {
	if o.receive != nil {
		o.events = append(o.events, *event)
	}
}

// flush returns once all that was added so far has been received.
func (o *outbox[T]) flush(runner *sync.Mutex) {
	o.busy.Lock()
	defer o.busy.Unlock()
	runner.Lock()
	events, notices := o.events, o.notices
	o.events, o.notices = o.spare[:0], nil
	runner.Unlock()
	for _, notice := range notices {
		notice()
	}
	for _, event := range events {
		o.receive(event)
	}
	clear(events)
	o.spare = events
}

func (r *Runner[T]) emit(e *entry[T], event Event[T]) {
	event.Value, event.ID = e.Value, e.id
	r.recorder.add(&event)
	r.observer.add(&event)
}

func (r *Runner[T]) record() {
	if r.recorder.receive != nil {
		r.recorder.flush(&r.mu)
	}
}

// deliver returns once every event so far has been recorded and observed.
func (r *Runner[T]) deliver() {
	r.record()
	r.observer.flush(&r.mu)
}
