// Package screen treats text as a terminal does: its escape sequences, its width
// and its colour. It knows nothing of jobs, and writes nothing itself.
package screen

import (
	"iter"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/fatih/color"

	"github.com/taskq/taskq/internal/text/ci"
)

// Split yields each stretch of text that a terminal shows, and the escape sequence or
// control character that follows it. Either may be empty. Tabs and newlines count as
// shown, and a sequence that lacks its end stops at the end of its line.
func Split(text string) iter.Seq2[string, string] {
	isControl := func(r rune) bool { return unicode.IsControl(r) && r != '\t' && r != '\n' }
	return func(yield func(shown, control string) bool) {
		for line := range strings.Lines(text) {
			// The decoder would end a window title at this byte, which is part of many UTF-8 characters.
			decodable := strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\x9c", "?")
			// It does not know the title of screen and tmux, which ends as an OSC does.
			decodable = strings.ReplaceAll(decodable, "\x1bk", "\x1b]")
			for done := 0; done < len(line); {
				start, size := len(line), 0
				if at := strings.IndexFunc(line[done:], isControl); at >= 0 {
					start = done + at
					_, size = utf8.DecodeRuneInString(line[start:])
					if line[start] == ansi.ESC {
						_, _, size, _ = ansi.DecodeSequence(decodable[start:], ansi.NormalState, nil)
					}
				}
				if !yield(line[done:start], line[start:start+size]) {
					return
				}
				done = start + size
			}
		}
	}
}

// Strip removes escape sequences. Unlike ansi.Strip, it loses no later line to a
// sequence that lacks its end, and leaves bytes that are not UTF-8 as they are.
func Strip(text string) string {
	if strings.IndexByte(text, ansi.ESC) < 0 {
		return text
	}
	var stripped strings.Builder
	for shown, control := range Split(text) {
		stripped.WriteString(shown)
		if !ansi.HasEscPrefix(control) {
			stripped.WriteString(control)
		}
	}
	return stripped.String()
}

// Plain is Strip, with U+FFFD for what XML and HTML cannot hold or a terminal would obey.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t' || r == 0xfffe || r == 0xffff {
			return unicode.ReplacementChar
		}
		return r
	}, Strip(text))
}

// Escape makes text one line that neither a terminal nor a CI system acts on, by
// spelling control characters and invalid bytes as Go does.
func Escape(text string) string {
	var safe strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r != '\t' && unicode.IsControl(r) || r == utf8.RuneError && size == 1 {
			safe.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		} else {
			safe.WriteString(text[:size])
		}
		text = text[size:]
	}
	return ci.Defuse(safe.String())
}

// Pad adds spaces to text that is narrower than columns.
func Pad(text string, columns int) string {
	return text + strings.Repeat(" ", max(0, columns-ansi.StringWidth(text)))
}

// Palette says whether a stream takes colour.
type Palette bool

// Paint returns text with the attributes, or as it is if the stream takes none.
func (p Palette) Paint(text string, attributes ...color.Attribute) string {
	if !p {
		return text
	}
	painter := color.New(attributes...)
	painter.EnableColor() // The library's own decision looks at stdout only.
	return painter.Sprint(text)
}
