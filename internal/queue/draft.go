package queue

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"
)

// jobsPerStep bounds the time for which one step keeps others from the store.
const jobsPerStep = 500

// Queue applies the rules to a store. Its methods may be called from any goroutine.
type Queue struct {
	Store
	// selecting is set within Apply, and starting within AndStart.
	selecting *selecting
	starting  *starting
	// TakesOver lets an add replace the jobs that another file has added.
	TakesOver bool
	// Hooks is set for a worker, even one that has none.
	Hooks *Hooks
	// OutputEnds is the Output.Ends of the attempts that this worker reports.
	OutputEnds int64
}

// NewID returns a short random name.
func NewID() string { return strconv.FormatUint(rand.Uint64()|1<<63, 36) }

// draft is a record that a rule is changing, with what is to be stored beside it.
type draft struct {
	Record
	before *Record // nil if there was none
	now    time.Time
	// heldByPool is set if the job is ready, and its pool is known to be paused.
	heldByPool bool
	// unattended is set if a run that has started is ended without its worker.
	unattended bool

	deleted, isNew, relink bool
	move                   Move
	output                 []Chunk
	dropped                []Span
	entries                []Entry
	droppedRuns            []Span
	droppedRows            []RowKey
}

func newDraft(name string, before *Record, now time.Time) *draft {
	d := &draft{Record: Record{Name: Text(name)}, before: before, now: now, move: Stay}
	if before != nil {
		d.Record = *before
		d.Run, d.Attempt, d.JustEnded = clone(before.Run), clone(before.Attempt), nil
	}
	return d
}

func clone[T any](value *T) *T {
	if value == nil {
		return nil
	}
	return new(*value)
}

// A rule changes the draft of the i-th record of an update. It may be called
// again, if the record has changed meanwhile.
type rule func(i int, d *draft) error

// errUnchanged is how a rule says that it has nothing to do.
var errUnchanged = errors.New("unchanged")

// Get returns a record for each name, nil where there is none.
func (q Queue) Get(ctx context.Context, names ...string) ([]*Record, error) {
	return recordsOf(readInSteps(ctx, q, names))
}

func readInSteps(ctx context.Context, store ItemStore, names []string) ([]Stored, error) {
	items := make([]Stored, 0, len(names))
	for batch := range slices.Chunk(names, jobsPerStep) {
		found, err := store.Read(ctx, batch...)
		if err != nil {
			return nil, err
		}
		items = append(items, found...)
	}
	return items, nil
}

// deleteItem deletes one that is not a job, unless it has left that revision.
func (q Queue) deleteItem(ctx context.Context, name, revision string) error {
	if err := q.Commit(ctx, deletion(name, revision)); !errors.Is(err, ErrConflict) {
		return err
	}
	return nil
}

// update applies a rule to the named records, all or nothing, and returns them
// as they then are. known, if not nil, saves reading them the first time.
func (q Queue) update(ctx context.Context, names []string, known []*Record, apply rule) ([]*Record, error) {
	for ; ; known = nil {
		if after, err := q.tryUpdate(ctx, names, known, apply); !errors.Is(err, ErrConflict) {
			return after, err
		}
	}
}

// tryUpdate is one try of update. Any changes that it is given join its commit.
func (q Queue) tryUpdate(
	ctx context.Context, names []string, records []*Record, apply rule, changes ...Change,
) (after []*Record, err error) {
	if records == nil {
		if records, err = q.Get(ctx, names...); err != nil {
			return nil, err
		}
	}
	after = slices.Clone(records)
	now := q.Now().UTC()
	for i, record := range records {
		d := newDraft(names[i], record, now)
		err := apply(i, d)
		if errors.Is(err, errUnchanged) {
			continue
		}
		if err != nil {
			return nil, err
		}
		change, err := d.change(ctx, q)
		if err != nil {
			return nil, err
		}
		after[i], changes = &d.Record, append(changes, change)
		if d.deleted {
			after[i] = nil
		}
		hooks, err := q.Hooks.pending(d)
		if err != nil {
			return nil, err
		}
		changes = append(changes, hooks...)
		if d.deleted && record.needsStopMark() {
			mark, err := record.markRemoved(now)
			if err != nil {
				return nil, err
			}
			changes = append(changes, mark)
		}
	}
	if len(changes) == 0 {
		return after, nil
	}
	if err := q.commit(ctx, changes...); err != nil {
		return nil, err
	}
	return after, nil
}

// updateKnown is update for records that the caller has read before. It passes
// over those that are gone. A damaged one is named, and taken out of the ready
// queue and the due times, so that the other jobs go on.
func (q Queue) updateKnown(ctx context.Context, known []*Record, apply rule) ([]*Record, error) {
	if len(known) == 0 {
		return nil, nil
	}
	after, err := q.update(ctx, NamesOf(known), known, func(i int, d *draft) error {
		switch {
		case d.before == nil:
			return errUnchanged
		case d.damage != nil:
			return nil
		}
		return apply(i, d)
	})
	for _, record := range after {
		if record != nil && record.damage != nil {
			Note(ctx, record.DamageNote())
		}
	}
	return after, err
}

func (q Queue) updateOne(ctx context.Context, known *Record, apply func(d *draft) error) (*Record, error) {
	after, err := q.updateKnown(ctx, []*Record{known}, func(_ int, d *draft) error { return apply(d) })
	if err != nil {
		return nil, err
	}
	return after[0], nil
}
