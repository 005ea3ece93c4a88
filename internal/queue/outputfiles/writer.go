package outputfiles

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"

	"github.com/taskq/taskq/internal/queue"
)

// ShortOutput is how much a run may write without getting a file. The queue has all of that.
const ShortOutput = 64 << 10

// Writer keeps the output of one attempt. After an error it keeps no more.
type Writer struct {
	dir   *Dir
	job   string
	limit int64
	// run is the offset of the run, written that of unwritten, and end that of the next byte.
	run, written, end int64
	unwritten         []byte
	file              *os.File
	// room is what the file may still take.
	room   int64
	failed bool
}

// NewWriter returns a Writer for an attempt whose output begins at start, and
// that of its run at run. Past limit, the middle of the run is dropped.
func (d *Dir) NewWriter(job string, run, start, limit int64) *Writer {
	return &Writer{dir: d, job: job, limit: limit, run: run, written: start, end: start}
}

// Add appends to the output. It returns an error only once.
func (w *Writer) Add(stderr bool, data []byte) error {
	if w.failed {
		return nil
	}
	stream := byte(0)
	if stderr {
		stream = 1
	}
	w.unwritten = append(binary.BigEndian.AppendUint32(append(w.unwritten, stream), uint32(len(data))), data...)
	if w.end += int64(len(data)); !w.HasFiles() {
		return nil
	}
	return w.flush()
}

func (w *Writer) flush() (err error) {
	if w.room <= 0 {
		err = w.nextSegment()
	}
	if err == nil {
		_, err = w.file.Write(w.unwritten)
	}
	if err != nil {
		w.giveUp()
		return err
	}
	size := int64(len(w.unwritten))
	w.room, w.written, w.unwritten = w.room-size, w.end, w.unwritten[:0]
	if w.dir.untilCheck.Add(-size) < 0 {
		w.dir.untilCheck.Store(largestSegment)
		w.dir.trim(max(leastTotalLimit, 10*w.limit))
	}
	return nil
}

func (w *Writer) nextSegment() (err error) {
	dir := w.dir.of(w.job)
	if w.file == nil { // Later on, a missing directory means that the job was removed.
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	w.Close()
	w.room = min(largestSegment, max(w.limit/16, 1))
	if w.written == w.run { // The beginning of a run is kept longest, so it is small.
		w.room = min(w.room, queue.OutputCap)
	}
	segments := segmentsIn(dir)
	for i, s := range segments {
		end := w.written
		if i+1 < len(segments) {
			end = segments[i+1].start
		}
		isMiddle := s.start > w.run && s.start+w.room >= w.run+w.limit/2 && end <= w.written-w.limit/2+2*w.room
		// One that begins later is from an attempt whose end the queue never heard of.
		if s.start >= w.written || isMiddle && w.written+w.room-w.run > w.limit {
			s.remove()
		}
	}
	path := filepath.Join(dir, fmt.Sprintf(segmentName, w.run, w.written))
	w.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	return err
}

// giveUp frees the run's latest segments, so that a full disk has room for the job's result.
func (w *Writer) giveUp() {
	w.Close()
	w.failed, w.unwritten = true, nil
	segments := segmentsIn(w.dir.of(w.job))
	for _, s := range segments[max(len(segments)-2, 0):] {
		if s.start > w.run {
			s.remove()
		}
	}
}

// HasFiles reports whether the output was too long for the queue alone.
func (w *Writer) HasFiles() bool { return w.end-w.run > ShortOutput }

// Close drops what is too short to have been written.
func (w *Writer) Close() {
	if w.file != nil {
		w.file.Close()
	}
}
