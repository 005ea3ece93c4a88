package display

import (
	"bytes"
	"slices"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

	"github.com/taskq/taskq/internal/text/screen"
)

// screenLine is a job's place on a terminal that it shares with others.
type screenLine struct {
	// style is what the job has left in effect.
	style uv.Style
	// styled is set from any change of style until a reset, as uv.Style lacks some, such as overline.
	styled bool
	// column counts from the end of the prefix.
	column int
}

// keepStyleWithin returns text with the style that the job had left open before it, and with none open after it.
func (s *screenLine) keepStyleWithin(text []byte) []byte {
	before := s.restoreStyle()
	if bytes.IndexByte(text, ansi.ESC) >= 0 {
		for _, control := range screen.Split(string(text)) {
			s.follow(control)
		}
	}
	if !s.styled {
		return text
	}
	body := bytes.TrimSuffix(text, []byte("\n"))
	return slices.Concat([]byte(before), body, []byte(s.resetStyle()), text[len(body):])
}

// appendConfined appends a line that follows prefix, less whatever would reach beyond the job's own part of the row.
func (s *screenLine) appendConfined(out, line []byte, prefix string) []byte {
	body, linked := bytes.TrimRight(line, "\r\n"), false
	out, s.column = append(out, s.restoreStyle()...), 0
	for shown, control := range screen.Split(string(body)) {
		out = append(out, shown...)
		if control == "" {
			continue
		}
		s.column += ansi.StringWidth(shown)
		if isLink(control) {
			out, linked = append(out, control...), true
		} else {
			out = append(out, s.confine(control, prefix)...)
		}
	}
	if linked {
		out = append(out, ansi.ResetHyperlink()...)
	}
	return append(append(out, s.resetStyle()...), line[len(body):]...)
}

// isLink reports a whole OSC 8 sequence, which ends in BEL or ST.
func isLink(control string) bool {
	return ansi.HasOscPrefix(control) && strings.HasPrefix(control[2:], "8;") &&
		(control[len(control)-1] == ansi.BEL || ansi.HasStPrefix(control[len(control)-2:]))
}

// confine returns what to write in place of a control.
func (s *screenLine) confine(control, prefix string) string {
	switch control {
	case "\r":
		return s.restart(prefix)
	case "\b":
		return s.move(-1)
	case "\a":
		return control
	}
	switch command, number := s.follow(control); command {
	case 'm':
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
		return s.restart(prefix) + ansi.EraseLineRight + s.move(column)
	}
	return ""
}

// follow notes a change of style. For a CSI sequence it returns the command and the first parameter.
func (s *screenLine) follow(control string) (command, number int) {
	if !ansi.HasCsiPrefix(control) {
		return 0, 0
	}
	parser := ansi.GetParser()
	defer ansi.PutParser(parser)
	ansi.DecodeSequence(control, ansi.NormalState, parser)
	if parser.Command() == 'm' {
		uv.ReadStyle(parser.Params(), &s.style)
		s.styled = true
	}
	number, _ = parser.Param(0, 0)
	return parser.Command(), number
}

// restart goes back to where the job's text begins.
func (s *screenLine) restart(prefix string) string {
	s.column = 0
	return "\r" + s.resetStyle() + prefix + s.restoreStyle()
}

func (s *screenLine) move(columns int) string {
	const widest = 1000
	columns = min(max(columns, -s.column), widest)
	s.column += columns
	switch {
	case columns > 0:
		return ansi.CursorForward(columns)
	case columns < 0:
		return ansi.CursorBackward(-columns)
	}
	return ""
}

func (s *screenLine) restoreStyle() string {
	if s.styled = !s.style.IsZero(); !s.styled {
		return ""
	}
	return s.style.String()
}

func (s *screenLine) resetStyle() string {
	if !s.styled {
		return ""
	}
	return ansi.ResetStyle
}
