package filestore

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/taskq/taskq/internal/queue"
)

// request is a call of Take. Whoever has the turn fills in its answer.
type request struct {
	worker  string
	limit   int
	changes []queue.Change

	answered bool
	taken    []queue.Stored
	err      error
}

// batch gathers the calls of Take that wait for their turn. They share one
// transaction, so a worker's slots wait for the disk together.
type batch struct {
	mu       sync.Mutex
	requests []*request
}

func (b *batch) join(r *request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.requests = append(b.requests, r)
}

// leave may come too late, and is then like an answer that was lost.
func (b *batch) leave(r *request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.requests = slices.DeleteFunc(b.requests, func(other *request) bool { return other == r })
}

func (b *batch) takeAll() (all []*request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	all, b.requests = b.requests, nil
	return all
}

// Take implements queue.Store.
func (s *Store) Take(ctx context.Context, worker string, limit int, changes ...queue.Change) ([]queue.Stored, error) {
	own := &request{worker: worker, limit: limit, changes: changes}
	s.batch.join(own)
	if err := s.awaitTurn(ctx); err != nil {
		s.batch.leave(own)
		return nil, err
	}
	if !own.answered {
		s.answer(ctx, s.batch.takeAll())
	}
	s.endTurn()
	if own.err != nil {
		return nil, own.err
	}
	s.dropOutputFiles(changes)
	return own.taken, nil
}

// answer needs the turn. A conflict has changed nothing, so it fails only its own request.
func (s *Store) answer(ctx context.Context, requests []*request) {
	err := s.transactInTurn(ctx, true, s.inCurrentFormat(func(p *pool) error {
		for _, r := range requests {
			if r.err = p.commit(r.changes); r.err == nil {
				r.taken = p.take(r.worker, "", r.limit)
			}
		}
		return nil
	}))
	for _, r := range requests {
		r.answered, r.err = true, cmp.Or(err, r.err)
	}
}
