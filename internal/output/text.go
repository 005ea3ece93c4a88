package output

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/taskq/taskq/jobfile"
)

// inert makes users' text one line that neither a terminal nor a CI system
// acts on. GitHub takes "::" at the start of a line, and "##[" anywhere.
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
	text = strings.ReplaceAll(safe.String(), "##[", "## [")
	if strings.HasPrefix(strings.TrimSpace(text), "::") {
		return strings.Replace(text, "::", ": :", 1)
	}
	return text
}

// stripEscapes removes colour and cursor sequences.
func stripEscapes(text string) string {
	var plain strings.Builder
	for {
		before, sequence, found := strings.Cut(text, "\x1b[")
		plain.WriteString(before)
		end := strings.IndexFunc(sequence, func(r rune) bool { return r >= '@' && r <= '~' })
		if !found || end < 0 {
			return plain.String()
		}
		text = sequence[end+1:]
	}
}

func title(job *jobfile.Job) string {
	const widest = 200
	return shorten(strings.ReplaceAll(inert(job.Title()), "\t", " "), widest)
}

// shownCommand returns a job's command, or the start of a long one.
func shownCommand(job *jobfile.Job) string {
	const most, widest = 8, 400
	lines := strings.SplitN(strings.TrimSpace(job.Cmd), "\n", most+1)
	if len(lines) > most {
		lines[most] = "…"
	}
	for i, line := range lines {
		lines[i] = shorten(inert(line), widest)
	}
	return "  $ " + strings.Join(lines, "\n  > ") + "\n"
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
		if used += width; used > columns {
			return text[:fits] + "…"
		} else if used < columns {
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

func countOf(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
