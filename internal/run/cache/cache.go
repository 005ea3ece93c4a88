package cache

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"os"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/taskq/taskq/internal/files/cas"
	"github.com/taskq/taskq/internal/files/state"
	"github.com/taskq/taskq/internal/files/tree"
)

const (
	// mostLists bounds the lists of files that are kept for a job with a depfile.
	mostLists = 8
	// fetchesAtOnce bounds the downloads of all jobs together.
	fetchesAtOnce = 16
)

// Cache serves any number of goroutines.
type Cache struct {
	local    *cas.Store
	shared   Shared
	onFault  func(where string, err error)
	fetching *semaphore.Weighted
	// stagedIn holds the directories in which only a restore has made a .taskq.
	stagedIn sync.Map
}

// New touches no file. shared may be nil. warn is told of each fault that has made a miss,
// and whether it is in the "cache" or the "shared cache".
func New(local *cas.Store, shared Shared, warn func(where string, err error)) *Cache {
	return &Cache{local: local, shared: shared, onFault: warn, fetching: semaphore.NewWeighted(fetchesAtOnce)}
}

// Close follows the last use.
func (c *Cache) Close() {
	for dir := range c.stagedIn.Range {
		cas.RemoveStagingDir(dir.(string))
	}
	c.local.Close()
}

// Key says where a job's result is stored.
type Key struct {
	Digest tree.Digest
	// With is set for a job with a depfile. It returns the key that also covers some
	// files as they now are, and false if it cannot read them.
	With func(paths []string) (tree.Digest, bool)
	// NotShared is set if the shared store is known to lack it.
	NotShared bool
}

// Restore puts the outputs in place, if the key has succeeded before and accept takes what it printed.
func (c *Cache) Restore(ctx context.Context, key Key, o *Outputs, accept func(Printed) bool) (_ Printed, hit bool) {
	for _, e := range c.results(ctx, key, c.download) {
		if accept(e.Printed) && c.restore(ctx, e, o) {
			return e.Printed, true
		}
	}
	return Printed{}, false
}

// Fetch reports whether the key has succeeded before, and sees to it that the local store has the result.
func (c *Cache) Fetch(ctx context.Context, key Key) bool {
	return hasAny(c.results(ctx, key, c.download))
}

// Has is Fetch that stores nothing.
func (c *Cache) Has(ctx context.Context, key Key) bool {
	return hasAny(c.results(ctx, key, c.getShared))
}

func hasAny(results iter.Seq2[tree.Digest, *entry]) bool {
	for range results {
		return true
	}
	return false
}

// getter returns the entry under a key, or nil.
type getter func(context.Context, tree.Digest) *entry

// results yields those that the local store has for the key, and then those of the shared one,
// each with the digest that it is stored under.
func (c *Cache) results(ctx context.Context, key Key, fromShared getter) iter.Seq2[tree.Digest, *entry] {
	getters := []getter{c.getLocal}
	if c.shared != nil && !key.NotShared {
		getters = append(getters, fromShared)
	}
	return func(yield func(tree.Digest, *entry) bool) {
		for _, get := range getters {
			digests := []tree.Digest{key.Digest}
			if key.With != nil {
				digests = key.candidates(get(ctx, key.Digest))
			}
			for _, digest := range digests {
				if e := get(ctx, digest); e != nil && !yield(digest, e) {
					return
				}
			}
		}
	}
}

func (k Key) candidates(index *entry) (digests []tree.Digest) {
	if index == nil {
		return nil
	}
	for _, paths := range index.Depends[:min(len(index.Depends), mostLists)] {
		if digest, known := k.With(paths); known {
			digests = append(digests, digest)
		}
	}
	return digests
}

func (c *Cache) warn(ctx context.Context, where string, err error) {
	if err != nil && ctx.Err() == nil {
		c.onFault(where, err)
	}
}

func (c *Cache) getLocal(ctx context.Context, key tree.Digest) *entry {
	data := c.local.Entry(key)
	if data == nil {
		return nil
	}
	e, err := decode(key, data)
	c.warn(ctx, "cache", err)
	return e
}

func (c *Cache) getShared(ctx context.Context, key tree.Digest) *entry {
	data, err := c.shared.Get(ctx, key)
	var e *entry
	if err == nil && data != nil {
		e, err = decode(key, data)
	}
	if e != nil {
		err = e.verify()
	}
	if c.warn(ctx, "shared cache", err); err != nil {
		return nil
	}
	return e
}

// download is getShared that copies the entry and its blobs to the local store.
func (c *Cache) download(ctx context.Context, key tree.Digest) *entry {
	e := c.getShared(ctx, key)
	if e == nil {
		return nil
	}
	if err := c.downloadBlobs(ctx, e); err != nil {
		c.warn(ctx, "shared cache", err)
		return nil
	}
	kept := e
	if e.Depends != nil {
		kept = c.index(ctx, key, e.Depends...)
	}
	c.warn(ctx, "cache", c.putEntry(key, kept))
	return e
}

func (c *Cache) downloadBlobs(ctx context.Context, e *entry) error {
	if err := c.checkSize(e); err != nil {
		return err
	}
	fetches, fetching := errgroup.WithContext(ctx)
	open := func(blob cas.Blob) (io.ReadCloser, error) { return c.shared.Open(fetching, blob) }
	for _, blob := range e.blobs() {
		if c.fetching.Acquire(fetching, 1) != nil {
			break
		}
		fetches.Go(func() error {
			defer c.fetching.Release(1)
			return c.local.Put(fetching, blob, open)
		})
	}
	return cmp.Or(fetches.Wait(), ctx.Err())
}

func (c *Cache) checkSize(e *entry) error {
	room := c.local.Limit()
	for _, blob := range append(e.blobs(), e.Inline...) {
		if blob.Size < 0 || blob.Size > room {
			return errors.New("a job's outputs are larger than --cache-size")
		}
		room -= blob.Size
	}
	return nil
}

func (c *Cache) restore(ctx context.Context, e *entry, o *Outputs) bool {
	if _, err := os.Lstat(o.Set.Locate(state.DirName)); err != nil {
		c.stagedIn.Store(o.Set.Locate("."), true)
	}
	contents := &blobReader{open: c.local.Open}
	defer contents.close()
	err := o.restore(ctx, e.Tree, e.held, func(_ context.Context, blobs ...cas.Blob) io.Reader {
		contents.blobs = slices.DeleteFunc(blobs, func(b cas.Blob) bool { return b.Size == 0 })
		return contents
	})
	if errors.Is(err, errDoubtful) {
		return false
	}
	if errors.Is(err, cas.ErrDamaged) || contents.failed {
		c.local.DropDamaged(ctx, e.blobs())
		err = errors.New("a stored file is missing or damaged")
	}
	c.warn(ctx, "cache", err)
	c.local.TrimIfDue()
	return err == nil
}
