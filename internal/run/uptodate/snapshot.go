package uptodate

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"time"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
)

// Source is some files whose change is a reason to run a job again.
type Source struct {
	tree.Set
	outputs tree.Set
	// depfileOf is set if the files are those that this job's depfile names.
	depfileOf *job.Job
}

// Current returns the files to watch now, and whether they can differ from time to time.
func (s Source) Current() (_ tree.Set, varies bool) {
	if j := s.depfileOf; j != nil {
		return tree.New(j.Dir, append(escapeAll(Found(j)), j.Depfile)), true
	}
	return s.Set, false
}

// SourcesOf returns the files that Check reads for a job, less those that the other jobs of
// the run see to: they pass a change on by running. A job that always runs has none of its own.
func SourcesOf(n *job.Node, inRun job.View) (sources []Source) {
	outputs := tree.New(n.Dir, n.Outputs)
	add := func(of *job.Node, patterns []string) {
		if set := tree.New(of.Dir, patterns); !set.IsEmpty() {
			sources = append(sources, Source{Set: set, outputs: outputs})
		}
	}
	if n.Inputs == nil && !n.Service {
		return nil
	}
	add(n, n.Inputs)
	add(n, scriptsOf(n.Job))
	if n.Depfile != "" {
		found := Source{outputs: outputs, depfileOf: n.Job}
		found.Set, _ = found.Current()
		sources = append(sources, found)
	}
	for need := range n.AllNeeds() {
		switch {
		case inRun.Has(need.ID):
		case need.PassesOutputs():
			add(need, need.Outputs)
		case !DeclaresNothing(need.Job):
			add(need, need.Inputs)
			add(need, scriptsOf(need.Job))
		}
	}
	return sources
}

// Snapshot is the contents of some sources at one time.
type Snapshot []contents

type contents struct {
	dir     tree.Dir
	entries []tree.Entry
	// varies is set if a file can join or leave the list without any change to it.
	varies bool
}

// Snapshot reads only the files that may have changed since an earlier one of the same
// sources, which may be nil. What cannot be read does not hide the changes of the rest.
func (c *Checker) Snapshot(ctx context.Context, sources []Source, earlier Snapshot) Snapshot {
	now := make(Snapshot, len(sources))
	for i, source := range sources {
		set, varies := source.Current()
		entries, _ := c.hasher.Hash(ctx, source.Dir, set.List().Files, earlier.entries(i))
		now[i] = contents{source.Dir, source.outputs.Subtract(source.Dir, entries), varies}
	}
	return now
}

func (s Snapshot) entries(i int) []tree.Entry {
	if i >= len(s) {
		return nil
	}
	return s[i].entries
}

// Contents has a text for each file, which is the same in any process while the file is.
func (s Snapshot) Contents() (files []string) {
	for _, list := range s {
		for _, entry := range list.entries {
			files = append(files, fmt.Sprintf("%s %x", entry.Path, entry.Digest))
		}
	}
	return files
}

// Edit is a file that was changed, added or removed.
type Edit struct {
	// Path is from the current directory.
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
	for i, l := range s {
		for before, after := range tree.Diff(earlier.entries(i), l.entries, tree.SameContents) {
			if l.varies && (before == nil || after == nil && exists(l.dir.Locate(before.Path))) {
				continue
			}
			if after == nil {
				edits = append(edits, Edit{Path: path.Clean(l.dir.Locate(before.Path))})
			} else {
				location := l.dir.Locate(after.Path)
				edits = append(edits, Edit{path.Clean(location), time.Unix(0, after.Changed), location, before})
			}
		}
	}
	return edits
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}
