package cas

import (
	"container/list"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taskq/taskq/internal/files/tree"
)

// blockSize is what the smallest blob is taken to occupy.
const blockSize = 4096

// Store is a cache of blobs on disk. Beyond its limit, it drops those that were used longest
// ago. One that is missing or damaged is fetched again. Any goroutine may call its methods.
type Store struct {
	limit int64
	// written counts the bytes that are not yet in the running total on disk.
	written atomic.Int64

	mu    sync.Mutex
	dir   storeDir
	blobs map[tree.Digest]*list.Element
	// byUse holds each *record, the least recently used first.
	byUse list.List
	size  int64
}

// record is what a Store knows of a blob. It is guarded by Store.mu.
type record struct {
	digest tree.Digest
	// size is what the blob counts for in Store.size.
	size int64
	// pins counts the callers that need the blob. While there are any, it is not dropped.
	pins int
	// verified is the modification time that the file had when it last matched its digest.
	verified time.Time
	// isMarked is set once the file has been marked as used. Each mark makes other processes verify it
	// again, so two that marked it every time would never stop.
	isMarked bool
	// fetching is closed when the caller that is getting the blob has done so, or given up.
	fetching chan struct{}
}

// New returns a store of up to limit bytes under parent, or if that is empty under the
// user's cache directory. It touches the disk only once it is used.
func New(parent string, limit int64) *Store {
	s := &Store{limit: limit, blobs: map[tree.Digest]*list.Element{}}
	s.dir.parent = sync.OnceValues(func() (string, error) { return s.dir.locate(parent) })
	return s
}

// Close leaves the blobs for the next process.
func (s *Store) Close() {
	s.Trim()
	s.dir.close()
}

// open makes the directories each time, since people empty their caches at any time.
func (s *Store) open() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dir.lock == nil {
		if err := s.dir.acquire(); err != nil {
			return err
		}
		for _, blob := range s.dir.list() {
			s.touch(blob)
		}
	}
	return errors.Join(os.MkdirAll(s.dir.blobs(), 0o700), os.MkdirAll(s.dir.scratch(), 0o700))
}

// TempDir makes an empty directory, for the caller to RemoveAll. If the process is
// killed first, the next one to use the store removes it.
func (s *Store) TempDir() (*os.Root, error) {
	if err := s.open(); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(s.dir.scratch(), "")
	if err != nil {
		return nil, err
	}
	return os.OpenRoot(dir)
}

// Read returns a blob's contents.
func (s *Store) Read(ctx context.Context, blob Blob, from Source) (data []byte, err error) {
	err = s.with(ctx, []Blob{blob}, from, func() (err error) {
		data, err = os.ReadFile(s.dir.pathOf(blob.Digest))
		return err
	})
	return data, err
}

// Checkout writes a tree into an empty directory. The files are copies, never
// links, so that a write to one cannot reach the store.
func (s *Store) Checkout(ctx context.Context, root *os.Root, m Manifest, from Source) error {
	for _, dir := range m.Dirs {
		if err := root.MkdirAll(dir, 0o777); err != nil {
			return tree.Explain(dir, err)
		}
	}
	for link, target := range m.Links {
		if err := errors.Join(root.MkdirAll(path.Dir(link), 0o777), root.Symlink(target, link)); err != nil {
			return tree.Explain(link, err)
		}
	}
	into, left := creator{root: root}, m.Files
	defer into.close()
	return s.with(ctx, m.blobs(), from, func() error {
		for ; len(left) > 0; left = left[1:] {
			if err := s.copyOut(ctx, &into, left[0]); err != nil {
				return tree.Explain(left[0].Path, err)
			}
		}
		return m.setModes(root)
	})
}

func (s *Store) copyOut(ctx context.Context, into *creator, file tree.Entry) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	from, err := os.Open(s.dir.pathOf(file.Digest))
	if err != nil {
		return err
	}
	defer from.Close()
	return into.create(file.File, func(to *os.File) error {
		_, err := to.ReadFrom(from)
		return err
	})
}

// with calls use while all the blobs are in the store, even if they are more than its limit.
// Pins do not bind other processes, so if use misses a file, with gets that and calls it again.
func (s *Store) with(ctx context.Context, blobs []Blob, from Source, use func() error) error {
	if err := s.open(); err != nil {
		return err
	}
	s.pin(blobs, +1)
	defer s.pin(blobs, -1)
	for retries := 3; ; {
		done := make(chan struct{})
		mine, others := s.claim(blobs, done)
		if len(mine) == 0 && others == nil {
			if err := use(); !errors.Is(err, fs.ErrNotExist) || retries == 0 {
				return err
			}
			retries--
			continue
		}
		err := s.fetch(ctx, mine, from)
		s.endClaim(mine, done)
		if err != nil {
			return err
		}
		if others != nil {
			select {
			case <-others:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
	}
}

// touch makes a blob the most recently used, and counts it at its size. It needs s.mu.
func (s *Store) touch(blob Blob) *record {
	element := s.blobs[blob.Digest]
	if element == nil {
		element = s.byUse.PushBack(&record{digest: blob.Digest})
		s.blobs[blob.Digest] = element
	}
	s.byUse.MoveToBack(element)
	r, size := element.Value.(*record), max(blob.Size, blockSize)
	s.size, r.size = s.size+size-r.size, size
	return r
}

// pin changes the blobs' counts of pins, and then drops others until the store is within its limit.
func (s *Store) pin(blobs []Blob, by int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, blob := range blobs {
		s.touch(blob).pins += by
	}
	for next := s.byUse.Front(); next != nil && s.size > s.limit; {
		r := next.Value.(*record)
		next = next.Next()
		if r.pins == 0 {
			_ = os.Remove(s.dir.pathOf(r.digest)) // It may never have arrived.
			s.byUse.Remove(s.blobs[r.digest])
			delete(s.blobs, r.digest)
			s.size -= r.size
		}
	}
}

// claim returns the blobs that the caller is to get, and something to wait for if
// another caller is getting any. So callers that need the same blob fetch it once.
func (s *Store) claim(blobs []Blob, done chan struct{}) (mine []Blob, others chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, blob := range blobs {
		switch r := s.touch(blob); {
		case r.fetching == done, !r.verified.IsZero() && r.verified.Equal(s.dir.modified(blob)):
		case r.fetching != nil:
			others = r.fetching
		default:
			r.verified, r.fetching, mine = time.Time{}, done, append(mine, blob)
		}
	}
	return mine, others
}

func (s *Store) endClaim(mine []Blob, done chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, blob := range mine {
		s.touch(blob).fetching = nil
	}
	close(done)
}

// fetch verifies the blobs that are on disk, and gets the rest from the source.
func (s *Store) fetch(ctx context.Context, blobs []Blob, from Source) error {
	var missing []Blob
	for _, blob := range blobs {
		if s.dir.holds(ctx, blob) {
			s.markVerified(blob)
		} else {
			missing = append(missing, blob)
		}
	}
	contents := from(ctx, missing...)
	for _, blob := range missing {
		fill := func(to io.Writer) error { return blob.Copy(ctx, to, contents) }
		if err := s.write(s.dir.pathOf(blob.Digest), blob.Size, fill); err != nil {
			return err
		}
		s.markVerified(blob)
	}
	return nil
}

func (s *Store) markVerified(blob Blob) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.touch(blob)
	if !r.isMarked {
		markUsed(s.dir.pathOf(blob.Digest))
	}
	r.verified, r.isMarked = s.dir.modified(blob), true
}
