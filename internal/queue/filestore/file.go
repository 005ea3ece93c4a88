// Package filestore keeps a queue in a bbolt file that several processes use at
// once. It knows nothing of the queue's rules.
//
// A bbolt writer locks out even readers for as long as it has the file open, so
// every step opens and closes it.
package filestore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"sync/atomic"
	"time"

	"go.etcd.io/bbolt"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/outputfiles"
	"github.com/taskq/taskq/internal/text/hint"
)

// The bucket that marks the file as ours, and its one key.
const markBucket, formatKey = "taskq", "format"

var errForeign = errors.New("it is not a taskq queue")

// Store is a queue.Store.
type Store struct {
	path, pool string
	heartbeats heartbeats
	outputs    *outputfiles.Dir
	own        ownHeartbeats
	// turn spares this process's goroutines from polling for the file's lock.
	turn      chan struct{}
	batch     batch
	outdated  bool
	unsettled atomic.Bool
	hasLanes  atomic.Bool
	// others names the workers that the latest heartbeat found alive beside its own.
	others atomic.Pointer[[]string]
	// absent is set until the file has been seen to hold a queue.
	absent atomic.Bool
	// uncompactable, which belongs to whoever has the turn, is set once that has failed.
	uncompactable bool
}

// Open checks the file at path. If there is none, the queue reads as empty, and the first
// change creates the file, private to its owner.
func Open(ctx context.Context, path, poolName string) (*Store, error) {
	s := &Store{
		path: path, pool: poolName, turn: make(chan struct{}, 1), own: ownHeartbeats{files: map[string]*os.File{}},
	}
	s.absent.Store(true)
	s.heartbeats, s.outputs = heartbeatsOf(path, poolName), outputfiles.Beside(path, poolName)
	// Reading comes first, because bbolt may write to a file as it opens it.
	return s, s.transact(ctx, false, func(p *pool) error {
		s.outdated = p.outdated()
		return nil
	})
}

// findFile clears absent if the file is there by now, or if it is to be written.
func (s *Store) findFile(write bool) error {
	info, err := os.Stat(s.path)
	missing := errors.Is(err, fs.ErrNotExist)
	switch {
	case err == nil && !info.Mode().IsRegular():
		return errors.New("it is not a file")
	case !write && (missing || err == nil && info.Size() == 0):
		return nil
	case missing:
		err = create(s.path)
	case err == nil && info.Size() == 0: // as mktemp leaves it
		err = errors.Join(os.Chmod(s.path, 0o600), initialise(s.path))
	}
	s.absent.Store(err != nil)
	return err
}

// create gives the file its name only when it is whole.
func create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".taskq-new-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(file.Close(), initialise(file.Name())); err != nil {
		return err
	}
	if err := os.Link(file.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncDirectoryOf(path)
}

func initialise(path string) error {
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{Timeout: lockTimeout})
	if err != nil {
		return err
	}
	defer db.Close()
	return db.Update(func(tx *bbolt.Tx) error {
		mark, err := tx.CreateBucketIfNotExists([]byte(markBucket))
		if err != nil {
			return err
		}
		if mark.Get([]byte(formatKey)) != nil { // Another process was first.
			return nil
		}
		return mark.Put([]byte(formatKey), []byte(strconv.Itoa(queue.Format)))
	})
}

func (s *Store) unusable(err error) error {
	return hint.Errorf("name another file with --queue, or move this one away to start an empty queue",
		"%w at %s: %w", queue.ErrUnusable, s.path, err)
}

func (s *Store) view(ctx context.Context, step func(*pool) error) error {
	return s.transact(ctx, false, s.inCurrentFormat(step))
}

func (s *Store) update(ctx context.Context, step func(*pool) error) error {
	return s.transact(ctx, true, s.inCurrentFormat(step))
}

func (s *Store) transact(ctx context.Context, write bool, step func(*pool) error) error {
	if err := s.awaitTurn(ctx); err != nil {
		return err
	}
	defer s.endTurn()
	return s.transactInTurn(ctx, write, step)
}

func (s *Store) transactInTurn(ctx context.Context, write bool, step func(*pool) error) (err error) {
	if s.absent.Load() {
		if err := s.findFile(write); err != nil {
			return s.unusable(err)
		}
	}
	if s.absent.Load() {
		return step(&pool{name: s.pool, format: queue.Format, now: s.Now()})
	}
	file, unlock, err := s.lock(ctx, write)
	if err != nil {
		return err
	}
	defer unlock()
	// bbolt panics on a damaged page, and faults on one past the end of the file.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if damage := recover(); damage != nil {
			err = s.unusable(fmt.Errorf("the file is damaged: %v", damage))
		}
	}()
	db, err := bbolt.Open(s.path, 0o600, &bbolt.Options{
		ReadOnly: !write,
		OpenFile: func(string, int, os.FileMode) (*os.File, error) { return file, nil },
	})
	if err != nil {
		return s.unusable(fmt.Errorf("%w, or is damaged: %w", errForeign, err))
	}
	defer db.Close()
	tx, err := db.Begin(write)
	if err != nil {
		return s.unusable(err)
	}
	defer func() { _ = tx.Rollback() }() // its only error is that the commit came first
	p := &pool{tx: tx, name: s.pool, now: s.Now(), heartbeats: s.heartbeats, puts: map[table]map[string][]byte{}}
	p.format, err = s.readFormat(tx)
	if err != nil {
		return err
	}
	err = errors.Join(step(p), p.flush())
	s.unsettled.Store(p.unsettled())
	s.hasLanes.Store(p.has(readyQueue, []byte{namedLanes}))
	if err != nil || !p.changed {
		return err
	}
	if err := tx.Commit(); err != nil {
		return hint.Errorf("check the space on its disk", "cannot write the queue at %s: %w", s.path, err)
	}
	if !s.uncompactable {
		s.uncompactable = compactIfSparse(db, file, s.path) != nil
	}
	return nil
}

func (s *Store) awaitTurn(ctx context.Context) error {
	select {
	case s.turn <- struct{}{}:
		return nil
	default:
	}
	select {
	case s.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Store) endTurn() { <-s.turn }

// Close implements queue.Store. The queue's own file is open only during a step.
func (s *Store) Close() error {
	s.own.close()
	return nil
}

// OutputFiles has the output that is too long for the queue's own file.
func (s *Store) OutputFiles() *outputfiles.Dir { return s.outputs }

// dropOutputFiles follows a commit.
func (s *Store) dropOutputFiles(changes []queue.Change) {
	for i := range changes {
		s.outputs.Drop(&changes[i])
	}
}

// Now implements queue.Store.
func (s *Store) Now() time.Time { return time.Now().Round(0) }
