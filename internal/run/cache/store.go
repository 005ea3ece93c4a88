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

// put stores the blobs first, so that a KILL leaves no entry without them.
func (c *Cache) put(ctx context.Context, key tree.Digest, e *entry, open cas.Opener) error {
	blobs := e.blobs()
	for _, blob := range blobs {
		if err := c.local.Put(ctx, blob, open); err != nil {
			return err
		}
	}
	data, err := e.encode(key)
	if err == nil {
		err = c.local.PutEntry(key, data)
	}
	if err == nil && c.shared != nil {
		c.warn(ctx, "shared cache", c.shared.Put(ctx, key, data, blobs, c.local.Open))
	}
	return err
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
