package uptodate

import (
	"context"
	"crypto/sha256"
	"io"
	"os"
	"time"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
)

// Snapshot is the contents of a job's inputs at one time.
type Snapshot struct {
	set   tree.Set
	files []file
}

// Snapshot reads only the files that may have changed since an earlier one, which may be zero.
// What cannot be read does not hide the changes of the rest.
func (c *Checker) Snapshot(ctx context.Context, j *job.Job, earlier Snapshot) Snapshot {
	inputs := tree.New(j.Dir, j.Inputs)
	files, _ := c.hasher.hashAll(ctx, inputs, withoutOutputs(j, inputs.List().Files), earlier.files)
	return Snapshot{inputs, files}
}

// Edit is a file that was changed, added or removed.
type Edit struct {
	Path string
	// Time is zero for a file that was removed.
	Time time.Time

	// location opens the file, and before is nil if it was added or removed.
	location string
	before   *file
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
	sum := sha256.New()
	_, err = io.CopyN(sum, contents, e.before.stamp.Size)
	return err == nil && digest(sum.Sum(nil)) == e.before.sum
}

// EditsSince returns the differences from an earlier snapshot.
func (s Snapshot) EditsSince(earlier Snapshot) (edits []Edit) {
	for before, after := range differences(earlier.files, s.files, sameContents) {
		if after == nil {
			edits = append(edits, Edit{Path: before.path})
		} else {
			edits = append(edits, Edit{after.path, time.Unix(0, after.stamp.Changed), s.set.Locate(after.path), before})
		}
	}
	return edits
}
