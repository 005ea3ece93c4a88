package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/taskq/taskq/runner"
)

const (
	// bulkKey is where a pool keeps its one bulkAdd.
	bulkKey       = reservedPrefix + "add"
	adding  State = "adding"

	// How long after its latest step a bulkAdd counts as abandoned.
	stagingLease, sealedLease = 5 * time.Second, time.Second
)

// bulkAdd is an add that would hold the store too long for one step. Its jobs are
// staged in pieces, and the last piece seals it. Until then nothing has been added,
// and one that is abandoned is dropped. From then on all has: each further step turns
// one piece into jobs, and any process takes over if the first one dies.
type bulkAdd struct {
	header
	// Pieces are stored as chunks, one for each offset. Those before Start are jobs already.
	Pieces   Output `json:"output"`
	Progress struct {
		ID string `json:"id"`
		// Began is the moment from which the jobs' schedules count.
		Began  time.Time `json:"began"`
		Sealed bool      `json:"sealed,omitempty"`
		Lease  time.Time `json:"lease"`
	} `json:"bulk"`

	revision string
}

// errBulkMoved means that the bulkAdd is not where this process left it.
var errBulkMoved = errors.New("another process has taken over the add")

// bulkAddOf returns nil for any other item. One that is damaged is unsealed and abandoned.
func bulkAddOf(stored Stored) *bulkAdd {
	if stored.Name != bulkKey || !stored.exists() {
		return nil
	}
	var b bulkAdd
	if json.Unmarshal(stored.Data, &b) != nil {
		b = bulkAdd{}
	}
	b.revision = stored.Revision
	return &b
}

func (b *bulkAdd) sealed() bool { return b != nil && b.Progress.Sealed }

// save renews the lease, and returns the change that stores b.
func (b *bulkAdd) save(now time.Time) (c Change, err error) {
	c = Change{Name: bulkKey, Expect: b.revision, Revision: NewID(), Move: Stay}
	b.header, b.revision, b.Progress.Lease = header{Format, bulkKey, adding}, c.Revision, now.Add(stagingLease)
	if b.sealed() {
		b.Progress.Lease, c.Topics = now.Add(sealedLease), []Topic{TopicDue}
	}
	c.Index = Index{State: adding, WakeAt: b.Progress.Lease, Awaited: b.sealed()}
	c.Data, err = json.Marshal(b)
	return c, err
}

// piecesOf cuts an add into what one step can take. Only a single job can pass
// the bound on needs.
func piecesOf(jobs []addition) (pieces [][]addition) {
	const needsPerStep = 5000
	from, needs := 0, 0
	for i := range jobs {
		needs += len(jobs[i].Spec.Needs)
		if i-from == jobsPerStep || (needs > needsPerStep && i > from) {
			pieces, from, needs = append(pieces, jobs[from:i]), i, len(jobs[i].Spec.Needs)
		}
	}
	return append(pieces, jobs[from:])
}

func (q Queue) addInBulk(ctx context.Context, pieces [][]addition, began time.Time) ([]*Record, error) {
	b, err := q.stage(ctx, pieces, began)
	for errors.Is(err, ErrConflict) {
		if err = q.awaitBulkAdd(ctx, true); err == nil {
			b, err = q.stage(ctx, pieces, began)
		}
	}
	if err != nil {
		return nil, err
	}
	added, err := q.finishBulkAdd(ctx, b, pieces)
	if err != nil {
		return nil, fmt.Errorf("the jobs are stored, and the next command or worker finishes adding them: %w", err)
	}
	return added, nil
}

// stage stores the jobs and seals them. If it fails, it gives their room back.
func (q Queue) stage(ctx context.Context, pieces [][]addition, began time.Time) (*bulkAdd, error) {
	b := &bulkAdd{}
	b.Progress.ID, b.Progress.Began = NewID(), began
	for i, piece := range pieces {
		before := b.revision
		b.Progress.Sealed = i == len(pieces)-1
		err := q.stagePiece(ctx, b, piece)
		if errors.Is(err, ErrConflict) && b.sealed() {
			// The commit may have been sent twice, with another process going on in between.
			if current, _ := q.bulkAdd(ctx); current.sealed() && current.Progress.ID == b.Progress.ID {
				return current, nil
			}
		}
		if err != nil {
			_ = q.deleteItem(ctx, bulkKey, before) // If this fails too, the lease runs out.
			return nil, err
		}
	}
	return b, nil
}

func (q Queue) stagePiece(ctx context.Context, b *bulkAdd, jobs []addition) error {
	type encodedAddition struct {
		*addition
		Spec storedSpec `json:"spec"`
	}
	piece := make([]encodedAddition, len(jobs))
	for i := range jobs {
		piece[i] = encodedAddition{&jobs[i], jobs[i].Spec.stored()}
	}
	b.Pieces.End++
	data, errPiece := json.Marshal(piece)
	change, errAdd := b.save(q.Now().UTC())
	if err := errors.Join(errPiece, errAdd); err != nil {
		return err
	}
	change.IsNew, change.Output = true, []Chunk{{End: b.Pieces.End, Data: data}}
	return q.Commit(ctx, change)
}

// finishBulkAdd turns the pieces that are left into jobs, and returns those. The
// process that staged them passes them in, and any other passes nil.
func (q Queue) finishBulkAdd(ctx context.Context, b *bulkAdd, staged [][]addition) (added []*Record, err error) {
	for b.Pieces.Start < b.Pieces.End {
		var jobs []addition
		if staged != nil {
			jobs = staged[b.Pieces.Start]
		} else if jobs, err = q.readPiece(ctx, b.Pieces.Start); err != nil {
			return nil, err
		}
		records, err := q.addPiece(ctx, b, jobs)
		if errors.Is(err, errBulkMoved) {
			return added, q.awaitBulkAdd(ctx, false)
		}
		if err != nil {
			return nil, err
		}
		if len(jobs) == 0 {
			Note(ctx, fmt.Sprintf("up to %d jobs of a large add were damaged in the store, and are lost", jobsPerStep))
		}
		added = append(added, slices.DeleteFunc(records, func(r *Record) bool { return r == nil })...)
	}
	return added, nil
}

// readPiece returns no jobs if the stored ones are damaged.
func (q Queue) readPiece(ctx context.Context, i int64) (jobs []addition, err error) {
	chunks, err := q.Output(ctx, bulkKey, Span{i, i + 1})
	if len(chunks) == 0 || json.Unmarshal(chunks[0].Data, &jobs) != nil {
		return nil, err
	}
	return jobs, err
}

// addPiece adds the jobs, and moves b past them in the same commit.
func (q Queue) addPiece(ctx context.Context, b *bulkAdd, jobs []addition) ([]*Record, error) {
	b.Pieces.Start++
	progress, err := b.save(q.Now().UTC())
	if err != nil {
		return nil, err
	}
	progress.DropOutput = []Span{{To: b.Pieces.Start}}
	if b.Pieces.Start == b.Pieces.End {
		progress = deletion(bulkKey, progress.Expect)
	}
	// New jobs need no second reading: if one has been added meanwhile, the commit conflicts.
	var known []*Record
	if !slices.ContainsFunc(jobs, func(job addition) bool { return !job.wasAbsent }) {
		known = make([]*Record, len(jobs))
	}
	add := func(i int, d *draft) error { return d.addSealed(&jobs[i], b.Progress.Began) }
	for ; ; known = nil {
		added, err := q.tryUpdate(ctx, namesOfAdditions(jobs), known, add, progress)
		if !errors.Is(err, ErrConflict) {
			return added, err
		}
		if current, err := q.bulkAdd(ctx); err != nil {
			return nil, err
		} else if current == nil || current.revision != progress.Expect {
			return nil, errBulkMoved
		}
	}
}

// addSealed is add for a job that can be refused no more.
func (d *draft) addSealed(job *addition, began time.Time) error {
	// A small add does not wait for a large one, and is the later of the two.
	if d.damage != nil || d.Added.After(began) {
		return errUnchanged
	}
	d.now = began
	err := d.add(job)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errUnchanged) || d.Run != nil:
		return errUnchanged
	}
	// The schedule was valid where it was added, but this machine may lack its time zone.
	d.Due, d.Ticks = time.Time{}, Ticks{}
	d.newRun(began)
	d.endRun(Result{Status: runner.Failed, Exit: -1, Reason: Text(err.Error())})
	return nil
}

// bulkAdd returns nil if the pool has none.
func (q Queue) bulkAdd(ctx context.Context) (*bulkAdd, error) {
	found, err := q.Read(ctx, bulkKey)
	if err != nil {
		return nil, err
	}
	return bulkAddOf(found[0]), nil
}

// awaitBulkAdd waits for the pool's bulkAdd to end, and ends one that is abandoned.
func (q Queue) awaitBulkAdd(ctx context.Context, evenUnsealed bool) error {
	for {
		b, err := q.bulkAdd(ctx)
		if b == nil || !b.sealed() && !evenUnsealed {
			return err
		}
		if err := q.endIfAbandoned(ctx, b); err != nil {
			return err
		}
		if err := pauseBeforePolling(ctx); err != nil {
			return err
		}
	}
}

func (q Queue) endIfAbandoned(ctx context.Context, b *bulkAdd) error {
	switch {
	case b.Progress.Lease.After(q.Now()):
		return nil
	case !b.sealed() || b.Pieces.Start >= b.Pieces.End:
		return q.deleteItem(ctx, bulkKey, b.revision)
	}
	return q.FrozenIf(ctx, true, func(ctx context.Context) error {
		_, err := q.finishBulkAdd(ctx, b, nil)
		return err
	})
}
