package queue

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/text/hint"
)

// Format is the version of the stored data, and the only one that is written. To
// raise it, give the format before it a decoder in decodeOld, and store a sample.
const Format = 3

// Migrator is a store that may hold data of an older format.
type Migrator interface {
	// Outdated reports whether the pool needed a migration when it was opened.
	Outdated() bool
	// BeginMigration closes an outdated pool to older programs, and marks it as
	// outdated until EndMigration. If workers are alive on it, which can only be
	// older ones, it returns their names and changes nothing.
	BeginMigration(ctx context.Context) (workers []string, err error)
	EndMigration(ctx context.Context) error
}

// Migrate brings the pool to the current format, and must come before any other use.
// Each commit replaces whole records, so after a kill the next call does the rest.
// Any number of processes may call it at once.
func (q Queue) Migrate(ctx context.Context, store Migrator) error {
	if !store.Outdated() {
		return nil
	}
	workers, err := store.BeginMigration(ctx)
	if err != nil {
		return err
	}
	if len(workers) > 0 {
		slices.Sort(workers)
		return hint.Errorf("stop them, and run this again; one that was killed counts as alive until its lease is over",
			"%w: its data has to be migrated, and workers of an older taskq are alive on it: %s",
			ErrUnusable, strings.Join(workers, ", "))
	}
	for err = ErrConflict; errors.Is(err, ErrConflict); {
		err = q.rewriteOldRecords(ctx)
	}
	if err != nil {
		return err
	}
	return store.EndMigration(ctx)
}

func (q Queue) rewriteOldRecords(ctx context.Context) error {
	all, err := q.Scan(ctx)
	if err != nil {
		return err
	}
	var drafts []*draft
	for _, stored := range all {
		if stored.isJob() && formatOf(stored.Data) != Format {
			record, history, err := decodeOld(stored.Data)
			d := newDraft(stored.Name, stored.complete(record, err), q.Now().UTC())
			if d.damage == nil {
				d.entries = history
			}
			drafts = append(drafts, d)
		}
	}
	// The pool's list of failures keeps those that join it last.
	slices.SortFunc(drafts, func(a, b *draft) int {
		return a.History.Kept.LastFailure.Compare(b.History.Kept.LastFailure)
	})
	for batch := range slices.Chunk(drafts, jobsPerStep) {
		changes := make([]Change, len(batch))
		for i, d := range batch {
			if changes[i], err = d.change(ctx, q); err != nil {
				return err
			}
		}
		if err := q.Commit(ctx, changes...); err != nil {
			return err
		}
	}
	return nil
}

// decodeOld returns a record of an older format, and any entries that its history is to gain.
func decodeOld(data []byte) (*Record, []Entry, error) {
	switch formatOf(data) {
	case 1:
		return decodeFormat1(data)
	case 2: // Format 3 only adds to it, but a worker of format 2 would drop or misread what it adds.
		record, err := decode(data, 2)
		return record, nil, err
	}
	return nil, nil, errUnknownFormat
}
