package uptodate

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
)

// Snapshot is the contents of a job's inputs at one time.
type Snapshot struct {
	dir   tree.Dir
	files []tree.Entry
}

// Snapshot reads only the files that may have changed since an earlier one, which may be zero.
// What cannot be read does not hide the changes of the rest.
func (c *Checker) Snapshot(ctx context.Context, j *job.Job, earlier Snapshot) Snapshot {
	inputs := tree.New(j.Dir, j.Inputs)
	files, _ := c.hasher.Hash(ctx, inputs.Dir, withoutOutputs(j, inputs.List().Files), earlier.files)
	return Snapshot{inputs.Dir, files}
}

// Edit is a file that was changed, added or removed.
type Edit struct {
	Path string
	// Time is zero for a file that was removed.
	Time time.Time

	// location opens the file, and before is nil if it was added or removed.
	location string
	before   *tree.Entry
}

// OnlyAppends reports whether the file still begins with all that it held before, as a log does.
func (e Edit) OnlyAppends() bool {
	if e.before == nil {
		return false
	}
	contents, err := os.Open(e.location)
	if err != nil {
		return false
	}
	defer contents.Close()
	digest, _, err := tree.Copy(context.Background(), io.Discard, io.LimitReader(contents, e.before.Size))
	return err == nil && digest == e.before.Digest
}

// EditsSince returns the differences from an earlier snapshot.
func (s Snapshot) EditsSince(earlier Snapshot) (edits []Edit) {
	for before, after := range tree.Diff(earlier.files, s.files, tree.SameContents) {
		if after == nil {
			edits = append(edits, Edit{Path: before.Path})
		} else {
			edits = append(edits, Edit{after.Path, time.Unix(0, after.Changed), s.dir.Locate(after.Path), before})
		}
	}
	return edits
}
