package blocks

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// readSize is the most that is read beyond what is known to be needed.
	readSize = 32 << 10
	// firstGrowth keeps a huge block size from taking memory that the input never fills.
	firstGrowth = 16 << 20
)

// spareMemory holds *[]byte. Fresh memory for each block would cost more than the reading.
var spareMemory sync.Pool

// stream is a source that can be read only once.
type stream struct {
	file    *os.File
	timeout time.Duration
	// held has all that was read and not taken, which begins at start.
	held  []byte
	start int64
	// deadline is when held has waited long enough, or zero until it begins to wait.
	deadline time.Time
	err      error // that ended the input
}

func newStream(file *os.File, timeout time.Duration) *stream {
	widenPipe(file)
	return &stream{file: file, timeout: timeout}
}

func (s *stream) peek(offset int64, least int) ([]byte, error) {
	from := int(offset - s.start)
	for len(s.held) < from+least {
		if s.err != nil {
			return nil, s.err
		}
		if !s.awaitInput() {
			return nil, errTimeout
		}
		s.read(from + least - len(s.held))
	}
	return s.held[from:], nil
}

func (s *stream) read(needed int) {
	used, size := len(s.held), min(needed, firstGrowth)+readSize
	if cap(s.held)-used < size {
		s.held = slices.Grow(s.held, size+max(used, readSize))
	}
	n, err := s.file.Read(s.held[used : used+size])
	s.held, s.err = s.held[:used+n], err
}

// awaitInput reports whether to read. Input that is there is read however late it is.
func (s *stream) awaitInput() (ready bool) {
	if s.timeout == 0 || len(s.held) == 0 {
		return true
	}
	if s.deadline.IsZero() {
		s.deadline = time.Now().Add(s.timeout)
	}
	events := []unix.PollFd{{Fd: int32(s.file.Fd()), Events: unix.POLLIN}}
	for {
		left := min(max(time.Until(s.deadline), 0), time.Hour) // poll counts milliseconds in 32 bits.
		count, err := unix.Poll(events, int((left + time.Millisecond - 1).Milliseconds()))
		switch {
		case errors.Is(err, unix.EINTR):
		case count != 0 || err != nil:
			return true
		case left == 0:
			return false
		}
	}
}

func (s *stream) length() int64 { return s.start + int64(len(s.held)) }

func (s *stream) restartTimeout() { s.deadline = time.Time{} }

// take copies a small block out, and from a large one what was read beyond it.
func (s *stream) take(start, end int64) *Block {
	records, rest := s.held[:end-start], s.held[end-start:]
	if len(records) <= 2*readSize {
		records = bytes.Clone(records)
	} else if spare, found := spareMemory.Get().(*[]byte); found {
		rest = append(*spare, rest...)
	} else {
		rest = bytes.Clone(rest)
	}
	s.held, s.start = rest, end
	s.restartTimeout()
	return &Block{start: start, end: end, memory: records}
}
