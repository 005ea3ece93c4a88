package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/taskq/taskq/runner"
)

// An add of many jobs would hold the store too long for one step. It is written
// piece by piece as the output of a record that no listing shows, and the last
// piece seals that record. Until then nothing has been added, and a record that
// is left behind expires. From then on all has: each further step turns one piece
// into jobs, and any process takes over if the first one dies.
const (
	// bulkName can be no job's. A pool has one large add at a time.
	bulkName       = "\x00add"
	adding   State = "adding"

	// How long after its latest step a large add counts as left behind.
	stagingLease, sealedLease = 5 * time.Second, time.Second
)

// bulk is a large add. Its record's output offsets count pieces, not bytes.
type bulk struct {
	ID string `json:"id"`
	// Began is the moment from which the jobs' schedules count.
	Began  time.Time `json:"began"`
	Sealed bool      `json:"sealed,omitempty"`
	Lease  time.Time `json:"lease"`
}

// errBulkMoved means that the large add is not where this process left it.
var errBulkMoved = errors.New("another process has taken over the add")

func (r *Record) isSealedBulk() bool { return r != nil && r.Bulk != nil && r.Bulk.Sealed }

func (q Queue) addInBulk(ctx context.Context, jobs []addition, began time.Time) ([]*Record, error) {
	pieces := piecesOf(jobs)
	for {
		sealed, err := q.stage(ctx, pieces, bulk{ID: NewID(), Began: began})
		if err == nil {
			added, err := q.finishBulk(ctx, sealed, pieces)
			if err != nil {
				return nil, fmt.Errorf("the jobs are stored, and the next command or worker finishes adding them: %w", err)
			}
			return added, nil
		}
		if !errors.Is(err, errBulkMoved) {
			return nil, err
		}
		if err := q.awaitBulkEnd(ctx, func(*Record) bool { return true }); err != nil {
			return nil, err
		}
	}
}

// stage stores the jobs and seals them. If it fails, it gives their room back.
func (q Queue) stage(ctx context.Context, pieces [][]addition, add bulk) (*Record, error) {
	known := []*Record{nil}
	for i, piece := range pieces {
		data, err := encodePiece(piece)
		if err != nil {
			return nil, err
		}
		add.Sealed = i == len(pieces)-1
		after, err := q.update(ctx, []string{bulkName}, known, func(_ int, d *draft) error {
			ours := d.Bulk != nil && d.Bulk.ID == add.ID
			switch {
			case ours && d.Output.End > int64(i):
				return errUnchanged
			case !ours && (d.before != nil || i > 0):
				return errBulkMoved
			}
			d.State, d.Bulk, d.isNew = adding, new(add), true
			d.renewBulk()
			d.Output.End++
			d.output = []Chunk{{End: d.Output.End, Data: data}}
			return nil
		})
		if err != nil {
			q.unstage(ctx, known[0])
			return nil, err
		}
		known = after
	}
	return known[0], nil
}

func (q Queue) unstage(ctx context.Context, staged *Record) {
	if staged == nil {
		return
	}
	// If this fails too, the record expires.
	_, _ = q.updateOne(ctx, staged, func(d *draft) error {
		if d.Bulk.ID != staged.Bulk.ID || d.Bulk.Sealed {
			return errUnchanged
		}
		d.deleted = true
		return nil
	})
}

func (d *draft) renewBulk() {
	d.Bulk.Lease = d.now.Add(stagingLease)
	if d.Bulk.Sealed {
		d.Bulk.Lease = d.now.Add(sealedLease)
	}
}

// finishBulk turns the pieces that are left into jobs, and returns those. The
// process that staged them passes them in, and any other passes nil.
func (q Queue) finishBulk(ctx context.Context, sealed *Record, staged [][]addition) (added []*Record, err error) {
	for sealed != nil {
		var jobs []*Record
		sealed, jobs, err = q.addPiece(ctx, sealed, staged)
		if errors.Is(err, errBulkMoved) {
			return added, q.awaitBulk(ctx)
		}
		if err != nil {
			return nil, err
		}
		added = append(added, slices.DeleteFunc(jobs, func(r *Record) bool { return r == nil })...)
	}
	return added, nil
}

func (q Queue) addPiece(ctx context.Context, sealed *Record, staged [][]addition) (rest *Record, added []*Record, err error) {
	done := sealed.Output.Start
	jobs, err := q.piece(ctx, done, staged)
	if err != nil {
		return nil, nil, err
	}
	names := []string{bulkName}
	for _, job := range jobs {
		names = append(names, string(job.Name))
	}
	// New jobs need no second reading: if one has been added meanwhile, the commit conflicts.
	var known []*Record
	if !slices.ContainsFunc(jobs, func(job addition) bool { return !job.wasAbsent }) {
		known = make([]*Record, len(names))
		known[0] = sealed
	}
	after, err := q.update(ctx, names, known, func(i int, d *draft) error {
		if i > 0 {
			return d.addSealed(&jobs[i-1], sealed.Bulk.Began)
		}
		if d.Bulk == nil || d.Bulk.ID != sealed.Bulk.ID || d.Output.Start != done {
			return errBulkMoved
		}
		d.renewBulk()
		d.Output.Start++
		d.deleted = d.Output.Start == d.Output.End
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	if len(jobs) == 0 {
		Note(ctx, fmt.Sprintf("up to %d jobs of a large add were damaged in the store, and are lost", jobsPerStep))
	}
	return after[0], after[1:], nil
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

// awaitBulk returns when no large add is half made.
func (q Queue) awaitBulk(ctx context.Context) error {
	return q.awaitBulkEnd(ctx, (*Record).isSealedBulk)
}

// awaitBulkEnd waits for a large add that matters to end, and ends one that is left behind.
func (q Queue) awaitBulkEnd(ctx context.Context, matters func(*Record) bool) error {
	for {
		found, err := q.Get(ctx, bulkName)
		if err != nil || found[0] == nil || !matters(found[0]) {
			return err
		}
		if err := q.adoptBulk(ctx, found[0]); err != nil {
			return err
		}
		if err := awaitNextLook(ctx); err != nil {
			return err
		}
	}
}

// awaitNextLook paces the wait for another process's command.
func awaitNextLook(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(50 * time.Millisecond):
		return nil
	}
}

// adoptBulk finishes or drops a large add, if it is left behind.
func (q Queue) adoptBulk(ctx context.Context, found *Record) error {
	switch {
	case found.Bulk != nil && !hasCome(found.Bulk.Lease, q.Now()):
		return nil
	case found.isSealedBulk():
		return q.FrozenIf(ctx, true, func(ctx context.Context) error {
			_, err := q.finishBulk(ctx, found, nil)
			return err
		})
	}
	_, err := q.update(ctx, []string{bulkName}, []*Record{found}, func(_ int, d *draft) error {
		if d.Revision != found.Revision {
			return errUnchanged
		}
		d.deleted = true
		return nil
	})
	return err
}
