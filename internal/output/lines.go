package output

import (
	"bytes"
	"sync"
	"unicode/utf8"
)

// longestLine is how much of a line is held back while it waits for its end.
const longestLine = 1 << 20

// lineBuffer passes on whole lines, as many at a time as it is given. Only a
// piece of an overlong line, or the last line, lacks its newline.
type lineBuffer struct {
	partial []byte
}

func (b *lineBuffer) add(chunk []byte, emit func([]byte)) {
	if len(b.partial) > 0 {
		if end := bytes.IndexByte(chunk, '\n') + 1; end > 0 {
			b.partial, chunk = append(b.partial, chunk[:end]...), chunk[end:]
			b.flush(emit)
		}
	}
	if end := bytes.LastIndexByte(chunk, '\n') + 1; end > 0 {
		emit(chunk[:end])
		chunk = chunk[end:]
	}
	if b.partial = append(b.partial, chunk...); len(b.partial) > longestLine {
		cut := len(b.partial) - 1
		for back := 1; back < utf8.UTFMax && !utf8.RuneStart(b.partial[cut]); back++ {
			cut--
		}
		emit(b.partial[:cut])
		b.partial = append(b.partial[:0], b.partial[cut:]...)
	}
}

func (b *lineBuffer) flush(emit func([]byte)) {
	if len(b.partial) > 0 {
		emit(b.partial)
		b.partial = b.partial[:0]
	}
}

var prefixBuffers = sync.Pool{New: func() any { return new([]byte) }}

// printPrefixed writes many lines in one call: one for each is ten times slower.
func (o *Output) printPrefixed(s stream, by author, prefix string, lines []byte) {
	const batch = 256 << 10
	buffer := prefixBuffers.Get().(*[]byte)
	defer prefixBuffers.Put(buffer)
	text := (*buffer)[:0]
	for line := range bytes.Lines(lines) {
		if !o.github || !isWorkflowCommand(line) {
			text = append(text, prefix...)
		}
		if o.console.terminal[s] {
			line = afterReturns(line, prefix)
		}
		if text = append(text, line...); line[len(line)-1] != '\n' {
			text = append(text, '\n')
		}
		if len(text) >= batch {
			o.console.print(s, by, text)
			text = text[:0]
		}
	}
	o.console.print(s, by, text)
	*buffer = text
}

// afterReturns repeats the prefix wherever a progress meter goes back over it.
func afterReturns(line []byte, prefix string) []byte {
	body := bytes.TrimRight(line, "\r\n")
	if bytes.IndexByte(body, '\r') < 0 {
		return line
	}
	return append(bytes.ReplaceAll(body, []byte("\r"), []byte("\r"+prefix)), line[len(body):]...)
}
