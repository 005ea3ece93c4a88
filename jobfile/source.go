package jobfile

import (
	"strings"
	"unicode/utf8"
)

const (
	// lineBreaks are those of the YAML library, whose positions we must match.
	lineBreaks = "\n\r\u0085\u2028\u2029"
	stride     = 32
)

// position is a line and a column in characters, both from 1. Zero is unknown.
type position struct{ line, column int }

// source is the text of an input, indexed so that finding a position takes
// constant time even when the whole file is one line.
type source struct {
	text string
	// firstLine is the number of the text's first line within its input.
	firstLine int
	// lineStarts counts the characters before each line.
	lineStarts []int32
	// strides holds the byte offset of every stride'th character.
	strides []int32
}

func newSource(text string, firstLine int, breaks string) *source {
	s := &source{text: text, firstLine: firstLine, lineStarts: []int32{0}}
	var count int32
	for offset, r := range text {
		if count%stride == 0 {
			s.strides = append(s.strides, int32(offset))
		}
		count++
		if (r < ' ' || r > '~') && strings.ContainsRune(breaks, r) && !strings.HasPrefix(text[offset:], "\r\n") {
			s.lineStarts = append(s.lineStarts, count)
		}
	}
	return s
}

func (s *source) lastLine() int { return s.firstLine + len(s.lineStarts) - 1 }

// offset returns the index in text of a position, or the length of text.
func (s *source) offset(at position) int {
	if at.line < s.firstLine || at.line > s.lastLine() {
		return len(s.text)
	}
	count := int(s.lineStarts[at.line-s.firstLine]) + max(at.column-1, 0)
	if count/stride >= len(s.strides) {
		return len(s.text)
	}
	offset := int(s.strides[count/stride])
	for range count % stride {
		_, size := utf8.DecodeRuneInString(s.text[offset:])
		offset += size
	}
	return offset
}

// position is the inverse of offset. It takes linear time.
func (s *source) position(offset int) position {
	line := s.firstLine
	for line < s.lastLine() && s.offset(position{line + 1, 1}) <= offset {
		line++
	}
	return position{line, utf8.RuneCountInString(s.text[s.offset(position{line, 1}):offset]) + 1}
}

// from returns all the text from a position on.
func (s *source) from(at position) string { return s.text[s.offset(at):] }

// restOfLine returns the text from a position to the end of its line.
func (s *source) restOfLine(at position) string {
	start, end := s.offset(at), s.offset(position{at.line + 1, 1})
	return strings.TrimRight(s.text[min(start, end):end], lineBreaks)
}

func (s *source) line(number int) string { return s.restOfLine(position{number, 1}) }
