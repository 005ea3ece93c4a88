package ui

import (
	"bytes"
	"sync"
)

// backlog is output that the emulator has yet to see. A job can print far faster
// than an emulator runs, and should not wait for it. So the backlog drops what
// the history would have no room for anyway.
type backlog struct {
	mu      sync.Mutex
	text    []byte
	dropped bool
	// served is set while a goroutine is on its way to take the text.
	served bool
}

// add reports whether the caller has to see to it that the text is taken.
func (b *backlog) add(chunk []byte) (first bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.text) > 2*mostBytes {
		b.text, b.dropped = append(b.text[:0], b.text[len(b.text)-mostBytes:]...), true
	}
	b.text = append(b.text, chunk...)
	first, b.served = !b.served, true
	return first
}

// take returns the text, and whether something is missing before it.
func (b *backlog) take() (text []byte, dropped bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	text = lastLines(b.text[max(len(b.text)-mostBytes, 0):], mostLines)
	dropped = b.dropped || len(text) < len(b.text)
	b.text, b.dropped = nil, false
	if _, whole, found := bytes.Cut(text, []byte("\n")); dropped && found {
		text = whole
	}
	return text, dropped
}

// settle reports whether there is nothing more to take, and then ends the service.
func (b *backlog) settle() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.served = len(b.text) > 0
	return !b.served
}

// lastLines begins at a newline, unless it returns all of text.
func lastLines(text []byte, count int) []byte {
	start := len(text)
	for range count + 1 {
		start = bytes.LastIndexByte(text[:start], '\n')
		if start < 0 {
			return text
		}
	}
	return text[start:]
}
