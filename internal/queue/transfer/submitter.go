package transfer

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/queue"
)

// The store holds the pieces of the asks that have a turn, and the spare ones: 64 MiB at most.
const (
	turns = 8
	// sparePieces stay after their use, since another worker often wants the same next.
	sparePieces = 48
	// putsAtOnce keeps each put within the store's timeout on a slow link.
	putsAtOnce = 2
)

// Submitter puts the pieces that workers ask for in the store, and bounds the room they take.
// Its methods may be called from any goroutine.
type Submitter struct {
	link
	turns, puts *semaphore.Weighted
	used        atomic.Bool
	hasher      tree.Hasher
	installing  sync.Mutex

	mu sync.Mutex
	// pieces are in the order of their last use.
	pieces []*storedPiece
}

// storedPiece is a piece that is in the store, or on its way there.
type storedPiece struct {
	piece queue.Piece
	name  string
	users int // guarded by Submitter.mu

	putting sync.Mutex
	stored  bool
}

// NewSubmitter touches nothing in the store.
func NewSubmitter(store queue.BlobStore, id string) *Submitter {
	return &Submitter{
		link:  link{store, id},
		turns: semaphore.NewWeighted(turns),
		puts:  semaphore.NewWeighted(putsAtOnce),
	}
}

// Renew has the store keep the blobs for so long from now. Zero drops them.
func (s *Submitter) Renew(ctx context.Context, lease time.Duration) error {
	if !s.used.Load() {
		return nil
	}
	return s.store.KeepBlobs(ctx, s.owner, lease)
}

// supply puts the pieces in the store, unless they are there. They stay until they are released.
func (s *Submitter) supply(ctx context.Context, from offered, ask *queue.Ask) (held []*storedPiece, err error) {
	for _, piece := range ask.Pieces[:min(len(ask.Pieces), piecesPerAsk)] {
		entry := s.hold(piece)
		held = append(held, entry)
		if err := s.putOnce(ctx, entry, from, ask.Again); err != nil {
			return held, err
		}
	}
	return held, nil
}

func (s *Submitter) putOnce(ctx context.Context, entry *storedPiece, from offered, again bool) error {
	entry.putting.Lock()
	defer entry.putting.Unlock()
	if entry.stored && !again {
		return nil
	}
	if err := s.puts.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.puts.Release(1)
	data, err := from.read(entry.piece)
	if err == nil {
		err = s.put(ctx, entry.name, data)
	}
	entry.stored = err == nil
	return err
}

func (s *Submitter) hold(piece queue.Piece) *storedPiece {
	name := nameOf(piece)
	s.mu.Lock()
	defer s.mu.Unlock()
	entry := &storedPiece{piece: piece, name: name}
	if i := slices.IndexFunc(s.pieces, func(e *storedPiece) bool { return e.name == name }); i >= 0 {
		entry = s.pieces[i]
		s.pieces = slices.Delete(s.pieces, i, i+1)
	}
	entry.users++
	s.pieces = append(s.pieces, entry)
	return entry
}

// release makes the pieces spare, and drops the oldest spare ones.
func (s *Submitter) release(ctx context.Context, held []*storedPiece) error {
	s.mu.Lock()
	for _, entry := range held {
		entry.users--
	}
	var dropped []string
	spare := 0
	for i, entry := range slices.Backward(s.pieces) {
		if entry.users > 0 {
			continue
		}
		spare++
		if spare > sparePieces {
			dropped, s.pieces = append(dropped, entry.name), slices.Delete(s.pieces, i, i+1)
		}
	}
	s.mu.Unlock()
	return s.drop(ctx, dropped...)
}
