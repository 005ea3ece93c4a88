package remote

import (
	"hash/crc64"
	"io"
	"math"

	"github.com/taskq/taskq/internal/display/spool"
)

// stdout passes on a command's stdout once, though the command starts again when its
// worker goes away. What the new start prints is held until it has caught up with what
// was passed on. If the two are equal it is dropped, and otherwise printed whole.
type stdout struct {
	to    io.Writer
	store spool.Store
	held  spool.Spool
	// shown is what was passed on, and current what the latest start has printed.
	shown, current extent
	// err is the first from reading back what was held.
	err error
}

// extent stands for the beginning of a stream.
type extent struct {
	size int64
	sum  uint64
}

func (e *extent) add(data []byte) {
	e.size, e.sum = e.size+int64(len(data)), crc64.Update(e.sum, crc64.MakeTable(crc64.ECMA), data)
}

// newStdout holds everything to the end if isData is set, since a part of one
// result followed by the whole of another would corrupt it.
func newStdout(to io.Writer, isData bool) *stdout {
	s := &stdout{to: to}
	s.held = s.store.New()
	if isData {
		s.shown.size = math.MaxInt64
	}
	return s
}

func (s *stdout) Write(data []byte) (int, error) {
	repeated := data[:min(int64(len(data)), s.shown.size-s.current.size)]
	if len(repeated) > 0 {
		_ = s.held.Add(repeated) // If the disk fails, it is kept in memory.
		s.current.add(repeated)
		switch {
		case s.current.size < s.shown.size:
			return len(data), nil
		case s.current == s.shown:
			s.held.Discard()
		default:
			s.release()
		}
	}
	rest := data[len(repeated):]
	s.current.add(rest)
	s.shown = s.current
	_, err := s.to.Write(rest)
	return len(data), err
}

func (s *stdout) restart() {
	s.held.Discard()
	s.current = extent{}
}

func (s *stdout) release() {
	// The writer reports its own errors.
	if err := s.held.Drain(func(data []byte) { _, _ = s.to.Write(data) }, nil); s.err == nil {
		s.err = err
	}
}

// close passes on what is still held.
func (s *stdout) close() error {
	s.release()
	s.store.Close()
	return s.err
}
