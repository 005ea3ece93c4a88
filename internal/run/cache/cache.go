package cache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/taskq/taskq/internal/files/cas"
	"github.com/taskq/taskq/internal/files/tree"
)

const (
	// mostLists bounds the lists of files that are kept for a job with a depfile.
	mostLists     = 8
	fetchesAtOnce = 8
)

// Cache serves any number of goroutines.
type Cache struct {
	Local *cas.Store
	// Shared may be nil.
	Shared Shared
	// Warn is told of each fault that has made a miss. where is "cache" or "shared cache".
	Warn func(where string, err error)
}

// Key says where a job's result is stored.
type Key struct {
	Digest tree.Digest
	// With is set for a job with a depfile. It returns the key that also covers some
	// files as they now are, and false if it cannot read them.
	With func(paths []string) (tree.Digest, bool)
}

// Restore puts the outputs in place, if the key has succeeded before and accept takes what it printed.
func (c *Cache) Restore(ctx context.Context, key Key, o *Outputs, accept func(Printed) bool) (_ Printed, hit bool) {
	for _, get := range []func(context.Context, tree.Digest) *entry{c.getLocal, c.getShared} {
		digests := []tree.Digest{key.Digest}
		if key.With != nil {
			digests = key.candidates(get(ctx, key.Digest))
		}
		for _, digest := range digests {
			if e := get(ctx, digest); e != nil && accept(e.Printed) && c.restore(ctx, e, o) {
				return e.Printed, true
			}
		}
	}
	return Printed{}, false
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
		c.Warn(where, err)
	}
}

func (c *Cache) getLocal(ctx context.Context, key tree.Digest) *entry {
	data := c.Local.Entry(key)
	if data == nil {
		return nil
	}
	e, err := decode(key, data)
	c.warn(ctx, "cache", err)
	return e
}

// getShared copies the entry and its blobs to the local store.
func (c *Cache) getShared(ctx context.Context, key tree.Digest) *entry {
	if c.Shared == nil {
		return nil
	}
	data, err := c.Shared.Get(ctx, key)
	var e *entry
	if err == nil && data != nil {
		e, err = decode(key, data)
	}
	if e != nil {
		err = c.fetch(ctx, e.blobs())
	}
	if c.warn(ctx, "shared cache", err); e == nil || err != nil {
		return nil
	}
	if e.Depends != nil {
		data, err = c.index(ctx, key, e.Depends...)
	}
	if err == nil {
		c.warn(ctx, "cache", c.Local.PutEntry(key, data))
	}
	return e
}

func (c *Cache) fetch(ctx context.Context, blobs []cas.Blob) error {
	if err := c.checkSize(blobs); err != nil {
		return err
	}
	fetches, ctx := errgroup.WithContext(ctx)
	fetches.SetLimit(fetchesAtOnce)
	open := func(blob cas.Blob) (io.ReadCloser, error) { return c.Shared.Open(ctx, blob) }
	for _, blob := range blobs {
		fetches.Go(func() error { return c.Local.Put(ctx, blob, open) })
	}
	return fetches.Wait()
}

func (c *Cache) checkSize(blobs []cas.Blob) error {
	room := c.Local.Limit()
	for _, blob := range blobs {
		if blob.Size < 0 || blob.Size > room {
			return errors.New("a job's outputs are larger than --cache-size")
		}
		room -= blob.Size
	}
	return nil
}

func (c *Cache) restore(ctx context.Context, e *entry, o *Outputs) bool {
	contents := &blobReader{open: c.Local.Open}
	defer contents.close()
	err := o.restore(ctx, e.Tree, func(_ context.Context, blobs ...cas.Blob) io.Reader {
		contents.blobs = slices.DeleteFunc(blobs, func(b cas.Blob) bool { return b.Size == 0 })
		return contents
	})
	if errors.Is(err, cas.ErrDamaged) || contents.failed {
		c.Local.DropDamaged(ctx, e.blobs())
		err = errors.New("a stored file is missing or damaged")
	}
	c.warn(ctx, "cache", err)
	return err == nil
}

// blobReader reads blobs one after the other, with one open at a time.
type blobReader struct {
	open    cas.Opener
	blobs   []cas.Blob
	current io.ReadCloser
	left    int64
	failed  bool
}

func (r *blobReader) Read(into []byte) (n int, err error) {
	if r.left == 0 && len(r.blobs) == 0 {
		return 0, io.EOF
	}
	if r.left == 0 {
		r.close()
		next, err := r.open(r.blobs[0])
		if r.failed = err != nil; r.failed {
			return 0, err
		}
		r.current, r.left, r.blobs = next, r.blobs[0].Size, r.blobs[1:]
	}
	n, err = r.current.Read(into[:max(0, min(int64(len(into)), r.left))])
	r.left -= int64(n)
	return n, err
}

func (r *blobReader) close() {
	if r.current != nil {
		r.current.Close()
		r.current = nil
	}
}

// Store keeps the result of a success. files is what Collect gave, and found what the job's depfile names.
func (c *Cache) Store(ctx context.Context, key Key, found []string, o *Outputs, files cas.Manifest, printed Printed) {
	e, digest, known := &entry{Tree: files, Printed: printed}, key.Digest, true
	if key.With != nil {
		digest, known = key.With(found)
	}
	if !known {
		return
	}
	paths := map[tree.Digest]string{}
	e.Tree.Files = make([]tree.Entry, len(files.Files))
	for i, f := range files.Files {
		paths[f.Digest] = f.Path
		e.Tree.Files[i].File = tree.File{Path: f.Path, Mode: f.Mode, Stamp: tree.Stamp{Size: f.Size}}
		e.Tree.Files[i].Digest = f.Digest
	}
	blobs := e.blobs()
	open := func(blob cas.Blob) (io.ReadCloser, error) { return o.Set.Open(paths[blob.Digest]) }
	data, err := e.encode(digest)
	if err = errors.Join(err, c.checkSize(blobs)); err == nil {
		err = c.put(ctx, digest, data, blobs, open)
	}
	if err == nil && key.With != nil {
		if data, err = c.index(ctx, key.Digest, found); err == nil {
			err = c.put(ctx, key.Digest, data, nil, nil)
		}
	}
	if err != nil {
		c.warn(ctx, "cache", fmt.Errorf("cannot store a result: %w", err))
	}
}

// put stores the blobs first, so that a KILL leaves no entry without them.
func (c *Cache) put(ctx context.Context, key tree.Digest, data []byte, blobs []cas.Blob, open cas.Opener) error {
	for _, blob := range blobs {
		if err := c.Local.Put(ctx, blob, open); err != nil {
			return err
		}
	}
	if err := c.Local.PutEntry(key, data); err != nil {
		return err
	}
	if c.Shared != nil {
		c.warn(ctx, "shared cache", c.Shared.Put(ctx, key, data, blobs, c.Local.Open))
	}
	return nil
}

// index returns an entry that has these lists, and then those that the local store knows for the key.
func (c *Cache) index(ctx context.Context, key tree.Digest, lists ...[]string) ([]byte, error) {
	if known := c.getLocal(ctx, key); known != nil {
		lists = slices.Concat(lists, known.Depends)
	}
	var e entry
	for _, list := range lists {
		isSame := func(other []string) bool { return slices.Equal(list, other) }
		if len(e.Depends) < mostLists && !slices.ContainsFunc(e.Depends, isSame) {
			e.Depends = append(e.Depends, list)
		}
	}
	return e.encode(key)
}
