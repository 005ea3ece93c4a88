package queue

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/taskq/taskq/runner"
)

// Missed is the status of ticks that passed while nothing could start the job.
// Ticks that found it busy are runner.Skipped.
const Missed runner.Status = "missed"

// Entry is one row of a job's history: a run, a streak of ticks without one, or a
// time that the job was skipped for its needs. Only a run has an Attempt.Run.
type Entry struct {
	// Serial counts the job's entries from 1.
	Serial int64 `json:"serial"`
	// Result is the last attempt's. For a streak, Ended is its last tick.
	Result
	// Due is the run's time, or the streak's first tick.
	Due      time.Time `json:"due"`
	Started  time.Time `json:"started,omitzero"`
	Attempts int       `json:"attempts,omitempty"`
	// Usages is the Run's, unless Result says it all.
	Usages []AttemptUsage `json:"usages,omitempty"`
	// Ticks is the length of a streak, and zero for any other entry.
	Ticks int `json:"ticks,omitempty"`
	// Replaced is set if the job started over before the run had ended.
	Replaced bool `json:"replaced,omitempty"`
	// Output is all that the run wrote, of which the last OutputCap is stored.
	Output Span `json:"output,omitzero"`
	// OutputEnds, if set, says that so much of its beginning and of its end is stored instead.
	OutputEnds int64 `json:"output_ends,omitempty"`
	// OutputUnmarked is for a run from format 1, which did not mark where its
	// output begins.
	OutputUnmarked bool `json:"output_unmarked,omitempty"`
}

// countsAsFailure leaves out the runs of a job that has since been replaced.
func (e *Entry) countsAsFailure() bool { return e.Failed() && !e.Replaced }

func (e *Entry) key() RowKey { return RowKey{Offset: e.Output.To, Serial: e.Serial} }

func (e *Entry) storedBytes() int64 { return min(e.Output.size(), cmp.Or(2*e.OutputEnds, OutputCap)) }

// storedOutput may have a gap.
func (e *Entry) storedOutput() Span {
	if e.OutputEnds > 0 {
		return e.Output
	}
	return Span{max(e.Output.From, e.Output.To-OutputCap), e.Output.To}
}

// History is what a record knows of its history without reading the entries.
type History struct {
	// Runs and Serial count all the runs and entries there have been. The output
	// of the next run begins at OutputEnd.
	Runs      int   `json:"runs,omitempty"`
	Serial    int64 `json:"serial,omitempty"`
	OutputEnd int64 `json:"output_end,omitempty"`
	// Streak is the latest streak of ticks, which is stored as an entry only
	// when it can grow no more.
	Streak *Entry `json:"streak,omitempty"`
	Kept   Totals `json:"kept,omitzero"`
}

// Totals sums up the stored entries.
type Totals struct {
	Entries int   `json:"entries,omitempty"`
	Bytes   int64 `json:"bytes,omitempty"`
	Failed  int   `json:"failed,omitempty"`
	// Oldest and LastFailure are when those entries ended.
	Oldest      time.Time `json:"oldest,omitzero"`
	LastFailure time.Time `json:"last_failure,omitzero"`
}

func (t *Totals) count(e *Entry) {
	t.Entries++
	t.Bytes += e.storedBytes()
	t.Oldest = earliest(t.Oldest, e.Ended)
	if e.countsAsFailure() {
		t.Failed++
		t.LastFailure = e.Ended
	}
}

// add counts a new entry, and returns it with its serial number.
func (h *History) add(e Entry) Entry {
	h.Serial++
	e.Serial = h.Serial
	h.Kept.count(&e)
	return e
}

// FailedRuns counts the failures in the job's history.
func (r *Record) FailedRuns(now time.Time) int {
	if r.isPastKeep(r.History.Kept.LastFailure, now) { // No worker has trimmed them yet.
		return 0
	}
	return r.History.Kept.Failed
}

// runEntry describes the current run as if it ended with the result.
func (r *Record) runEntry(result Result) Entry {
	return Entry{
		Result: result, Due: r.Run.Due, Started: r.Run.Started, Attempts: r.Run.Attempts, Replaced: r.Run.Replaced,
		Output: Span{r.History.OutputEnd, r.Output.End}, OutputEnds: r.Output.Ends, Usages: r.Run.Usages,
	}
}

// recordRun moves the current run into the history. A remote job has none:
// its submitter reports on it.
func (d *draft) recordRun(result Result) {
	if n := len(d.Run.Usages); n > 0 && d.Run.Usages[n-1].Attempt == d.Run.Attempts {
		result.Usage = d.Run.Usages[n-1].Usage // A run that is cancelled or given up has no result of its command.
	}
	entry := d.runEntry(result)
	if entry.Attempts == 1 {
		entry.Usages = nil
	}
	d.History.Runs, d.Run = d.Run.Number, nil
	d.JustEnded = append(d.JustEnded, entry)
	if d.Spec.Remote == nil {
		d.History.OutputEnd = d.Output.End
		d.entries = append(d.entries, d.History.add(entry))
	}
}

// recordTicks adds ticks that had no run to the streak, or begins another.
func (d *draft) recordTicks(ticks Entry) {
	d.JustEnded = append(d.JustEnded, ticks)
	if streak := d.History.Streak; streak != nil && streak.Status == ticks.Status && streak.Reason == ticks.Reason {
		ticks.Due, ticks.Ticks = streak.Due, streak.Ticks+ticks.Ticks
	} else {
		d.closeStreak()
	}
	d.History.Streak = &ticks
}

func (d *draft) closeStreak() {
	if streak := d.History.Streak; streak != nil {
		d.recordWithoutOutput(*streak)
		d.History.Streak = nil
	}
}

// recordSkip is for a job that is skipped for its needs. That ends no run.
func (d *draft) recordSkip(result Result) {
	result.Attempt.Version = d.Version
	d.recordWithoutOutput(Entry{Result: result, Due: d.now})
}

func (d *draft) recordWithoutOutput(entry Entry) {
	entry.Output = Span{d.History.OutputEnd, d.History.OutputEnd}
	d.entries = append(d.entries, d.History.add(entry))
}

// storedEntries returns the entries that the store has of a job, in no order.
func (r *Record) storedEntries(ctx context.Context, store OutputStore) ([]Entry, error) {
	if r.History.Kept.Entries == 0 {
		return nil, nil
	}
	rows, err := store.Rows(ctx, string(r.Name))
	entries := make([]Entry, len(rows))
	for i, row := range rows {
		if json.Unmarshal(row.Data, &entries[i]) != nil || entries[i].key() != row.Key {
			// It is shown, and is trimmed in its turn like any other.
			oldest := r.History.Kept.Oldest
			entries[i] = Entry{
				Serial: row.Key.Serial, Due: oldest, Output: Span{row.Key.Offset, row.Key.Offset},
				Result: Result{
					Status: runner.Status(Damaged), Exit: -1, Reason: "this entry cannot be read", Ended: oldest,
				},
			}
		}
	}
	// Later entries would repeat what the record has as its run or its streak.
	return slices.DeleteFunc(entries, func(e Entry) bool { return e.Serial > r.History.Serial }), err
}

// Entries returns a job's history, oldest first. A run in progress is in it once
// it has started, with the job's state for a status. So are ticks that are being
// missed.
func (q Queue) Entries(ctx context.Context, r *Record) ([]Entry, error) {
	entries, err := r.storedEntries(ctx, q)
	if err != nil {
		return nil, err
	}
	now := q.Now().UTC()
	d := newDraft(string(r.Name), r, now)
	d.missEarlierTicks()
	d.closeStreak()
	entries = slices.DeleteFunc(append(entries, d.entries...), func(e Entry) bool { return r.isPastKeep(e.Ended, now) })
	if current, started := r.CurrentRun(); started {
		entries = append(entries, current)
	}
	slices.SortStableFunc(entries, func(a, b Entry) int {
		return cmp.Or(a.Due.Compare(b.Due), cmp.Compare(a.Attempt.Run, b.Attempt.Run))
	})
	return entries, nil
}

// CurrentRun describes the run in progress, if one has started.
func (r *Record) CurrentRun() (entry Entry, started bool) {
	if r.Run == nil || (r.Attempt == nil && r.Run.Attempts == 0) {
		return Entry{}, false
	}
	entry = r.runEntry(Result{Status: runner.Status(r.State), Exit: -1, Attempt: r.LatestAttempt()})
	if r.Attempt != nil {
		entry.Attempts++
		entry.Started = cmp.Or(entry.Started, r.Attempt.Started)
	}
	return entry, true
}
