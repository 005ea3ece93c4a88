package queue

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/taskq/taskq/internal/job/command"
	"github.com/taskq/taskq/runner"
)

// record1 is a record in format 1, which holds the job, its run and its attempt
// side by side. It is still written while a pool has workers that know no other.
type record1 struct {
	Name     Text      `json:"name"`
	Revision string    `json:"revision"`
	Request  string    `json:"request,omitempty"`
	Added    time.Time `json:"added"`
	Spec     Spec      `json:"spec"`
	State    State     `json:"state"`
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

// legacy marks a record that was read from format 1.
type legacy struct {
	// history is what that format tells of past runs: the last one at most. It is
	// stored with the record's first change in format 2.
	history []Entry
}

// settingsBeyondFormat1 names the settings that format 1 has no place for, and
// that its workers would therefore drop or misread.
func (s Spec) settingsBeyondFormat1() ([]string, error) {
	known := []string{
		"cmd", "argv", "env", "dir", "shell", "timeout", "retries", "backoff", "allow_failure", "no_rerun",
		"when", "at", "delay", "every", "cron", "tz", "times", "remote", "submitter", "name", "attempt", "one_pipe",
	}
	keys := map[string]json.RawMessage{}
	for _, part := range []any{s, s.When, s.Remote} {
		data, err := json.Marshal(part)
		if err == nil && data[0] == '{' {
			err = json.Unmarshal(data, &keys)
		}
		if err != nil {
			return nil, err
		}
	}
	beyond := slices.DeleteFunc(slices.Sorted(maps.Keys(keys)), func(key string) bool { return slices.Contains(known, key) })
	if slices.ContainsFunc(s.Argv, func(argument string) bool { return strings.Contains(argument, command.SlotFromZeroMark) }) {
		beyond = append(beyond, "{slot-1}")
	}
	return beyond, nil
}

func encodeFormat1(r *Record) ([]byte, error) {
	latest := r.LatestAttempt()
	old := record1{
		Name: r.Name, Revision: r.Revision, Request: r.Request, Added: r.Added, Spec: r.Spec, State: r.State,
		Due: r.Due, First: r.Ticks.First, Tick: r.Ticks.Next, Expires: r.Expires,
		Runs: r.Ticks.Fired, Skipped: r.Ticks.Skipped, BadRuns: r.BadRuns, Worker: latest.Worker, Started: latest.Started, Hold: r.Paused,
		OutputBase: r.Output.Base, OutputStart: r.Output.Start, OutputEnd: r.Output.End,
	}
	old.Spec.Origin = Origin{}
	if run := r.Run; run != nil {
		old.Due, old.Failures, old.Losses, old.Ticket = earliest(r.Due, run.Resume), run.Failures, run.Losses, run.Ticket
	}
	if r.Attempt != nil {
		old.Stop = r.Attempt.Stop
	}
	if r.Last != nil {
		old.Last = new(*r.Last)
		old.Last.Attempt = Attempt{}
	}
	beyond, err := old.Spec.settingsBeyondFormat1()
	if err != nil {
		return nil, err
	}
	if len(beyond) > 0 {
		return nil, needsFormat2{beyond[0]}
	}
	return json.Marshal(old)
}

func decodeFormat1(data []byte) (*Record, error) {
	var old record1
	if err := json.Unmarshal(data, &old); err != nil {
		return nil, err
	}
	r := &Record{
		Name: old.Name, Revision: old.Revision, Request: old.Request, State: old.State,
		Job:   Job{Version: 1, Spec: old.Spec, Added: old.Added, Paused: old.Hold},
		Ticks: Ticks{First: old.First, Next: old.Tick, Fired: old.Runs, Skipped: old.Skipped},
		Due:   old.Due, Expires: old.Expires, Last: old.Last, BadRuns: old.BadRuns,
		Output:  Output{Base: old.OutputBase, Start: old.OutputStart, End: old.OutputEnd},
		History: History{Runs: old.Runs, OutputEnd: old.OutputEnd},
		legacy:  &legacy{},
	}
	latest := Attempt{Version: 1, Run: max(old.Runs, 1), Number: old.Failures + old.Losses, Worker: old.Worker, Started: old.Started}
	if r.Last != nil {
		r.Last.Attempt = latest
	}
	if r.queued() || latest.Number > 0 {
		old.readRun(r, latest)
	} else if r.Last != nil {
		old.readLastRun(r)
	}
	return r, nil
}

// readRun gives r the run that is in progress.
func (old *record1) readRun(r *Record, latest Attempt) {
	// Format 1 does not say when the run was due. It was no earlier than this.
	due := old.Added
	if old.Last != nil {
		due = old.Last.Ended
	}
	r.Run = &Run{Number: latest.Run, Due: due, Ticket: old.Ticket, Queued: due, Attempts: latest.Number, Failures: old.Failures, Losses: old.Losses}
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

// readLastRun makes the last result the whole of r's history.
func (old *record1) readLastRun(r *Record) {
	entry := Entry{Result: *r.Last, Due: old.Started, Started: old.Started, Attempts: 1, Output: Span{old.OutputBase, old.OutputEnd}}
	if old.Started.IsZero() || (r.Last.Status == runner.Cancelled && old.Started.Before(old.Added)) {
		entry.Due, entry.Attempts = r.Last.Ended, 0
	}
	if old.Runs > 1 {
		entry.Output.From, entry.OutputUnmarked = old.OutputEnd, true
	}
	r.History.Runs = entry.Attempt.Run
	r.legacy.history = []Entry{r.History.add(entry)}
}
