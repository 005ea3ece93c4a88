// Package ui is the full-screen view of a run: a list of the jobs beside the
// screen of the chosen one. It knows nothing of scheduling or of signals: it
// follows the runner's events, and keys act through Controls.
package ui

import (
	"fmt"
	"os"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"golang.org/x/term"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/runner"
)

// Event is what the runner reports of a job.
type Event = runner.Event[job.Entry]

// Controls are what the keys do. None of them may block.
type Controls struct {
	Restart, Stop func(*job.Node)
	// ChangeLimit changes -j, and returns the new one.
	ChangeLimit func(by int) int
	Limit       func() int
	Quit        func()
	// Interrupt and Suspend stand for Ctrl-C and Ctrl-Z, which reach us as mere keys.
	Interrupt, Suspend func()
	// Fail is called if the terminal cannot be used.
	Fail func(error)
}

// Options configure a View.
type Options struct {
	Controls
	Title func(*job.Job) string
	Color bool
}

// View shows one run. Its methods may be called from any goroutine.
type View struct {
	options Options
	// changed tells the model that there is something new to draw.
	changed changes

	// terminal is held while the terminal changes hands.
	terminal sync.Mutex
	program  *tea.Program // nil unless the view is open
	closed   chan struct{}

	mu   sync.Mutex
	rows []*row
	byID map[int]*row
	// earlier, if set, returns the row that a job had in the view before, or nil.
	earlier func(*job.Node) *row
	layout  layout
	// asking is an interactive job that has started, and has not been given the keyboard yet.
	asking   *row
	note     string
	noted    time.Time
	stopping bool
}

// IsPossible reports whether there is a terminal to draw on and to read keys from.
func IsPossible() bool {
	if !term.IsTerminal(int(os.Stdout.Fd())) || os.Getenv("TERM") == "dumb" {
		return false
	}
	if term.IsTerminal(int(os.Stdin.Fd())) {
		return true
	}
	keyboard, err := os.Open("/dev/tty")
	return err == nil && keyboard.Close() == nil
}

// New returns a view with no jobs, which draws nothing until Open.
func New(options Options) *View {
	v := &View{options: options, byID: map[int]*row{}, changed: make(changes, 1), closed: make(chan struct{})}
	v.layout.width, v.layout.height, _ = term.GetSize(int(os.Stdout.Fd())) // The first resize corrects it.
	return v
}

// Continue comes before Open. It lets jobs keep the state and the screen that they had in a view
// that has been closed, which may be nil. was returns a job's node there, or nil.
func (v *View) Continue(closed *View, was func(*job.Node) *job.Node) {
	if closed == nil {
		return
	}
	rows := map[*job.Node]*row{}
	for _, r := range closed.rows {
		rows[r.job.Node] = r
		r.pane.shown.Store(false)
	}
	v.changed, v.earlier = closed.changed, func(n *job.Node) *row { return rows[was(n)] }
}

// Open takes over the terminal.
func (v *View) Open() {
	options := []tea.ProgramOption{tea.WithoutSignalHandler(), tea.WithFPS(int(time.Second / frameRest))}
	if !v.options.Color {
		options = append(options, tea.WithColorProfile(colorprofile.ASCII))
	}
	v.terminal.Lock()
	defer v.terminal.Unlock()
	program := tea.NewProgram(&model{view: v}, options...)
	v.program = program
	go func() {
		defer close(v.closed)
		if _, err := program.Run(); err != nil {
			v.options.Fail(fmt.Errorf("cannot show the full-screen view: %w", err))
		}
	}()
	program.Send(changedMsg{}) // This returns once the terminal is set up.
}

// Close gives the terminal back as it was.
func (v *View) Close() {
	v.terminal.Lock()
	defer v.terminal.Unlock()
	v.program.Quit()
	<-v.closed
	v.program = nil
}

// Suspend gives the terminal back while pause runs.
func (v *View) Suspend(pause func()) {
	v.terminal.Lock()
	defer v.terminal.Unlock()
	if v.program == nil {
		pause()
		return
	}
	_ = v.program.ReleaseTerminal() // If it has hung up, taking it back fails too.
	pause()
	if err := v.program.RestoreTerminal(); err != nil {
		v.options.Fail(fmt.Errorf("cannot show the full-screen view again: %w", err))
	}
}

// Add lists jobs, whose IDs count up from firstID, before the runner has them.
func (v *View) Add(jobs job.View, firstID int) {
	v.update(func() {
		for i, j := range jobs {
			r := v.rowOf(firstID+i, j)
			if v.earlier != nil {
				r.continueFrom(v.earlier(j.Node))
			}
		}
		before := v.layout.pane()
		v.layout.fitTitles(v.rows[len(v.rows)-len(jobs):])
		if v.layout.pane() != before || v.earlier != nil {
			v.resizePanes()
		}
		v.earlier = nil
	})
}

// rowOf adds a row if there is none, as for a cleanup command.
func (v *View) rowOf(id int, j job.Entry) *row {
	r := v.byID[id]
	if r == nil || r.job.Node != j.Node {
		title := oneLine(v.options.Title(j.Job))
		r = &row{index: len(v.rows), job: j, title: title, state: waiting, pane: newPane(v.changed.notify)}
		v.rows, v.byID[id] = append(v.rows, r), r
	}
	return r
}

// Observe shows an event.
func (v *View) Observe(event Event) {
	if event.Carried {
		return
	}
	var r *row
	v.update(func() {
		r = v.rowOf(event.ID, event.Value)
		r.follow(event)
		if event.Kind == runner.Started {
			r.pane.begin(v.layout.pane(), historyShare(len(v.rows)))
			if r.job.Interactive {
				v.asking = r
			}
		}
	})
	if event.Kind == runner.Ended {
		r.pane.end(closingLine(event))
		v.redraw()
	}
}

// Terminal returns the terminal for an attempt that has started.
func (v *View) Terminal(id int) *proc.Terminal {
	v.mu.Lock()
	defer v.mu.Unlock()
	return &v.byID[id].pane.terminal
}

// Ready says that a service's attempt is ready. The runner says so only of the first.
func (v *View) Ready(id int) {
	v.update(func() {
		if r := v.byID[id]; r.state == starting {
			r.state = running
		}
	})
}

// Note shows a line for a while.
func (v *View) Note(text string) { v.update(func() { v.setNote(text) }) }

func (v *View) setNote(text string) { v.note, v.noted = oneLine(text), time.Now() }

// Stopping says that the run is being stopped.
func (v *View) Stopping() { v.update(func() { v.stopping = true }) }

func (v *View) update(change func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	change()
	v.redraw()
}

func (v *View) resizePanes() {
	for _, r := range v.rows {
		r.pane.resize(v.layout.pane())
	}
}

func (v *View) redraw() { v.changed.notify() }

// changes holds at most one notice, which stands for any number.
type changes chan struct{}

func (c changes) notify() {
	select {
	case c <- struct{}{}:
	default:
	}
}
