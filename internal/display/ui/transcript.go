package ui

import "image"

// transcript is a pane's history and then its screen, as lines from first to before end.
type transcript struct {
	first, end      int
	history, screen []string
	// cursor is on the screen, or nil if it is hidden.
	cursor *image.Point
	// fullScreen is set while the job uses the alternate screen, as an editor does.
	fullScreen bool
}

// read lends the transcript, which is valid only during the call.
func (p *pane) read(use func(transcript)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	t := transcript{first: p.history.first, history: p.history.lines}
	if e := p.emulator; e != nil {
		cursor, least := e.CursorPosition(), e.CursorPosition().Y+1
		if e.IsAltScreen() {
			t.fullScreen, least = true, p.size.height
		}
		if !e.CursorHidden() {
			t.cursor = &cursor
		}
		t.screen = usedLines(e, least)
	}
	t.end = t.first + len(t.history) + len(t.screen)
	use(t)
}

func (t transcript) line(number int) string {
	if i := number - t.first; i < len(t.history) {
		return t.history[i]
	}
	return t.screen[number-t.first-len(t.history)]
}
