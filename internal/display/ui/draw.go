package ui

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/fatih/color"

	"github.com/taskq/taskq/internal/text/screen"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

// The widths of the parts of the list.
const (
	shortestTitle, longestTitle = 6, 24
	divider                     = " │ "
	dividerWidth                = 3
)

// layout divides the window. The first line is a heading, and the last two are the status and the keys.
type layout struct {
	size
	// titles, states and clocks are the widths of the widest that the jobs can have.
	titles, states, clocks int
	// zoomed hides the list, so that lines can be read and copied whole.
	zoomed bool
}

func (l *layout) fitTitles(rows []*row) {
	for _, r := range rows {
		l.titles = max(l.titles, ansi.StringWidth(r.title))
		l.states, l.clocks = max(l.states, len(stopping)), max(l.clocks, len("8.9s"))
		if r.job.CanBeUpToDate() {
			l.states = len(upToDate)
		}
		if r.job.IsScheduled() || r.job.Delay > 0 || r.job.Retries > 0 {
			l.clocks = len("in 59s")
		}
	}
}

// titleWidth leaves most of a narrow window to the pane.
func (l layout) titleWidth() int { return max(min(l.titles, longestTitle, l.width/6), shortestTitle) }

func (l layout) listWidth() int { return len("> ") + l.titleWidth() + 1 + l.states + 1 + l.clocks }

// margin is what stands to the left of the pane.
func (l layout) margin() int {
	if l.zoomed {
		return 0
	}
	return l.listWidth() + dividerWidth
}

// beside joins a line of the list and one of the pane.
func (l layout) beside(list, pane string) string {
	if l.zoomed {
		return pane
	}
	return list + faint(divider) + pane
}

func (l layout) pane() size {
	const narrowest = 10
	return size{max(l.width-l.margin(), narrowest), max(l.height-3, 1)}
}

// paint always adds the attributes, as bubbletea removes those that the terminal is not to get.
func paint(text string, attributes ...color.Attribute) string {
	return screen.Palette(true).Paint(text, attributes...)
}

func faint(text string) string { return paint(text, color.Faint) }
func bold(text string) string  { return paint(text, color.Bold) }

// fit cuts or pads text to a width.
func fit(text string, width int) string { return screen.Pad(ansi.Truncate(text, width, "…"), width) }

func (m *model) View() tea.View {
	v := m.view
	v.mu.Lock()
	defer v.mu.Unlock()
	room, now := v.layout.pane(), time.Now()
	frame := tea.View{AltScreen: true}
	var shown []string
	var below int
	var fullScreen bool
	if m.chosen != nil {
		m.chosen.pane.read(func(t transcript) {
			var next int
			shown, next = m.window.rows(t, room)
			below, fullScreen = t.end-next, t.fullScreen
			if m.mode == typing && t.cursor != nil {
				frame.Cursor = tea.NewCursor(v.layout.margin()+t.cursor.X, 1+len(shown)-len(t.screen)+t.cursor.Y)
			}
		})
	}
	lines := []string{v.layout.beside(fit(bold("  taskq"), v.layout.listWidth()), fit(m.heading(below), room.width))}
	for y, entry := range m.list(now) {
		line := ""
		if y < len(shown) {
			line = shown[y] + ansi.ResetStyle
		}
		lines = append(lines, v.layout.beside(entry, line))
	}
	keys := m.keys(fullScreen)
	if m.mode == searching {
		frame.Cursor = tea.NewCursor(ansi.StringWidth(" /"+m.query), len(lines)+1)
	}
	frame.Content = strings.Join(append(lines, fit(m.status(now), v.layout.width), keys), "\n")
	return frame
}

func (m *model) heading(linesBelow int) string {
	r := m.chosen
	switch {
	case r == nil:
		return "no jobs yet"
	case m.mode == typing:
		return paint(" typing into "+r.title+" ", color.ReverseVideo, color.Bold)
	case linesBelow > 0:
		return bold(r.title) + fmt.Sprintf("  ↓ %d more; End follows", linesBelow)
	case r.detail != "":
		return bold(r.title) + "  " + r.state.paint(r.detail)
	case r.state == waiting && len(r.job.Waits) > 0:
		return bold(r.title) + "  " + faint("needs "+oneLine(strings.Join(r.job.WaitNames(), ", ")))
	case r.job.Name == "":
		return bold(oneLine(cmp.Or(r.job.Label, r.job.Cmd)))
	}
	return bold(r.title) + "  " + faint(oneLine(r.job.Cmd))
}

// list returns a line for each of the pane's, scrolled so as to show the chosen job.
func (m *model) list(now time.Time) []string {
	l, rows := m.view.layout, m.view.rows
	lines := make([]string, l.pane().height)
	if m.chosen != nil {
		m.listTop = max(min(m.listTop, m.chosen.index, len(rows)-len(lines)), m.chosen.index-len(lines)+1, 0)
	}
	for y := range lines {
		if m.listTop+y >= len(rows) {
			lines[y] = fit("", l.listWidth())
			continue
		}
		r := rows[m.listTop+y]
		title, word := fit(r.title, l.titleWidth()), fit(string(r.state), l.states)
		if r == m.chosen {
			title = paint("> "+title, color.ReverseVideo, color.Bold)
		} else {
			title = "  " + title
		}
		lines[y] = title + " " + r.state.paint(word) + " " + faint(fmt.Sprintf("%*s", l.clocks, r.clock(now)))
	}
	return lines
}

// status is a rule across the window, with the latest note or else the counts.
func (m *model) status(now time.Time) string {
	v := m.view
	text := m.tally()
	switch {
	case v.note != "" && now.Sub(v.noted) < noteLife:
		text = paint(v.note, color.FgYellow)
	case v.stopping:
		text = paint("stopping; Ctrl-C twice kills the jobs", color.FgYellow)
	}
	return faint("─ ") + text + faint(" "+strings.Repeat("─", max(v.layout.width-ansi.StringWidth(text)-3, 0)))
}

func (m *model) tally() string {
	counts := map[state]int{}
	for _, r := range m.view.rows {
		counts[r.state]++
	}
	var parts []string
	for _, s := range []state{
		failed, retrying, starting, running, stopping, waiting, succeeded, cached, upToDate, skipped, stopped,
	} {
		if counts[s] > 0 {
			parts = append(parts, s.paint(fmt.Sprint(counts[s], " ", s)))
		}
	}
	limit := fmt.Sprintf("-j %d %s", m.view.options.Limit(), legend("+/-", "change"))
	return strings.Join(append(parts, limit), faint(" · "))
}

func (m *model) keys(fullScreen bool) string {
	switch {
	case m.mode == typing && fullScreen:
		return legend("Ctrl-]", "stop typing")
	case m.mode == typing:
		return legend("Esc or Ctrl-]", "stop typing")
	case m.mode == searching:
		return " /" + m.query + "   " + legend("Enter", "search", "Esc", "cancel")
	case m.window.pattern != nil:
		return legend("n", "earlier match", "N", "later match", "Esc", "end search", "PgUp/Dn", "scroll", "q", "quit")
	}
	return legend("↑↓", "choose", "r", "restart", "x", "stop", "i", "type", "/", "search",
		"PgUp/Dn", "scroll", "z", "zoom", "q", "quit")
}

// legend takes keys and what they do, in turns.
func legend(words ...string) string {
	var parts []string
	for i := 0; i < len(words); i += 2 {
		parts = append(parts, bold(words[i])+" "+faint(words[i+1]))
	}
	return " " + strings.Join(parts, "  ")
}
