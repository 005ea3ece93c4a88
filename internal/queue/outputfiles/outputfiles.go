// Package outputfiles keeps the long output of queued jobs in files beside a queue
// file, which itself has only the end of each run. It knows nothing of records.
//
// A job has a directory of segments. Each is named by two offsets in the job's
// output: where its run begins, and where it does itself. It is a series of
// frames: a byte that is 1 for stderr, a length of four bytes, and the data.
package outputfiles

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/taskq/taskq/internal/queue"
)

const (
	// DefaultRunLimit is how much of one run is kept.
	DefaultRunLimit = 1 << 30
	// leastTotalLimit is how much is kept of all runs together, unless the limit for one is more than a tenth of it.
	leastTotalLimit = 10 << 30
	largestSegment  = 16 << 20
	headerSize      = 5
	segmentName     = "%d-%d"
)

// Dir is where a pool's output lies.
type Dir struct {
	// root is shared by all pools of the queue.
	root, pool string
	// untilCheck is how many bytes may be written before the total is looked at. It begins
	// at zero, or workers that each write little would never look.
	untilCheck atomic.Int64
}

// Beside returns the directory of a pool of the queue at path. It creates nothing.
func Beside(path, pool string) *Dir {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return &Dir{root: path + ".output", pool: pool}
}

func (d *Dir) of(job string) string {
	return filepath.Join(d.root, fmt.Sprintf("%.16x", sha256.Sum256([]byte(d.pool+"/"+job))))
}

type segment struct {
	path       string
	run, start int64
}

// remove ignores a failure: the file then counts towards the total, and is tried again.
func (s segment) remove() { _ = os.Remove(s.path) }

// segmentsIn returns them in order. A directory that cannot be read has none.
func segmentsIn(dir string) (segments []segment) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		s := segment{path: filepath.Join(dir, entry.Name())}
		if _, err := fmt.Sscanf(entry.Name(), segmentName, &s.run, &s.start); err == nil {
			segments = append(segments, s)
		}
	}
	slices.SortFunc(segments, func(a, b segment) int { return cmp.Compare(a.start, b.start) })
	return segments
}

// Read calls take, in order, with what there is of a span of a job's output.
func (d *Dir) Read(job string, span queue.Span, take func(queue.Chunk)) {
	segments := segmentsIn(d.of(job))
	for i, s := range segments {
		part := span
		if i+1 < len(segments) { // A worker that was killed may have written past where the next one began.
			part.To = min(part.To, segments[i+1].start)
		}
		if max(s.start, part.From) < part.To {
			s.read(part, take)
		}
	}
}

// read stops at the first fault. The reader then finds the rest missing, and says so.
func (s segment) read(span queue.Span, take func(queue.Chunk)) {
	file, err := os.Open(s.path)
	if err != nil {
		return
	}
	defer file.Close()
	in := bufio.NewReaderSize(file, 256<<10)
	var header [headerSize]byte
	var data []byte
	for at := s.start; at < span.To; at += int64(len(data)) {
		_, err := io.ReadFull(in, header[:])
		size := binary.BigEndian.Uint32(header[1:])
		if err != nil || size > largestSegment {
			return
		}
		data = slices.Grow(data[:0], int(size))[:size]
		if _, err := io.ReadFull(in, data); err != nil {
			return
		}
		if from, to := max(at, span.From), min(at+int64(size), span.To); from < to {
			take(queue.Chunk{End: to, Stderr: header[0] == 1, Data: data[from-at : to-at]})
		}
	}
}

// Drop deletes the output that a committed change has made unreachable.
func (d *Dir) Drop(c *queue.Change) {
	if c.Revision == "" {
		_ = os.RemoveAll(d.of(c.Name)) // What stays goes when the total is over its limit.
	}
	if len(c.DropRuns) == 0 {
		return
	}
	for _, s := range segmentsIn(d.of(c.Name)) {
		if slices.ContainsFunc(c.DropRuns,
			func(run queue.Span) bool { return run.From <= s.start && s.start < run.To }) {
			s.remove()
		}
	}
}

// trim keeps all output within limit. The oldest goes first, and the beginnings of runs last.
func (d *Dir) trim(limit int64) {
	type sized struct {
		segment
		fs.FileInfo
	}
	var rests, beginnings []sized
	var total int64
	jobs, _ := os.ReadDir(d.root) // Without it, there is nothing to trim.
	for _, job := range jobs {
		for _, s := range segmentsIn(filepath.Join(d.root, job.Name())) {
			info, err := os.Stat(s.path)
			if err != nil {
				continue
			}
			if total += info.Size(); s.start == s.run {
				beginnings = append(beginnings, sized{s, info})
			} else {
				rests = append(rests, sized{s, info})
			}
		}
	}
	for _, files := range [][]sized{rests, beginnings} {
		slices.SortStableFunc(files, func(a, b sized) int { return a.ModTime().Compare(b.ModTime()) })
		for _, file := range files {
			if total > limit {
				file.remove()
				total -= file.Size()
			}
		}
	}
}
