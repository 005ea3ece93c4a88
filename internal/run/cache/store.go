package cache

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/taskq/taskq/internal/files/cas"
	"github.com/taskq/taskq/internal/files/tree"
)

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
	open := func(blob cas.Blob) (io.ReadCloser, error) { return o.Set.Open(paths[blob.Digest]) }
	err := c.checkSize(e)
	if err == nil {
		err = e.takeInSmall(ctx, open)
	}
	if err == nil {
		err = c.put(ctx, digest, e, open)
	}
	if err == nil && key.With != nil {
		err = c.put(ctx, key.Digest, c.index(ctx, key.Digest, found), nil)
	}
	if err != nil {
		c.warn(ctx, "cache", fmt.Errorf("cannot store a result: %w", err))
	}
	c.local.TrimIfDue()
}

// Share copies the key's result from the local store to the shared one, if only the first has all of it.
func (c *Cache) Share(ctx context.Context, key Key) {
	key.NotShared = true
	for digest, e := range c.results(ctx, key, nil) {
		isComplete := !slices.ContainsFunc(e.blobs(), func(blob cas.Blob) bool { return !c.local.Has(blob) })
		if !isComplete {
			continue
		}
		if theirs := c.getShared(ctx, digest); theirs == nil || c.shared.LacksAny(ctx, theirs.blobs()) {
			c.upload(ctx, digest, e)
			if key.With != nil {
				c.upload(ctx, key.Digest, c.index(ctx, key.Digest))
			}
		}
	}
}

func (c *Cache) upload(ctx context.Context, key tree.Digest, e *entry) {
	data, err := e.encode(key)
	if err == nil {
		err = c.shared.Put(ctx, key, data, e.blobs(), c.local.Open)
	}
	c.warn(ctx, "shared cache", err)
}

// put stores the blobs first, so that a KILL leaves no entry without them.
func (c *Cache) put(ctx context.Context, key tree.Digest, e *entry, open cas.Opener) error {
	for _, blob := range e.blobs() {
		if err := c.local.Put(ctx, blob, open); err != nil {
			return err
		}
	}
	err := c.putEntry(key, e)
	if err == nil && c.shared != nil && c.shared.MayWrite() {
		c.upload(ctx, key, e)
	}
	return err
}

func (c *Cache) putEntry(key tree.Digest, e *entry) error {
	data, err := e.encode(key)
	if err != nil {
		return err
	}
	return c.local.PutEntry(key, data, e.blobs()...)
}

// index returns an entry that has these lists, and then those that the local store knows for the key.
func (c *Cache) index(ctx context.Context, key tree.Digest, lists ...[]string) *entry {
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
	return &e
}
