package display

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/taskq/taskq/internal/text/ci"
)

// inert makes users' text one line that neither a terminal nor a CI system
// acts on.
func inert(text string) string {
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

// shorten cuts text to a number of terminal columns.
func shorten(text string, columns int) string {
	if len(text) <= columns {
		return text
	}
	fits, used, state := 0, 0, -1
	for rest := text; rest != ""; {
		var width int
		_, rest, width, state = uniseg.FirstGraphemeClusterInString(rest, state)
		used += width
		if used > columns {
			return text[:fits] + "…"
		}
		if used < columns {
			fits = len(text) - len(rest)
		}
	}
	return text
}

func pad(text string, columns int) string {
	return text + strings.Repeat(" ", max(0, columns-uniseg.StringWidth(text)))
}

// span writes a duration with the precision that a reader has use for.
func span(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", max(0, d.Milliseconds()))
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return seconds(d)
}

func seconds(d time.Duration) string { return max(0, d).Round(time.Second).String() }
