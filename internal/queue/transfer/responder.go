package transfer

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/taskq/taskq/internal/files/cas"
	"github.com/taskq/taskq/internal/queue"
)

// responder is the submitter's goroutine that answers the asks of one attempt.
type responder struct {
	*Bundle
	record *queue.Record
	// ctx ends with the attempt. Blobs are still dropped after that, until run ends.
	ctx, run context.Context
	cancel   context.CancelFunc
	running  sync.WaitGroup
	latest   atomic.Pointer[queue.Ask]
	changed  queue.Bell

	// Only the goroutine uses the rest, until stop has returned.
	hasTurn bool
	// held are the pieces that it has put for the current ask, and fetched those that it has asked for.
	held    []*storedPiece
	fetched []string
	serial  int
	staging *cas.Staging
	failure error
}

func (b *Bundle) startResponder(run context.Context, record *queue.Record, stopJob func()) *responder {
	r := &responder{Bundle: b, record: record, run: run, changed: queue.NewBell()}
	r.ctx, r.cancel = context.WithCancel(run)
	r.running.Go(func() {
		err := r.answerAll()
		r.endTurn()
		if r.serial > 0 {
			_ = r.submitter.drop(run, mailboxOf(record)) // It expires in any case.
		}
		if r.ctx.Err() == nil {
			r.failure = unsendable(err)
			stopJob()
		}
	})
	return r
}

func (r *responder) notify(ask *queue.Ask) {
	if before := r.latest.Swap(ask); before == nil || before.Serial != ask.Serial {
		r.changed.Ring()
	}
}

func (r *responder) stop() {
	r.cancel()
	r.running.Wait()
}

// close may be called on nil.
func (r *responder) close() {
	if r == nil {
		return
	}
	r.stop()
	if r.staging != nil {
		r.staging.Close()
	}
}

func (r *responder) isFor(attempt queue.Attempt) bool {
	return attempt.Worker == r.record.Attempt.Worker && attempt.Started.Equal(r.record.Attempt.Started)
}

func (r *responder) answerAll() (err error) {
	for err == nil {
		select {
		case <-r.ctx.Done():
			return nil
		case <-r.changed:
		}
		r.endTurn()
		switch ask := r.latest.Load(); {
		case ask.Offer != nil:
			err = r.accept(*ask.Offer)
		case len(ask.Pieces) > 0:
			if err = r.takeTurn(); err == nil {
				r.held, err = r.submitter.supply(r.ctx, r.offered, r.latest.Load())
			}
		}
	}
	return err
}

// accept fetches the outputs once, and tells the worker as often as it offers
// them that no more is wanted. A refusal waits for the job's end, so that the
// last of what the job printed still arrives.
func (r *responder) accept(offer queue.Content) (err error) {
	if r.staging == nil && r.failure == nil {
		worker := peer{link: r.submitter.link, prefix: mailboxOf(r.record), ask: r.ask}
		r.staging, err = r.stageOutputs(r.ctx, worker, offer)
		if r.ctx.Err() == nil {
			r.failure = err
		}
	}
	return r.ask(r.ctx, queue.Ask{})
}

func (b *Bundle) stageOutputs(ctx context.Context, worker peer, offer queue.Content) (*cas.Staging, error) {
	m, err := worker.fetchManifest(ctx, offer)
	if err != nil {
		return nil, untakable(err)
	}
	return b.stage(ctx, m, worker.download)
}

// stage returns no Staging for a job without outputs, whose manifest lists only its strays.
func (b *Bundle) stage(ctx context.Context, m manifest, from cas.Source) (*cas.Staging, error) {
	if err := m.check(ctx, b.root.Name()); err != nil || len(b.outputs) == 0 {
		return nil, err
	}
	if err := checkDeclared(m, b.outputs); err != nil {
		return nil, untakable(err)
	}
	for _, dir := range m.Dirs {
		// The job made this one only because it was not sent. Here it keeps its permissions.
		if info, err := b.root.Lstat(dir); err == nil && info.IsDir() && b.sent.dirs[dir] == 0 {
			delete(m.Modes, dir)
		}
	}
	staging, err := cas.Stage(ctx, b.root, m.Manifest, nil, from)
	if err != nil {
		return nil, untakable(err)
	}
	return staging, nil
}

func untakable(err error) error { return fmt.Errorf("cannot take its outputs: %w", err) }

func (r *responder) ask(ctx context.Context, ask queue.Ask) error {
	if !ask.Again { // What is asked for again may be on its way, so it keeps its turn.
		r.endTurn()
	}
	if len(ask.Pieces) > 0 && !r.hasTurn {
		if err := r.takeTurn(); err != nil {
			return err
		}
	}
	mailbox := mailboxOf(r.record)
	for _, piece := range ask.Pieces {
		r.fetched = append(r.fetched, mailbox+nameOf(piece))
	}
	r.serial++
	ask.Serial = r.serial
	data, err := json.Marshal(ask)
	if err != nil {
		return err
	}
	return r.submitter.put(ctx, mailbox, data)
}

func (r *responder) takeTurn() error {
	err := r.submitter.turns.Acquire(r.ctx, 1)
	r.hasTurn = err == nil
	return err
}

// endTurn frees the room of the last ask. Blobs that cannot be dropped expire.
func (r *responder) endTurn() {
	if !r.hasTurn {
		return
	}
	_ = r.submitter.release(r.run, r.held)
	_ = r.submitter.drop(r.run, r.fetched...)
	r.held, r.fetched, r.hasTurn = nil, nil, false
	r.submitter.turns.Release(1)
}
