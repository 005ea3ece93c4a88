package queue

import (
	"time"

	"github.com/taskq/taskq/runner"
)

// State is where a job is in its life: one of these, or a runner.Status.
type State string

// The states that are not the status of a finished job.
const (
	Scheduled State = "scheduled"
	// Waiting is for a job whose needs have not ended.
	Waiting State = "waiting"
	Ready   State = "ready"
	Running State = "running"
	Paused  State = "paused"
	// Damaged is for a record that cannot be read. Only its name is known.
	Damaged State = "damaged"
)

// Skipped is the state of a job of which a need did not succeed.
const Skipped = State(runner.Skipped)

// Record is all that is stored under a job's name, but for its output and the
// entries of its history.
type Record struct {
	Name Text `json:"name"`
	// Revision is new with every change. The store keeps it beside the record.
	Revision string `json:"-"`
	// Request names the last command that changed the job, so that a command
	// whose answer was lost does not act twice.
	Request string `json:"request,omitempty"`
	State   State  `json:"state"`
	Job     `json:"job"`

	// Due is when a run begins that is not a tick's.
	Due   time.Time `json:"due,omitzero"`
	Ticks Ticks     `json:"ticks,omitzero"`
	// Verdict is the one on its needs that the rules have applied, and latestVerdict
	// the store's when the record was read. Delay counts from when the needs are met.
	Verdict       Outcome `json:"verdict,omitempty"`
	latestVerdict Outcome
	Delay         time.Duration `json:"delay,omitempty"`
	// Inherited is the highest priority that a dependant has passed on.
	Inherited *int     `json:"inherited,omitempty"`
	Lateness  Lateness `json:"lateness,omitzero"`
	// Expires is when the record is deleted.
	Expires time.Time `json:"expires,omitzero"`

	// Run is nil between runs, and Attempt unless the job is running.
	Run     *Run     `json:"run,omitempty"`
	Attempt *Attempt `json:"attempt,omitempty"`
	// Last is the latest result that counts for the job.
	Last *Result `json:"last,omitempty"`
	// BadRuns counts the runs that did not succeed since the job started over.
	BadRuns int `json:"bad_runs,omitempty"`

	Output  Output  `json:"output,omitzero"`
	History History `json:"history,omitzero"`

	// JustEnded is the runs and the ticks without a run that were ended by the
	// change which returned this record. It is not stored.
	JustEnded []Entry `json:"-"`

	// adopted is set if the record only stands for a call of this hook, which another worker left.
	adopted Hook
	// damage is set if the record is Damaged.
	damage *damage
}

// Job is what the user asked for.
type Job struct {
	// Version counts from 1, and rises with each replacement and each edit.
	Version int       `json:"version"`
	Spec    Spec      `json:"spec"`
	Added   time.Time `json:"added"`
	// Paused keeps any further attempt from starting.
	Paused bool `json:"paused,omitempty"`
}

// Ticks is how far a repeat has come since it started over.
type Ticks struct {
	First time.Time `json:"first,omitzero"`
	// Next is zero once the job has had all its runs.
	Next    time.Time `json:"next,omitzero"`
	Fired   int       `json:"fired,omitempty"`
	Skipped int       `json:"skipped,omitempty"`
}

// Run is one execution of a job, from when it is due until its last attempt has ended.
type Run struct {
	// Number counts from 1, through all versions of the job.
	Number int       `json:"number"`
	Due    time.Time `json:"due"`
	// Ticket is new each time the run joins the ready queue, as it did at Queued
	// and with that Priority.
	Ticket   string    `json:"ticket,omitempty"`
	Priority int       `json:"priority,omitempty"`
	Queued   time.Time `json:"queued,omitzero"`
	// Lane is the name of the one that it joined.
	Lane string `json:"lane,omitempty"`
	// Resume is when it joins again, after a failed attempt or a pause.
	Resume time.Time `json:"resume,omitzero"`
	// Replaced is set if the job started over during an attempt. The run ends
	// with that attempt, and its result counts for nothing but the history.
	Replaced bool `json:"replaced,omitempty"`

	// Attempts counts those that have ended. The first began at Started, and
	// Previous is the last.
	Attempts int       `json:"attempts,omitempty"`
	Started  time.Time `json:"started,omitzero"`
	Previous Attempt   `json:"previous,omitzero"`
	// Usages has the latest mostUsages of them that were measured.
	Usages []AttemptUsage `json:"usages,omitempty"`
	// Failures counts the attempts that failed, and Losses those whose worker died.
	Failures int `json:"failures,omitempty"`
	Losses   int `json:"losses,omitempty"`
}

// Attempt is one start of a job's command.
type Attempt struct {
	// Version and Run say what it is an attempt of.
	Version int `json:"version"`
	Run     int `json:"run"`
	// Number is what the command finds in TASKQ_ATTEMPT.
	Number  int       `json:"number,omitempty"`
	Worker  string    `json:"worker,omitempty"`
	Started time.Time `json:"started,omitzero"`
	// Stop asks the worker to stop the command, with this signal.
	Stop int `json:"stop,omitempty"`
	// Interrupted is set if a command has stopped it in its worker's place. However it then exits, it is cancelled.
	Interrupted bool `json:"interrupted,omitempty"`
	// Ask is what the worker of a remote job last wanted of its submitter.
	Ask *Ask `json:"ask,omitempty"`
}

// Usage is as runner.Usage. A figure that was not measured is zero.
type Usage struct {
	CPU    time.Duration `json:"cpu,omitempty"`
	Memory int64         `json:"memory,omitempty"`
}

// AttemptUsage is the Usage of one of a run's attempts, which count from 1.
type AttemptUsage struct {
	Attempt int `json:"attempt"`
	Usage
}

// Result is how an attempt ended.
type Result struct {
	Status runner.Status `json:"status"`
	// Exit is -1 if there is no exit status.
	Exit   int  `json:"exit"`
	Reason Text `json:"reason,omitempty"`
	Usage
	// The rules fill in Ended and Attempt. If the run ended without an attempt,
	// that has only a Version and a Run.
	Ended   time.Time `json:"ended"`
	Attempt Attempt   `json:"attempt,omitzero"`
}

// Failed reports a failure or a timeout.
func (r Result) Failed() bool { return r.Status == runner.Failed || r.Status == runner.TimedOut }

// Output places a job's output in its stream, by offsets that count both
// stdout and stderr through all runs.
type Output struct {
	// Base is where the job was last added or retried.
	Base int64 `json:"base,omitempty"`
	// All from Start to End is stored. Before Start, only the history keeps any.
	Start int64 `json:"start,omitempty"`
	End   int64 `json:"end,omitempty"`
	// Ends, if set, is how much is stored of both the beginning and the end of a run,
	// in place of its last OutputCap.
	Ends int64 `json:"ends,omitempty"`
	// Restart is where the output of a remote job's latest start begins.
	Restart int64 `json:"restart,omitempty"`
}

// Finished reports whether the job will not run again by itself.
func (r *Record) Finished() bool {
	return r.State != Scheduled && r.State != Waiting && r.State != Paused && !r.queued()
}

// Awaited reports whether a bare wait or a draining worker waits for the job.
// For a Waiting job, they wait for its needs.
func (r *Record) Awaited() bool {
	return !r.Spec.Repeats() && (r.State == Scheduled || r.queued())
}

// queued reports whether the job has a place in the ready queue, which it keeps
// while it runs.
func (r *Record) queued() bool { return r.State == Ready || r.State == Running }

// Ticket tells one stay in the ready queue from any other. It is empty outside one.
func (r *Record) Ticket() string {
	if !r.queued() {
		return ""
	}
	return r.Run.Ticket
}

// Replaced reports whether the job waits for an attempt of an earlier version to end.
func (r *Record) Replaced() bool { return r.Run != nil && r.Run.Replaced }

// LatestAttempt is the one that runs or ran last. It has no Worker if there is none.
func (r *Record) LatestAttempt() Attempt {
	switch {
	case r.Attempt != nil:
		return *r.Attempt
	case r.Run != nil && r.Run.Attempts > 0:
		return r.Run.Previous
	case r.Last != nil:
		return r.Last.Attempt
	}
	return Attempt{}
}

// start begins an attempt of a job that is ready.
func (r *Record) start(worker string, now time.Time) {
	r.State = Running
	r.Attempt = &Attempt{
		Version: r.Version, Run: r.Run.Number, Number: r.Run.Failures + r.Run.Losses + 1, Worker: worker, Started: now,
	}
}

// Next is when the job is next due, or zero.
func (r *Record) Next() time.Time {
	switch {
	case r.Paused, r.heldByNeeds():
		return time.Time{}
	case r.Run != nil:
		return earliest(r.Due, earliest(r.Run.Resume, r.Ticks.Next))
	}
	return earliest(r.Due, r.Ticks.Next)
}

// StartAt is Next, unless the job has to wait for something other than the time.
func (r *Record) StartAt() time.Time {
	if r.Replaced() {
		return time.Time{}
	}
	return r.Next()
}

// WakeAt is when the passing of time next changes the record, or zero.
func (r *Record) WakeAt() time.Time {
	alarm, _ := r.alarmAt()
	return earliest(earliest(r.StartAt(), r.Expires), earliest(r.trimAt(), alarm))
}

func earliest(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

// hasCome is false for the zero time.
func hasCome(t, now time.Time) bool { return !t.IsZero() && !t.After(now) }

// Priority is the job's own, or the higher one of a job that needs it.
func (r *Record) Priority() int { return higher(r.Spec.Priority, r.Inherited) }

func (r *Record) runsAs(worker, ticket string) bool {
	return r != nil && r.Attempt != nil && r.Attempt.Worker == worker && r.Ticket() == ticket
}

// SameAttempt reports whether r, which may be nil, is still running the attempt
// that claimed was.
func (r *Record) SameAttempt(claimed *Record) bool {
	return claimed.Attempt != nil && r.runsAs(claimed.Attempt.Worker, claimed.Ticket())
}
