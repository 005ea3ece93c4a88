package output

import (
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

type stream int

const (
	stdout stream = iota
	stderr
)

func (s stream) String() string { return [...]string{"stdout", "stderr"}[s] }

// author tells writers apart, so that no line holds the text of two.
type author int

const (
	nobody author = iota
	taskq
	// allJobs is every job of an ordered run, between which nothing is added.
	allJobs
	firstJob
)

// console is stdout and stderr, and the status frame under what they show.
// Hold its lock to call the methods that write.
type console struct {
	sync.Mutex
	files             [2]*os.File
	terminal, regular [2]bool
	// shared is set when both streams end up in one place.
	shared   bool
	openLine [2]author // who has written a line with no end yet
	failed   [2]bool
	widened  [2]bool
	outgoing [2][]byte // the text of the latest write that could be left behind

	frame     []byte // nil when there is none to show
	drawn     bool
	lastWrite time.Time
	lastPiped time.Time // of stdout, to a program that may print to the terminal

	abandoned chan struct{}
	onBroken  func(error)
}

func newConsole(out, errs *os.File, onBroken func(error)) *console {
	c := &console{files: [2]*os.File{out, errs}, abandoned: make(chan struct{}), onBroken: onBroken, lastWrite: time.Now()}
	var infos [2]os.FileInfo
	for s, file := range c.files {
		if info, err := file.Stat(); err == nil {
			infos[s], c.regular[s] = info, info.Mode().IsRegular()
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
	if !c.regular[s] {
		c.eraseFrame()
		if !c.terminal[s] {
			c.lastPiped = c.lastWrite
		}
	}
	open := c.lineOf(s)
	if *open != by {
		c.endLine(s)
	}
	c.write(s, text)
	// A NUL ends a record, as from find -print0, and a newline would spoil the next.
	if last := text[len(text)-1]; last != '\n' && (last != 0 || c.terminal[s]) {
		*open = by
	} else {
		*open = nobody
	}
}

func (c *console) lineOf(s stream) *author {
	if c.shared {
		s = stdout
	}
	return &c.openLine[s]
}

func (c *console) endLine(s stream) {
	if open := c.lineOf(s); *open != nobody {
		c.write(s, []byte("\n"))
		*open = nobody
	}
}

// drawFrame leaves the cursor where the frame begins. However the terminal
// rewraps it on a resize, erasing from the cursor down then removes it all.
func (c *console) drawFrame() {
	const pipeSettles = 80 * time.Millisecond
	if c.frame != nil && !c.drawn && *c.lineOf(stderr) == nobody && time.Since(c.lastPiped) > pipeSettles {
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
	if c.frame = frame; frame == nil {
		c.eraseFrame()
	}
	c.drawn = false
	c.drawFrame()
}

func (c *console) write(s stream, text []byte) {
	if c.failed[s] {
		return
	}
	if c.regular[s] {
		_, err := c.files[s].Write(text)
		c.check(s, err)
		return
	}
	if len(text) >= heavyWrite && !c.widened[s] {
		c.widened[s] = true
		widenPipe(c.files[s])
	}
	// Nothing interrupts a write to a full pipe, so it is made on a goroutine
	// that can be left behind when taskq must exit. It gets a copy, since the
	// caller then reuses text.
	c.outgoing[s] = append(c.outgoing[s][:0], text...)
	done := make(chan error, 1)
	go func() {
		_, err := c.files[s].Write(c.outgoing[s])
		done <- err
	}()
	select {
	case err := <-done:
		c.check(s, err)
	case <-c.abandoned:
		select {
		case <-done:
		case <-time.After(lastChance):
			c.failed[s] = true
		}
	}
}

// heavyWrite is half of what a pipe holds by default.
const heavyWrite = 32 << 10

// lastChance tells a reader that keeps up from one that is abandoned.
const lastChance = 20 * time.Millisecond

func (c *console) check(s stream, err error) {
	if err != nil {
		c.failed[s] = true
		c.onBroken(fmt.Errorf("cannot write to %s: %w", s, unwrapPath(err)))
	}
}

func unwrapPath(err error) error {
	if pathErr, ok := err.(*os.PathError); ok { //nolint:errorlint // only the outermost repeats the file's name
		return pathErr.Err
	}
	return err
}
