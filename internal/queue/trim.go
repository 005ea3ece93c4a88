package queue

import (
	"cmp"
	"context"
	"slices"
	"time"
)

const (
	// DefaultKeep is how long runs are remembered, and a finished job with them.
	DefaultKeep = 7 * 24 * time.Hour
	// LeastKeep is how long a finished job stays in any case, so that a wait sees its result.
	LeastKeep = 15 * time.Second
	// MostEntries bounds one job's history.
	MostEntries = 1000
	// MostHistoryBytes bounds the output in one job's history.
	MostHistoryBytes = 16 << 20
	// newestEntries are not dropped for their number, or a job that had failed
	// often enough could never show a success.
	newestEntries = 100
)

// Keeps is how long the job's runs are remembered.
func (s *Spec) Keeps() time.Duration { return cmp.Or(s.Keep, DefaultKeep) }

func (s *Spec) keepsJob() time.Duration { return max(s.Keeps(), LeastKeep) }

func (r *Record) isPastKeep(ended, now time.Time) bool {
	return hasCome(ended.Add(r.Spec.Keeps()), now)
}

// trimAt is when old entries are to go, or zero. It is a little late, so that
// they go several at a time; readers leave them out meanwhile.
func (r *Record) trimAt() time.Time {
	if r.History.Kept.Entries == 0 {
		return time.Time{}
	}
	keep := r.Spec.Keeps()
	return r.History.Kept.Oldest.Add(keep).Add(max(keep/16, time.Second))
}

// trim keeps the history within its bounds. Only then are its entries read.
func (d *draft) trim(ctx context.Context, store OutputStore) error {
	kept := d.History.Kept
	if kept.Entries <= MostEntries && kept.Bytes <= MostHistoryBytes && !hasCome(d.trimAt(), d.now) {
		return nil
	}
	var stored []Entry
	if d.before != nil {
		var err error
		stored, err = d.before.storedEntries(ctx, store)
		if err != nil {
			return err
		}
	}
	entries := d.entriesToKeep(slices.Concat(stored, d.entries))
	stays := map[int64]bool{}
	d.History.Kept = Totals{}
	for i := range entries {
		stays[entries[i].Serial] = true
		d.History.Kept.count(&entries[i])
	}
	for _, e := range stored {
		if !stays[e.Serial] {
			d.droppedRows, d.droppedRuns = append(d.droppedRows, e.key()), append(d.droppedRuns, e.Output)
		}
	}
	d.entries = slices.DeleteFunc(d.entries, func(e Entry) bool { return !stays[e.Serial] })
	d.dropped = d.outputOutside(entries)
	return nil
}

// entriesToKeep returns the entries that stay, oldest first. It drops an eighth more
// than it must, so that the next runs have room.
func (d *draft) entriesToKeep(entries []Entry) []Entry {
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Serial, b.Serial) })
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return d.isPastKeep(e.Ended, d.now) })
	entries = dropOldest(entries, MostEntries, newestEntries, func(*Entry) int64 { return 1 })
	return dropOldest(entries, MostHistoryBytes, 1, (*Entry).storedBytes)
}

// dropOldest drops entries if their total size is over the limit: the oldest first, failures
// only when no others are left, and none of the newest.
func dropOldest(entries []Entry, limit int64, newest int, sizeOf func(*Entry) int64) []Entry {
	var total int64
	for i := range entries {
		total += sizeOf(&entries[i])
	}
	if total <= limit {
		return entries
	}
	spared := entries[len(entries)-newest].Serial
	for _, failuresToo := range []bool{false, true} {
		var kept []Entry
		for _, e := range entries {
			size := sizeOf(&e)
			if total > limit-limit/8 && size > 0 && e.Serial < spared && (failuresToo || !e.Failed()) {
				total -= size
			} else {
				kept = append(kept, e)
			}
		}
		entries = kept
	}
	return entries
}

// outputOutside returns the stored output that neither the entries nor the job's
// latest output need.
func (d *draft) outputOutside(entries []Entry) (unneeded []Span) {
	var needed int64
	dropUpTo := func(offset int64) {
		if span := (Span{needed, min(offset, d.Output.Start)}); span.size() > 0 {
			unneeded = append(unneeded, span)
		}
	}
	for i := range entries {
		if output := entries[i].storedOutput(); output.size() > 0 {
			dropUpTo(output.From)
			needed = output.To
		}
	}
	dropUpTo(d.History.OutputEnd)
	return unneeded
}
