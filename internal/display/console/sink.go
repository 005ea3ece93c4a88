package console

import (
	"os"
	"sync/atomic"
	"time"
)

const (
	// heavyWrite is half of what a pipe holds by default.
	heavyWrite = 32 << 10
	// A reader that takes less than progressStep in stallTime has stalled.
	progressStep, stallTime = 16 << 10, time.Second
	// lastChance is how long a write may take once the reader is abandoned.
	lastChance = 20 * time.Millisecond
)

// sink is stdout or stderr, with a reader that taskq may have to give up on.
type sink struct {
	file *os.File
	mode os.FileMode
	// regular is set for a file on disk, which never keeps a writer waiting.
	regular bool
	// Once impatient is closed a stalled reader is given up on, and once
	// abandoned is closed any slow one.
	impatient, abandoned <-chan struct{}

	// mayBlock is set once the file has refused a write that cannot block.
	mayBlock bool
	widened  bool
	outgoing []byte // the text of the latest write that could be left behind
	broken   bool
	dropped  int // bytes that were not written since the reader was given up on
}

// write returns only the first error, and writes nothing after it.
func (s *sink) write(text []byte) (err error) {
	switch {
	case s.broken:
	case s.dropped > 0:
		s.dropped += len(text)
	case s.regular:
		_, err = s.file.Write(text)
	default:
		if len(text) >= heavyWrite && !s.widened {
			s.widened = true
			widenPipe(s.file)
		}
		if !s.mayBlock {
			text, s.mayBlock = writeWithoutBlocking(s.file, text)
		}
		if len(text) > 0 {
			err = s.writeWhileRead(text)
		}
	}
	s.broken = s.broken || err != nil
	return err
}

// splice passes nothing to a file that is no pipe.
func (s *sink) splice(from *os.File, offset, length int64) (passed int64) {
	if s.regular || s.broken || s.dropped > 0 {
		return 0
	}
	return spliceWithoutBlocking(s.file, from, offset, length)
}

// writeWhileRead writes on a goroutine that can be left behind when taskq must
// exit, since nothing interrupts a write to a full pipe. The goroutine gets a
// copy, because the caller then reuses text.
func (s *sink) writeWhileRead(text []byte) error {
	s.outgoing = append(s.outgoing[:0], text...)
	var written atomic.Int64
	done := make(chan error, 1)
	go func(rest []byte) {
		var err error
		for len(rest) > 0 && err == nil {
			var n int
			n, err = s.file.Write(rest[:min(len(rest), progressStep)])
			rest = rest[n:]
			written.Add(int64(n))
		}
		done <- err
	}(s.outgoing)

	impatient, abandoned, wait := s.impatient, s.abandoned, stallTime
	var timeout <-chan time.Time
	for before := int64(0); ; {
		select {
		case err := <-done:
			return err
		case <-impatient:
			impatient = nil
		case <-abandoned:
			impatient, abandoned, wait = nil, nil, lastChance
		case <-timeout:
			if now := written.Load(); now == before || abandoned == nil {
				s.dropped = len(text) - int(now)
				return nil
			}
		}
		before, timeout = written.Load(), time.After(wait)
	}
}
