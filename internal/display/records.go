package display

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/taskq/taskq/internal/display/spool"
)

// How much of a record is held back while it waits for its end.
const (
	longestInMemory = 1 << 20
	longestOnDisk   = 64 << 20
)

// recordBuffer holds a stream's output back until a record ends, so that the
// output of others can come only between records. A record is a line, or what
// ends in a NUL within a very long line, or the whole of binary output.
type recordBuffer struct {
	// linesOnly is for a terminal, where a NUL means nothing.
	linesOnly bool
	// diskLimit is how much may wait in spilled.
	diskLimit int

	// What is held is spilled, and then memory.
	spilled     spool.Spool
	spilledSize int
	memory      []byte
	lineLength  int // bytes since the stream's last newline

	begun, sawNUL, holdsNUL bool
	// binary is set for a stream that began as no text does.
	binary bool
	// data is set once the stream has shown that it does not consist of lines.
	data bool
}

func (b *recordBuffer) empty() bool { return len(b.memory) == 0 && b.spilled.Empty() }

// recordEnd returns how much of the next chunk completes records.
func (b *recordBuffer) recordEnd(chunk []byte) int {
	end := bytes.LastIndexByte(chunk, '\n') + 1
	if b.linesOnly {
		return end
	}
	if end > 0 {
		b.lineLength = 0
	}
	b.lineLength += len(chunk) - end
	if !b.begun && looksBinary(chunk) {
		b.binary, b.data = true, true
	}
	b.begun = true
	if bytes.IndexByte(chunk, 0) >= 0 {
		b.sawNUL, b.holdsNUL = true, true
	}
	if !b.holdsNUL && !b.data {
		return end
	}
	// Among NULs a newline may be part of a file's name, or of compressed data.
	// It is trusted to end a record only where the job's write ends too.
	if b.binary || end < len(chunk) || looksBinary(chunk) {
		return 0
	}
	b.holdsNUL = false
	return end
}

// padding is more NULs in a row than the empty fields of a record are likely to
// give, and as many as end each header of a tar archive.
const padding = "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"

// looksBinary takes padding, or else two signs, as text in an old encoding is not
// UTF-8 either, and some tables have control characters between their columns.
func looksBinary(chunk []byte) bool {
	if bytes.Contains(chunk, []byte(padding)) {
		return true
	}
	return !utf8.Valid(chunk) && slices.ContainsFunc(chunk, func(c byte) bool {
		return c > 0 && c < '\a' || c > 0x0f && c < ' ' && c != ansi.ESC
	})
}

// makeRoom is for when memory is over its limit. It moves the start of memory
// to disk, or else returns how much must be passed on, and whether a record is
// sure to end there.
func (b *recordBuffer) makeRoom() (pass int, whole bool) {
	afterNUL := bytes.LastIndexByte(b.memory, 0) + 1
	if afterNUL > 0 && !b.binary && b.lineLength > longestInMemory {
		b.data = true
		return afterNUL, true
	}
	end := bytes.LastIndexByte(b.memory, '\n') + 1
	if end == 0 {
		end = len(b.memory) - 1
		for back := 1; back < utf8.UTFMax && !utf8.RuneStart(b.memory[end]); back++ {
			end--
		}
	}
	if b.spilledSize+end > b.diskLimit {
		return end, false
	}
	// The spool keeps what it is given even if it cannot write it.
	err := b.spilled.Add(b.memory[:end])
	b.spilledSize += end
	b.drop(end)
	return 0, err == nil
}

func (b *recordBuffer) drop(count int) { b.memory = append(b.memory[:0], b.memory[count:]...) }
