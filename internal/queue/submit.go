package queue

import (
	"context"
	"encoding/json"
	"errors"
	"time"
)

// Submit adds an attempt of a remote run, under a name that is new. It is
// deleted, and so stopped, unless it is renewed within every DefaultLease.
func (q Queue) Submit(ctx context.Context, name string, spec Spec) (*Record, error) {
	after, err := q.update(ctx, []string{name}, []*Record{nil}, func(_ int, d *draft) error {
		if d.before != nil {
			return errUnchanged
		}
		d.Job, d.Expires, d.isNew = Job{Version: 1, Spec: spec, Added: d.now}, d.now.Add(DefaultLease), true
		d.beginRun(d.now)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return after[0], nil
}

// Renew says that the submitter is still there, and has read the output up to
// the offset, which frees it.
func (q Queue) Renew(ctx context.Context, known *Record, read int64) error {
	_, err := q.updateOne(ctx, known, func(d *draft) error {
		d.Expires, d.Output.Start = d.now.Add(DefaultLease), max(d.Output.Start, read)
		return nil
	})
	return err
}

// Interrupt is Cancel with a signal of the submitter's choice.
func (q Queue) Interrupt(ctx context.Context, known *Record, signal int) error {
	_, err := q.updateOne(ctx, known, func(d *draft) error { return d.cancel(signal) })
	return err
}

// Withdraw deletes a submitted attempt, if it is still there, even a damaged one.
func (q Queue) Withdraw(ctx context.Context, known *Record) error {
	_, err := q.update(ctx, []string{string(known.Name)}, []*Record{known}, func(_ int, d *draft) error {
		if d.before == nil {
			return errUnchanged
		}
		d.deleted = true
		return nil
	})
	return err
}

// A remote run submits each job only when it is due. In between, its runLease keeps
// a draining worker from leaving.
type runLease struct {
	header
	Expires time.Time `json:"expires"`
}

const (
	runLeasePrefix       = reservedPrefix + "run:"
	submitting     State = "submitting"
)

// Attend says that a remote run goes on for a DefaultLease from now.
func (q Queue) Attend(ctx context.Context, submitter string) error {
	name := runLeasePrefix + submitter
	lease := runLease{header{Format, Text(name), submitting}, q.Now().UTC().Add(DefaultLease)}
	data, err := json.Marshal(lease)
	if err != nil {
		return err
	}
	index := Index{State: submitting, WakeAt: lease.Expires}
	return overwrite(ctx, q, Change{Name: name, Revision: NewID(), Data: data, Index: index, Move: Stay})
}

// Depart says that a remote run is over.
func (q Queue) Depart(ctx context.Context, submitter string) error {
	return overwrite(ctx, q, deletion(runLeasePrefix+submitter, ""))
}

// overwrite makes a change whatever the item's revision is.
func overwrite(ctx context.Context, store ItemStore, change Change) error {
	for {
		found, err := store.Read(ctx, change.Name)
		if err != nil {
			return err
		}
		change.Expect = found[0].Revision
		if err := store.Commit(ctx, change); !errors.Is(err, ErrConflict) {
			return err
		}
	}
}
