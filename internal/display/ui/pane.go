package ui

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	"github.com/taskq/taskq/internal/exec/proc"
)

const (
	// piece bounds the lines that gather in the emulator's costly scrollback.
	piece = 4 << 10
	// floodRest leaves the CPU to a job that prints more than anyone could read.
	floodRest = 100 * time.Millisecond
	// afterGap cancels any sequence or style that the gap has cut short.
	afterGap = string(rune(ansi.CAN)) + ansi.ResetStyle
	gapMark  = "── some output is left out here, as it came too fast"
	lostMark = "── a screen of output is lost here, as it could not be drawn: "
)

type size struct{ width, height int }

// pane is a job's terminal, its screen and what has scrolled off that.
type pane struct {
	terminal proc.Terminal
	backlog  backlog
	shown    atomic.Bool
	redraw   func()

	mu   sync.Mutex
	size size
	// emulator is large, so it lasts only from an attempt's first output to its end.
	emulator *vt.Emulator
	history  history
}

func newPane(redraw func()) *pane {
	p := &pane{redraw: redraw}
	p.terminal.Screen = p
	return p
}

func (p *pane) begin(room size, historyLimit int) {
	p.resize(room)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.history.limit = historyLimit
}

// Write takes the job's output, and never waits for the emulator.
func (p *pane) Write(chunk []byte) (int, error) {
	if p.backlog.add(chunk) {
		go p.drain()
	}
	return len(chunk), nil
}

func (p *pane) drain() {
	for !p.backlog.idle() {
		var flooded bool
		p.guarded(func() { flooded = p.catchUp() })
		if p.shown.Load() {
			p.redraw()
		}
		if flooded {
			time.Sleep(floodRest)
		}
	}
}

// guarded calls use with the lock held. The emulator parses whatever a job prints, so
// a panic in it costs only this screen, and the job's next output starts a new one.
func (p *pane) guarded(use func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			p.closeEmulator()
			p.history.add(faint(oneLine(fmt.Sprint(lostMark, cause))))
		}
	}()
	use()
}

func (p *pane) closeEmulator() {
	if p.emulator != nil {
		_ = p.emulator.Close() // It cannot fail.
		p.emulator = nil
	}
}

func (p *pane) catchUp() (flooded bool) {
	text, dropped := p.backlog.take()
	if dropped {
		p.emulate([]byte(afterGap))
	}
	if dropped && !p.emulator.IsAltScreen() {
		text = p.skim(text)
	}
	for part := range slices.Chunk(text, piece) {
		p.emulate(part)
	}
	return dropped
}

// skim puts most of a flood straight into the history, as plain text, and
// returns the end of it.
func (p *pane) skim(text []byte) (rest []byte) {
	p.saveScreen()
	p.emulate([]byte(ansi.CursorHomePosition + ansi.EraseScreenBelow))
	p.history.add(faint(gapMark))
	cut := max(len(text)-piece, 0)
	cut += bytes.IndexByte(text[cut:], '\n') + 1
	for line := range bytes.Lines(text[:cut]) {
		line = bytes.TrimRight(line, "\r\n")
		plain := oneLine(string(line[bytes.LastIndexByte(line, '\r')+1:]))
		if len(plain) > p.size.width {
			plain = ansi.Hardwrap(plain, p.size.width, true)
		}
		for row := range strings.SplitSeq(plain, "\n") {
			p.history.add(row)
		}
	}
	return text[cut:]
}

func (p *pane) saveScreen() {
	for _, line := range usedLines(p.emulator, 0) {
		p.history.add(line)
	}
}

func (p *pane) emulate(text []byte) {
	emulator := p.startEmulator()
	_, _ = emulator.Write(text) // It fails only once it is closed.
	for _, line := range emulator.Scrollback().Lines() {
		p.history.add(line.Render())
	}
	emulator.ClearScrollback()
}

func (p *pane) startEmulator() *vt.Emulator {
	if p.emulator == nil {
		p.emulator = vt.NewEmulator(p.size.width, p.size.height)
		boundCounts(p.emulator)
		go forwardInput(p.emulator, &p.terminal)
	}
	return p.emulator
}

// boundCounts caps the count of each sequence that takes one at a screenful, as the
// emulator would loop as often as it is told. Its own handlers then get the parameters.
func boundCounts(emulator *vt.Emulator) {
	for _, command := range "bIZX@PLMST" {
		emulator.RegisterCsiHandler(int(command), func(params ansi.Params) (handled bool) {
			most := max(emulator.Width(), emulator.Height())
			if command == 'b' { // Only a repeated character goes on into the next line.
				most = emulator.Width() * emulator.Height()
			}
			if count, _, _ := params.Param(0, 1); count > most {
				params[0] = ansi.Param(most)
			}
			return false
		})
	}
}

// forwardInput passes on keys, and the emulator's answers to the job's queries.
// It outlasts a job that does not read, or else the emulator would block.
func forwardInput(emulator io.Reader, terminal *proc.Terminal) {
	keys := make([]byte, piece)
	for {
		n, err := emulator.Read(keys)
		if err != nil {
			return
		}
		_, _ = terminal.Write(keys[:n])
	}
}

// send lets the caller type into the emulator, which knows how the job wants keys encoded.
func (p *pane) send(keys func(*vt.Emulator)) {
	p.guarded(func() { keys(p.startEmulator()) })
}

// end moves the screen into the history, with a last line after it.
func (p *pane) end(last string) {
	p.guarded(func() {
		if p.catchUp(); p.emulator != nil {
			p.saveScreen()
		}
	})
	p.guarded(func() {
		p.closeEmulator()
		p.history.add(last)
	})
}

// resize first saves the lines above the cursor, which a smaller screen would cut.
func (p *pane) resize(to size) {
	p.guarded(func() {
		from := p.size
		p.size = to
		defer p.terminal.Resize(to.width, to.height)
		if e := p.emulator; e != nil && to != from {
			shrinks := to.width < from.width || to.height < from.height
			if above := e.CursorPosition().Y; shrinks && above > 0 && !e.IsAltScreen() {
				p.emulate([]byte(ansi.ScrollUp(above) + ansi.CursorUp(above)))
			}
			e.Resize(to.width, to.height)
		}
	})
}

// read passes use the transcript, which is valid only during the call.
func (p *pane) read(use func(transcript)) {
	p.guarded(func() {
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
	})
}

// usedLines returns the screen down to its last text, and at least so many lines.
func usedLines(emulator *vt.Emulator, least int) []string {
	lines := strings.Split(emulator.Render(), "\n")
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	for len(lines) > least && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}
