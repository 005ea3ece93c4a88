package ui

import (
	"fmt"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/vt"
	"github.com/rivo/uniseg"

	"github.com/taskq/taskq/internal/job"
)

const (
	// frameRest merges a burst of changes into one frame.
	frameRest = 50 * time.Millisecond
	noteLife  = 8 * time.Second
)

// mode is what the keys are for.
type mode int

const (
	choosing mode = iota
	typing        // into the chosen job
	searching
)

// changedMsg asks for a new frame.
type changedMsg struct{}

// model is what the user has chosen. Only bubbletea's goroutine uses it, and
// holds the view's lock meanwhile.
type model struct {
	view   *View
	chosen *row // nil while there are no jobs
	mode   mode
	window window
	query  string
	// listTop is the first row of the list that is shown.
	listTop int
}

func (m *model) Init() tea.Cmd { return nil }

// awaitChange wakes each second as well, since the clocks move on.
func (m *model) awaitChange() tea.Msg {
	time.Sleep(frameRest)
	select {
	case <-m.view.changed:
	case <-time.After(time.Second - frameRest):
	}
	return changedMsg{}
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	v := m.view
	v.mu.Lock()
	defer v.mu.Unlock()
	m.followRun()
	switch msg := msg.(type) {
	case changedMsg:
		return m, m.awaitChange
	case tea.WindowSizeMsg:
		v.layout.size = size{msg.Width, msg.Height}
		v.resizePanes()
	case tea.PasteMsg:
		m.paste(msg.Content)
	case tea.KeyPressMsg:
		m.press(msg)
	}
	return m, nil
}

// followRun gives an interactive job the keyboard, and takes it from one that has ended.
func (m *model) followRun() {
	v := m.view
	if m.chosen == nil {
		m.choose(0)
	}
	if m.mode == typing && !m.chosen.state.isLive() {
		m.mode = choosing
	}
	if v.asking != nil && m.mode == choosing {
		m.choose(v.asking.index)
		m.beginTyping()
		v.asking = nil
	}
}

func (m *model) choose(index int) {
	if index < 0 || index >= len(m.view.rows) {
		return
	}
	if m.chosen != nil {
		m.chosen.pane.shown.Store(false)
	}
	m.chosen, m.window = m.view.rows[index], window{}
	m.chosen.pane.shown.Store(true)
}

func (m *model) press(key tea.KeyPressMsg) {
	controls, name := m.view.options.Controls, key.String()
	switch {
	case m.mode == typing:
		m.typeKey(key)
	case name == "ctrl+c":
		controls.Interrupt()
	case name == "ctrl+z":
		controls.Suspend()
	case m.mode == searching:
		m.editQuery(key)
	case name == "q":
		controls.Quit()
	case name == "+", name == "=":
		controls.ChangeLimit(+1)
	case name == "-":
		controls.ChangeLimit(-1)
	case name == "z":
		m.view.layout.zoomed = !m.view.layout.zoomed
		m.view.resizePanes()
	case m.chosen != nil:
		m.view.note = ""
		m.pressOnJob(name)
	}
}

func (m *model) pressOnJob(key string) {
	switch key {
	case "up", "k":
		m.choose(m.chosen.index - 1)
	case "down", "j":
		m.choose(m.chosen.index + 1)
	case "r":
		m.interrupt(m.view.options.Restart)
	case "x":
		m.interrupt(m.view.options.Stop)
	case "i":
		m.beginTyping()
	case "/":
		m.mode, m.query = searching, ""
	case "n":
		m.findNext(-1)
	case "N":
		m.findNext(+1)
	case "pgup":
		m.scroll(m.window.pageUp)
	case "pgdown":
		m.scroll(m.window.pageDown)
	case "home":
		m.scroll(func(t transcript, room size) { m.window.moveTo(t.first, t, room) })
	case "end", "esc":
		m.window = window{}
	}
}

func (m *model) interrupt(act func(*job.Node)) {
	if m.view.stopping {
		return
	}
	if m.chosen.state.isLive() {
		m.chosen.state = stopping
	}
	m.window = window{}
	act(m.chosen.job.Node)
}

func (m *model) scroll(move func(transcript, size)) {
	m.chosen.pane.read(func(t transcript) { move(t, m.view.layout.pane()) })
}

func (m *model) beginTyping() {
	if !m.chosen.state.isLive() {
		m.view.setNote(m.chosen.title + " is not running, so it takes no keys")
		return
	}
	m.mode, m.window = typing, window{}
}

// typeKey leaves Esc to a full-screen program, which is likely to need it.
func (m *model) typeKey(key tea.KeyPressMsg) {
	m.chosen.pane.send(func(emulator *vt.Emulator) {
		switch name := key.String(); {
		case name == "ctrl+]", name == "esc" && !emulator.IsAltScreen():
			m.mode = choosing
		case key.Text != "":
			emulator.SendText(key.Text)
		default:
			emulator.SendKey(vt.KeyPressEvent(key))
		}
	})
}

func (m *model) paste(text string) {
	switch m.mode {
	case typing:
		m.chosen.pane.send(func(emulator *vt.Emulator) { emulator.Paste(text) })
	case searching:
		m.query += strings.TrimSpace(oneLine(text))
	}
}

func (m *model) editQuery(key tea.KeyPressMsg) {
	switch key.String() {
	case "esc":
		m.mode = choosing
	case "enter":
		m.mode = choosing
		m.scroll(func(t transcript, room size) {
			if m.query != "" && !m.window.search(m.query, t, room) {
				m.view.setNote(fmt.Sprintf("%q is not in the output of %s", m.query, m.chosen.title))
			}
		})
	case "backspace":
		last, _, _, _ := uniseg.FirstGraphemeClusterInString(uniseg.ReverseString(m.query), -1)
		m.query = strings.TrimSuffix(m.query, last)
	default:
		m.query += key.Text
	}
}

func (m *model) findNext(step int) {
	if m.window.pattern != nil {
		m.scroll(func(t transcript, room size) { m.window.findNext(step, t, room) })
	}
}
