package queue

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/taskq/taskq/runner"
)

// State is where a job is in its life: one of these, or a runner.Status.
type State string

// The states of a job that has not finished.
const (
	Scheduled State = "scheduled"
	Ready     State = "ready"
	Running   State = "running"
	Paused    State = "paused"
)

// Record is all that is stored of a job, but for its output.
type Record struct {
	Name Text `json:"name"`
	// Revision is new with every change.
	Revision string `json:"revision"`
	// Request names the last command that changed the job, so that a command
	// whose answer was lost does not act twice.
	Request string    `json:"request,omitempty"`
	Added   time.Time `json:"added"`
	Spec    Spec      `json:"spec"`
	State   State     `json:"state"`

	// Due is when the next run or retry starts. While the job is in the line,
	// it is set only if the job was given a new time meanwhile.
	Due time.Time `json:"due,omitzero"`
	// First and Tick are a repeat's first tick and its next one.
	First time.Time `json:"first,omitzero"`
	Tick  time.Time `json:"tick,omitzero"`
	// Expires is when the record is deleted.
	Expires time.Time `json:"expires,omitzero"`

	Runs    int `json:"runs,omitempty"`
	Skipped int `json:"skipped,omitempty"`
	// BadRuns counts the runs that failed or were cancelled.
	BadRuns int `json:"bad_runs,omitempty"`
	// Failures and Losses count the current run's failed attempts, and those
	// whose worker died.
	Failures int `json:"failures,omitempty"`
	Losses   int `json:"losses,omitempty"`

	// Ticket is new each time the job joins the line.
	Ticket  string    `json:"ticket,omitempty"`
	Worker  string    `json:"worker,omitempty"`
	Started time.Time `json:"started,omitzero"`
	// Stop asks the worker to stop the job, with this signal.
	Stop int `json:"stop,omitempty"`
	// Hold keeps the job from starting again.
	Hold bool    `json:"hold,omitempty"`
	Last *Result `json:"last,omitempty"`

	// The stored output is the chunks that end between these offsets. It began
	// at OutputBase: what is missing from there on was dropped for the cap.
	OutputBase  int64 `json:"output_base,omitempty"`
	OutputStart int64 `json:"output_start,omitempty"`
	OutputEnd   int64 `json:"output_end,omitempty"`
}

// Result is how an attempt ended.
type Result struct {
	Status runner.Status `json:"status"`
	// Exit is -1 if there is no exit status.
	Exit   int       `json:"exit"`
	Reason Text      `json:"reason,omitempty"`
	Ended  time.Time `json:"ended"`
}

// Failed reports a failure or a timeout.
func (r Result) Failed() bool { return r.Status == runner.Failed || r.Status == runner.TimedOut }

// Finished reports whether the job will not run again by itself.
func (r *Record) Finished() bool {
	return r.State != Scheduled && r.State != Paused && !r.inLine()
}

// Unfinished reports whether a bare wait or a draining worker waits for the job.
func (r *Record) Unfinished() bool {
	return !r.Spec.Repeats() && (r.State == Scheduled || r.inLine())
}

func (r *Record) inLine() bool { return r.State == Ready || r.State == Running }

// Next is when the job is next due, or zero.
func (r *Record) Next() time.Time {
	if r.Hold {
		return time.Time{}
	}
	return earliest(r.Due, r.Tick)
}

// WakeAt is when the passing of time next changes the record, or zero.
func (r *Record) WakeAt() time.Time {
	switch {
	case r.Hold:
		return r.Expires
	case r.State == Scheduled:
		return earliest(r.Next(), r.Expires)
	}
	return earliest(r.Tick, r.Expires)
}

func earliest(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

// Encode returns the stored form of the record.
func (r *Record) Encode() ([]byte, error) { return json.Marshal(r) }

// Decode is the reverse of Encode.
func Decode(data []byte) (*Record, error) {
	var r Record
	if err := json.Unmarshal(data, &r); err != nil {
		return nil, fmt.Errorf("%w: a job's record is damaged: %w", ErrUnusable, err)
	}
	return &r, nil
}
