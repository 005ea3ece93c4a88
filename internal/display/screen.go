package display

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/rivo/uniseg"
)

const escape = 0x1b

// controls matches what a terminal obeys rather than shows, but for tabs and
// newlines: a CSI sequence, a string such as a title, any other escape
// sequence, or one control character. A sequence may lack its end.
var controls = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]?|[\]PX^_k][^\a\x1b\n]*(?:\a|\x1b\\)?|[ -/]*[0-~]?)|[\x00-\x08\x0b-\x1f\x7f-\x9f]`)
})

// stripEscapes removes colour and cursor sequences.
func stripEscapes(text string) string {
	if strings.IndexByte(text, escape) < 0 {
		return text
	}
	return controls().ReplaceAllStringFunc(text, func(control string) string {
		if control[0] == escape {
			return ""
		}
		return control
	})
}

// screenLine is a job's place on a terminal that it shares with others.
type screenLine struct {
	style style
	// column counts from the end of the prefix.
	column int
}

// keepStyleWithin returns text with the style that the job had left open before
// it, and with none open after it.
func (s *screenLine) keepStyleWithin(text []byte) []byte {
	before := s.style.sequence()
	if bytes.IndexByte(text, escape) >= 0 {
		for _, control := range controls().FindAll(text, -1) {
			if parameters, final := parseCSI(string(control)); final == 'm' {
				s.style.apply(parameters)
			}
		}
	}
	after := s.style.reset()
	if before == "" && after == "" {
		return text
	}
	body := bytes.TrimSuffix(text, []byte("\n"))
	return slices.Concat([]byte(before), body, []byte(after), text[len(body):])
}

// appendConfined appends a line that follows prefix, less whatever would reach
// beyond the job's own part of the row.
func (s *screenLine) appendConfined(out, line []byte, prefix string) []byte {
	body := bytes.TrimRight(line, "\r\n")
	out = append(out, s.style.sequence()...)
	done := 0
	if slices.ContainsFunc(body, mayBeginControl) {
		for _, at := range controls().FindAllIndex(body, -1) {
			shown := body[done:at[0]]
			s.column += uniseg.StringWidth(string(shown))
			out = append(append(out, shown...), s.confine(string(body[at[0]:at[1]]), prefix)...)
			done = at[1]
		}
	}
	out = append(out, body[done:]...)
	if bytes.Contains(body, []byte(beginLink)) {
		out = append(out, endLink...)
	}
	s.column = 0
	return append(append(out, s.style.reset()...), line[len(body):]...)
}

func mayBeginControl(c byte) bool {
	const firstByteOfC1 = 0xc2
	return c < ' ' || c == 0x7f || c == firstByteOfC1
}

const beginLink, endLink = "\x1b]8;", "\x1b]8;;\x1b\\"

// confine returns what to write in place of a control.
func (s *screenLine) confine(control, prefix string) string {
	switch {
	case control == "\r":
		return s.restart(prefix)
	case control == "\b":
		return s.move(-1)
	case control == "\a":
		return control
	case strings.HasPrefix(control, beginLink) && (strings.HasSuffix(control, "\a") || strings.HasSuffix(control, "\x1b\\")):
		return control
	}
	parameters, final := parseCSI(control)
	number, _ := strconv.Atoi(parameters) // One that is missing is zero.
	switch final {
	case 'm':
		s.style.apply(parameters)
		return control
	case 'G':
		return s.restart(prefix) + s.move(max(1, number)-1)
	case 'C':
		return s.move(max(1, number))
	case 'D':
		return s.move(-max(1, number))
	case 'K':
		if number == 0 {
			return control
		}
		// The job erases its whole line, which leaves the cursor where it is.
		column := s.column
		return s.restart(prefix) + "\x1b[K" + s.move(column)
	}
	return ""
}

// restart goes back to where the job's text begins.
func (s *screenLine) restart(prefix string) string {
	s.column = 0
	return "\r" + s.style.reset() + prefix + s.style.sequence()
}

func (s *screenLine) move(columns int) string {
	const widest = 1000
	columns = min(max(columns, -s.column), widest)
	s.column += columns
	switch {
	case columns > 0:
		return fmt.Sprintf("\x1b[%dC", columns)
	case columns < 0:
		return fmt.Sprintf("\x1b[%dD", -columns)
	}
	return ""
}

// parseCSI returns a final byte of zero for all but a standard CSI sequence.
func parseCSI(control string) (parameters string, final byte) {
	rest, isCSI := strings.CutPrefix(control, "\x1b[")
	if !isCSI || len(strings.TrimLeft(rest, "0123456789:;")) != 1 {
		return "", 0
	}
	return rest[:len(rest)-1], rest[len(rest)-1]
}
