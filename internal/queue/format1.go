package queue

import (
	"encoding/json"
	"time"

	"github.com/taskq/taskq/runner"
)

// record1 is a record in format 1, which holds the job, its run and its attempt
// side by side. Only the migration reads it.
type record1 struct {
	Name    Text      `json:"name"`
	Request string    `json:"request,omitempty"`
	Added   time.Time `json:"added"`
	Spec    Spec      `json:"spec"`
	State   State     `json:"state"`
	// Due is the time of a run, of a retry or, while the job runs, of its replacement.
	Due         time.Time `json:"due,omitzero"`
	First       time.Time `json:"first,omitzero"`
	Tick        time.Time `json:"tick,omitzero"`
	Expires     time.Time `json:"expires,omitzero"`
	Runs        int       `json:"runs,omitempty"`
	Skipped     int       `json:"skipped,omitempty"`
	BadRuns     int       `json:"bad_runs,omitempty"`
	Failures    int       `json:"failures,omitempty"`
	Losses      int       `json:"losses,omitempty"`
	Ticket      string    `json:"ticket,omitempty"`
	Worker      string    `json:"worker,omitempty"`
	Started     time.Time `json:"started,omitzero"`
	Stop        int       `json:"stop,omitempty"`
	Hold        bool      `json:"hold,omitempty"`
	Last        *Result   `json:"last,omitempty"`
	OutputBase  int64     `json:"output_base,omitempty"`
	OutputStart int64     `json:"output_start,omitempty"`
	OutputEnd   int64     `json:"output_end,omitempty"`
}

// decodeFormat1 also returns what that format tells of past runs: the last one at most.
func decodeFormat1(data []byte) (*Record, []Entry, error) {
	var old record1
	if err := json.Unmarshal(data, &old); err != nil {
		return nil, nil, err
	}
	r := &Record{
		Name: old.Name, Request: old.Request, State: old.State,
		Job:   Job{Version: 1, Spec: old.Spec, Added: old.Added, Paused: old.Hold},
		Ticks: Ticks{First: old.First, Next: old.Tick, Fired: old.Runs, Skipped: old.Skipped},
		Due:   old.Due, Expires: old.Expires, Last: old.Last, BadRuns: old.BadRuns,
		Output:  Output{Base: old.OutputBase, Start: old.OutputStart, End: old.OutputEnd},
		History: History{Runs: old.Runs, OutputEnd: old.OutputEnd},
	}
	latest := Attempt{
		Version: 1, Run: max(old.Runs, 1), Number: old.Failures + old.Losses, Worker: old.Worker, Started: old.Started,
	}
	if r.Last != nil {
		r.Last.Attempt = latest
	}
	if r.queued() || latest.Number > 0 {
		old.readRun(r, latest)
	} else if r.Last != nil {
		return r, []Entry{old.lastRun(r)}, nil
	}
	return r, nil, nil
}

// readRun gives r the run that is in progress.
func (old *record1) readRun(r *Record, latest Attempt) {
	// Format 1 does not say when the run was due. It was no earlier than this.
	due := old.Added
	if old.Last != nil {
		due = old.Last.Ended
	}
	r.Run = &Run{
		Number: latest.Run, Due: due, Ticket: old.Ticket, Queued: due, Attempts: latest.Number,
		Failures: old.Failures, Losses: old.Losses,
	}
	if r.Run.Attempts > 0 {
		r.Run.Started, r.Run.Previous = old.Started, latest
	}
	r.History.Runs = latest.Run - 1
	if r.History.Runs == 0 {
		r.History.OutputEnd = old.OutputBase
	}
	if old.State == Running {
		r.start(old.Worker, old.Started)
		r.Attempt.Stop = old.Stop
		r.Run.Due = earliest(due, old.Started) // Added may be that of a replacement.
		r.Run.Replaced = !old.Due.IsZero() || (old.Spec.Repeats() && old.Runs == 0 && old.Added.After(old.Started))
	} else {
		r.Run.Resume, r.Due = old.Due, time.Time{}
	}
}

// lastRun makes the last result the whole of r's history.
func (old *record1) lastRun(r *Record) Entry {
	entry := Entry{
		Result: *r.Last, Due: old.Started, Started: old.Started, Attempts: 1,
		Output: Span{old.OutputBase, old.OutputEnd},
	}
	if old.Started.IsZero() || (r.Last.Status == runner.Cancelled && old.Started.Before(old.Added)) {
		entry.Due, entry.Attempts = r.Last.Ended, 0
	}
	if old.Runs > 1 {
		entry.Output.From, entry.OutputUnmarked = old.OutputEnd, true
	}
	r.History.Runs = entry.Attempt.Run
	return r.History.add(entry)
}
