package ui

import (
	"image"
	"regexp"
	"strings"

	"github.com/fatih/color"

	"github.com/charmbracelet/x/ansi"
)

// transcript is a pane's history and then its screen, as lines from first to before end.
type transcript struct {
	first, end      int
	history, screen []string
	// cursor is on the screen, or nil if it is hidden.
	cursor *image.Point
	// fullScreen is set while the job uses the alternate screen, as an editor does.
	fullScreen bool
}

func (t transcript) line(number int) string {
	if i := number - t.first; i < len(t.history) {
		return t.history[i]
	}
	return t.screen[number-t.first-len(t.history)]
}

// topFor returns the first of the lines that fit above end.
func (t transcript) topFor(end int, room size) int {
	top := end
	for rows := 0; top > t.first; top-- {
		rows += len(wrap(t.line(top-1), room.width))
		if rows > room.height {
			return min(top, end-1)
		}
	}
	return top
}

// window is the part of the chosen job's transcript that is shown. The zero
// value follows the end.
type window struct {
	// scrolled is set while the window stays at top, whatever is printed.
	scrolled bool
	top      int
	// pattern is nil unless there is a search, and found is the line of its match.
	pattern *regexp.Regexp
	found   int
}

// wrap is for a line from when the pane was wider. A style goes on into the next row.
func wrap(line string, width int) []string {
	rows := []string{ansi.Truncate(line, width, "")}
	for done, all := ansi.StringWidth(rows[0]), ansi.StringWidth(line); done < all; {
		row := ansi.Cut(line, done, done+width)
		rows, done = append(rows, row), done+max(ansi.StringWidth(row), 1)
	}
	return rows
}

func (w *window) topIn(t transcript, room size) int {
	last := t.topFor(t.end, room)
	if !w.scrolled {
		return last
	}
	return min(max(w.top, t.first), last)
}

// rows returns what is shown, and the number of the first line below that.
func (w *window) rows(t transcript, room size) (rows []string, next int) {
	for next = w.topIn(t, room); next < t.end && len(rows) < room.height; next++ {
		rows = append(rows, wrap(w.highlight(t.line(next), next), room.width)...)
	}
	return rows[:min(len(rows), room.height)], next
}

func (w *window) moveTo(top int, t transcript, room size) {
	w.top = max(top, t.first)
	w.scrolled = w.top < t.topFor(t.end, room)
}

// pageUp and pageDown keep one line of the page before.
func (w *window) pageUp(t transcript, room size) {
	top := w.topIn(t, room)
	w.moveTo(min(t.topFor(min(top+1, t.end), room), top-1), t, room)
}

func (w *window) pageDown(t transcript, room size) {
	_, next := w.rows(t, room)
	w.moveTo(max(next-1, w.topIn(t, room)+1), t, room)
}

// search looks for text in any case, from the bottom of the window upward.
func (w *window) search(text string, t transcript, room size) bool {
	_, w.found = w.rows(t, room)
	w.pattern = regexp.MustCompile("(?i)" + regexp.QuoteMeta(strings.ToValidUTF8(text, "")))
	return w.findNext(-1, t, room)
}

// findNext goes up or down from the last match, and round the ends.
func (w *window) findNext(step int, t transcript, room size) bool {
	count := t.end - t.first
	for i := 1; i <= count; i++ {
		number := t.first + ((w.found+i*step-t.first)%count+count)%count
		if w.beginsIn(number, t, room) {
			w.found = number
			w.moveTo(t.topFor(number+1, size{room.width, (room.height + 1) / 2}), t, room)
			w.scrolled = true // New output must not carry the match away.
			return true
		}
	}
	w.pattern = nil
	return false
}

// beginsIn also finds a match that runs on into the next line, where the job's terminal wrapped it.
func (w *window) beginsIn(number int, t transcript, room size) bool {
	line := ansi.Strip(t.line(number))
	text := line
	if number+1 < t.end && ansi.StringWidth(line) >= room.width-1 {
		text += strings.Repeat(" ", max(room.width-ansi.StringWidth(line), 0)) + ansi.Strip(t.line(number+1))
	}
	match := w.pattern.FindStringIndex(text)
	return match != nil && match[0] < len(line)
}

// highlight takes the line's own styles away if it has a match.
func (w *window) highlight(line string, number int) string {
	if w.pattern == nil {
		return line
	}
	style, text := []color.Attribute{color.ReverseVideo}, ansi.Strip(line)
	if number == w.found {
		style = append(style, color.FgYellow, color.Bold)
	}
	switch {
	case w.pattern.MatchString(text):
		return w.pattern.ReplaceAllStringFunc(text, func(match string) string { return paint(match, style...) })
	case number == w.found:
		return paint(text, style...)
	}
	return line
}
