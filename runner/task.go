package runner

import (
	"context"
	"time"
)

// Task is a unit of work and the rules for when it runs.
type Task[T any] struct {
	// Value is for the Executor and the observer; the runner never reads it.
	Value T
	// Name lets other tasks need this one. It is unique, or empty.
	Name string
	// Needs names the tasks that must succeed first.
	Needs []string
	// After names tasks that must end first, in whatever way. One that has not been added does not count.
	After []string
	// Empty marks a task with no work. It succeeds as soon as it is due, with no
	// slot and no call of the Executor.
	Empty bool
	// Delay counts from Add or, with Needs, from when the last need ended.
	Delay time.Duration
	// At is the earliest start. See the timer package for which clock counts.
	At time.Time
	// Priority orders the ready tasks: the higher starts first. A task's needs
	// are raised to its priority.
	Priority int
	// Rank orders the ready tasks of one priority: the higher starts first, and
	// equals in the order in which they became ready. Needs do not inherit it.
	Rank int64
	// Slots is how much of the limit the task takes: at least one slot, and at
	// most all. While it waits for them, no later task starts.
	Slots int
	// Memory is how many bytes it reserves while it runs. While it waits for them, no later task starts.
	Memory int64
	// LearnsMemory raises Memory to the peak of each attempt, for those that follow.
	LearnsMemory bool
	// Uses are the resources that it holds while it runs. While it waits for
	// one it holds no slot, and only the later users of that resource wait behind it.
	Uses []Use
	// Retries is the number of extra attempts after a failure or a timeout.
	Retries int
	// Backoff is the pause before the first retry. It doubles each time, up to
	// five minutes or its own value if that is larger. It starts over for a
	// service that has been up for ten seconds.
	Backoff time.Duration
	// AllowFailure keeps a failure from failing the run or the dependants.
	AllowFailure bool
	// Conditional says that the Executor may leave the task out, as Skipped.
	Conditional bool
	// Service marks a task that holds no slot, releases its dependants with
	// Attempt.Ready, and is stopped as a success when they have ended. However
	// the run ends, it is not stopped before they have. From a failure until its
	// retry is ready, none of them starts. Indirect dependants count too.
	Service bool
	// Repeat, if set, returns the first tick later than the given time, or the
	// zero time when there is none. A tick that finds the task still pending
	// or running is skipped.
	Repeat func(after time.Time) time.Time
	// Times ends a repeat after so many runs. Zero is for ever.
	Times int

	// Progress is for a run that goes on where another has ended. It needs Options.KeepOpen.
	Progress Progress
}

// Executor runs an attempt, and is called for many at a time. When ctx ends, it
// stops the work before it returns; context.Cause says why.
type Executor[T any] func(ctx context.Context, attempt Attempt[T]) Result

// Attempt is one execution of a task.
type Attempt[T any] struct {
	Value T
	// ID numbers the tasks in the order they were added, from 0.
	ID int
	// Number counts the attempts, from 1; each tick of a repeat starts over.
	Number int
	// Restarted is set in the attempts that follow a Restart.
	Restarted bool
	// Carried is set in the first attempt of a service that is Up.
	Carried bool
	// Priority is the task's own, or the higher one of a dependant.
	Priority int
	// Slot is the lowest free number from 1 at the start. A service has 0.
	Slot int
	// Units lists the units that it holds of each resource, by number from 0.
	Units map[string][]int
	// Ready releases the dependants of a service.
	Ready func()
	// Begin is nil unless Options.Queued is set.
	Begin func()
	// FreeSlot lets another task start before the Executor has returned.
	FreeSlot func()
	// AwaitRoom is for when the work cannot start for want of something.
	AwaitRoom AwaitRoom
}

// Result is how an attempt ended.
type Result struct {
	Status Status
	// Exit is the exit status, or -1 if there is none.
	Exit int
	// Reason explains a status other than OK: "exit 3", "timed out after 10m".
	Reason string
	// Worker names the machine that did the work, if it was another one.
	Worker string
	// Waited is the time that passed in the Executor before the work began.
	Waited time.Duration
	// UpToDate marks an OK for which there was no work to do.
	UpToDate bool
	// Cached marks one of those whose result was restored from a cache.
	Cached bool
	// Carried marks what is no news: an event that Task.Progress has brought
	// about, or the end of an attempt whose work goes on in the next run.
	Carried bool
	Usage
}

// Usage is what an attempt's processes took. A zero was not measured.
type Usage struct {
	CPU time.Duration
	// Memory is the peak of all of them together, in bytes.
	Memory int64
}

// Status is the outcome of an attempt or a task.
type Status string

// The statuses. The runner gives Skipped to a task whose need has failed. An
// Executor may give it to one that it leaves out, whose dependants then go on.
const (
	OK        Status = "ok"
	Failed    Status = "failed"
	TimedOut  Status = "timeout"
	Cancelled Status = "cancelled"
	Skipped   Status = "skipped"
)

// IsFailure is true of a failure and of a timeout.
func (s Status) IsFailure() bool { return s == Failed || s == TimedOut }
