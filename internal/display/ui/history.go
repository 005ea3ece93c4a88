package ui

import (
	"bytes"
	"sync"
)

// How much of the jobs' output is kept to scroll back through.
const (
	mostLines                     = 10_000
	mostBytes, leastBytes         = 1 << 20, 8 << 10 // for each job
	bytesForAllJobs, bytesPerLine = 16 << 20, 16     // A line costs that much besides its text.
)

// historyShare is how many bytes of history each of so many jobs may have.
func historyShare(jobs int) int { return min(max(bytesForAllJobs/jobs, leastBytes), mostBytes) }

// history is the lines that have left a job's screen, as text with its styles.
// The emulator has a scrollback of its own, but that takes 100 bytes a character.
type history struct {
	lines []string
	// first numbers lines[0] among all there have been, so a line keeps its number.
	first       int
	size, limit int
}

func (h *history) add(line string) {
	h.lines, h.size = append(h.lines, line), h.size+len(line)+bytesPerLine
	for len(h.lines) > mostLines || h.size > max(h.limit, leastBytes) {
		h.size -= len(h.lines[0]) + bytesPerLine
		h.lines[0] = ""
		h.lines = h.lines[1:]
		h.first++
	}
}

// backlog is output that the emulator has yet to see. A job can print far faster
// than an emulator runs, and should not wait for it. So the backlog drops what
// the history would have no room for anyway.
type backlog struct {
	mu      sync.Mutex
	text    []byte
	dropped bool
	// draining is set while a goroutine is taking the text.
	draining bool
}

// add reports whether the caller has to start a goroutine that takes the text.
func (b *backlog) add(chunk []byte) (first bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.text) > 2*mostBytes {
		b.text, b.dropped = append(b.text[:0], b.text[len(b.text)-mostBytes:]...), true
	}
	b.text = append(b.text, chunk...)
	first, b.draining = !b.draining, true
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

// idle reports whether there is nothing more to take. If so, the goroutine must end.
func (b *backlog) idle() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.draining = len(b.text) > 0
	return !b.draining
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
