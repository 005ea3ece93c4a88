package display

import (
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/taskq/taskq/internal/text/ci"
)

type stream int

const (
	stdout stream = iota
	stderr
)

func (s stream) String() string { return [...]string{"stdout", "stderr"}[s] }

// author tells writers apart, so that no line holds the text of two.
type author struct {
	id authorID
	// verbatim is set for output with NULs, which a newline added after it would spoil.
	verbatim bool
}

type authorID int

const (
	nobody authorID = iota
	taskqID
	// allJobs is every job of an ordered run, between which nothing is added.
	allJobs
	firstJobID
)

var taskq = author{id: taskqID}

// lastLine is where a stream stands.
type lastLine struct {
	by   author
	open bool // It has no end yet.
}

// console is stdout and stderr, and the status frame under what they show.
// Hold its lock to call the methods that write.
type console struct {
	sync.Mutex
	outlets  [2]outlet
	terminal [2]bool
	// shared is set when both streams end up in one place.
	shared bool
	lines  [2]lastLine

	// pause is nil unless GitHub reads the log.
	pause    *ci.Pause
	pausedBy authorID

	mayBeLent bool       // A job that is known at the start is interactive.
	lending   sync.Mutex // held for the length of a loan
	loan      *loan      // nil unless a job has the terminal

	frame     []byte // nil when there is none to show
	drawn     bool
	lastWrite time.Time
	lastPiped time.Time // of stdout, to a program that may print to the terminal

	impatient, abandoned chan struct{} // as in outlet
	onBroken             func(error)
}

func newConsole(out, errs *os.File, onBroken func(error)) *console {
	c := &console{impatient: make(chan struct{}), abandoned: make(chan struct{}), onBroken: onBroken, lastWrite: time.Now()}
	var infos [2]os.FileInfo
	for s, file := range [...]*os.File{out, errs} {
		c.outlets[s] = outlet{file: file, impatient: c.impatient, abandoned: c.abandoned}
		if info, err := file.Stat(); err == nil {
			infos[s], c.outlets[s].regular = info, info.Mode().IsRegular()
			c.terminal[s] = info.Mode()&os.ModeCharDevice != 0 && term.IsTerminal(int(file.Fd()))
		}
	}
	c.shared = os.SameFile(infos[stdout], infos[stderr]) || c.terminal[stdout] && c.terminal[stderr]
	return c
}

// print is put for a caller that does not hold the lock.
func (c *console) print(s stream, by author, text []byte) {
	c.Lock()
	defer c.Unlock()
	c.put(s, by, text)
	c.drawFrame()
}

// put writes text, on a new line if another author has left one open.
func (c *console) put(s stream, by author, text []byte) {
	if len(text) == 0 {
		return
	}
	c.lastWrite = time.Now()
	if !c.outlets[s].regular {
		c.eraseFrame()
		if !c.terminal[s] {
			c.lastPiped = c.lastWrite
		}
	}
	line := c.lineOf(s)
	if line.by.id != by.id && (!line.by.verbatim || by == taskq) {
		c.endLine(s)
	}
	c.write(s, text)
	*line = lastLine{by: by, open: text[len(text)-1] != '\n'}
	if c.pause != nil && c.pause.Follow(text) {
		c.pausedBy = by.id
	}
}

// shortcutTo is for text between two calls of put by one author. It returns nil
// if the console has to see that text.
func (c *console) shortcutTo(s stream) shortcut {
	if c.loan != nil || c.pause != nil {
		return nil
	}
	return c.outlets[s].splice
}

func (c *console) lineOf(s stream) *lastLine {
	if c.shared {
		s = stdout
	}
	return &c.lines[s]
}

func (c *console) endLine(s stream) {
	if line := c.lineOf(s); line.open {
		c.put(s, line.by, []byte("\n"))
	}
}

// drawFrame leaves the cursor where the frame begins. However the terminal
// rewraps it on a resize, erasing from the cursor down then removes it all.
func (c *console) drawFrame() {
	const pipeSettles = 80 * time.Millisecond
	if c.frame != nil && c.loan == nil && !c.drawn && !c.lineOf(stderr).open && time.Since(c.lastPiped) > pipeSettles {
		c.write(stderr, c.frame)
		c.drawn = true
	}
}

func (c *console) eraseFrame() {
	if c.drawn {
		c.write(stderr, []byte(eraseDown))
		c.drawn = false
	}
}

// setFrame replaces the frame. A frame erases the one before it.
func (c *console) setFrame(frame []byte) {
	c.Lock()
	defer c.Unlock()
	c.frame = frame
	if frame == nil {
		c.eraseFrame()
	}
	c.drawn = false
	c.drawFrame()
}

func (c *console) write(s stream, text []byte) {
	if c.loan != nil {
		c.holdForLoan(s, text)
		return
	}
	if err := c.outlets[s].write(text); err != nil {
		c.onBroken(fmt.Errorf("cannot write to %s: %w", s, unwrapPath(err)))
	}
}

func unwrapPath(err error) error {
	if pathErr, ok := err.(*os.PathError); ok { //nolint:errorlint // only the outermost repeats the file's name
		return pathErr.Err
	}
	return err
}
