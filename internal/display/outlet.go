package display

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
	// lastChance tells a reader that keeps up from one that is abandoned.
	lastChance = 20 * time.Millisecond
)

// outlet is stdout or stderr, with a reader that taskq may have to give up on.
type outlet struct {
	file *os.File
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
func (o *outlet) write(text []byte) (err error) {
	switch {
	case o.broken:
	case o.dropped > 0:
		o.dropped += len(text)
	case o.regular:
		_, err = o.file.Write(text)
	default:
		if len(text) >= heavyWrite && !o.widened {
			o.widened = true
			widenPipe(o.file)
		}
		if !o.mayBlock {
			text, o.mayBlock = writeWithoutBlocking(o.file, text)
		}
		if len(text) > 0 {
			err = o.writeWhileRead(text)
		}
	}
	o.broken = o.broken || err != nil
	return err
}

// splice is a shortcut. It passes nothing to a file that is no pipe.
func (o *outlet) splice(from *os.File, offset, length int64) (passed int64) {
	if o.regular || o.broken || o.dropped > 0 {
		return 0
	}
	return spliceWithoutBlocking(o.file, from, offset, length)
}

// writeWhileRead writes on a goroutine that can be left behind when taskq must
// exit, since nothing interrupts a write to a full pipe. The goroutine gets a
// copy, because the caller then reuses text.
func (o *outlet) writeWhileRead(text []byte) error {
	o.outgoing = append(o.outgoing[:0], text...)
	var written atomic.Int64
	done := make(chan error, 1)
	go func(rest []byte) {
		var err error
		for len(rest) > 0 && err == nil {
			var n int
			n, err = o.file.Write(rest[:min(len(rest), progressStep)])
			rest = rest[n:]
			written.Add(int64(n))
		}
		done <- err
	}(o.outgoing)

	impatient, abandoned, wait := o.impatient, o.abandoned, stallTime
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
				o.dropped = len(text) - int(now)
				return nil
			}
		}
		before, timeout = written.Load(), time.After(wait)
	}
}
