package uptodate

import (
	"context"
	"time"

	"github.com/taskq/taskq/internal/fileset"
	"github.com/taskq/taskq/jobfile"
)

// Snapshot is the contents of a job's inputs at one time.
type Snapshot struct{ files []file }

// Snapshot reads only the files that may have changed since an earlier one, which may be zero.
// What cannot be read does not hide the changes of the rest.
func (c *Checker) Snapshot(ctx context.Context, job *jobfile.Job, earlier Snapshot) Snapshot {
	inputs := fileset.New(job.Dir, job.Inputs)
	files, _ := c.hasher.hashAll(ctx, inputs, withoutOutputs(job, inputs.Visible()), earlier.files)
	return Snapshot{files}
}

// Edit is a file that was changed, added or removed.
type Edit struct {
	Path string
	// Time is zero for a file that was removed.
	Time time.Time
}

// EditsSince returns the differences from an earlier snapshot.
func (s Snapshot) EditsSince(earlier Snapshot) (edits []Edit) {
	for before, after := range differences(earlier.files, s.files, sameContents) {
		if after == nil {
			edits = append(edits, Edit{Path: before.path})
		} else {
			edits = append(edits, Edit{after.path, time.Unix(0, after.stamp.Changed)})
		}
	}
	return edits
}
