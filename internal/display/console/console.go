// Package console lets many writers share stdout and stderr. No line holds the text of
// two, a status frame stays under what they print, and a reader that has stalled can be
// given up on. It knows nothing of jobs or of output modes.
package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"

	"github.com/taskq/taskq/internal/display/spool"
	"github.com/taskq/taskq/internal/text/ci"
)

// Stream is Stdout or Stderr.
type Stream int

// The streams, which index arrays of two.
const (
	Stdout Stream = iota
	Stderr
)

func (s Stream) String() string { return [...]string{"stdout", "stderr"}[s] }

// Author tells writers apart. The zero value is taskq itself.
type Author struct {
	ID int64
	// Verbatim is set for output with NULs, which an added newline would corrupt.
	Verbatim bool
}

// lastLine is where a stream stands.
type lastLine struct {
	by   Author
	open bool // It has no newline yet.
}

// Console is stdout and stderr. Put, PutCommand, PutSpool, EndLine and LastAuthor
// go between Lock and Unlock; the other methods take the lock themselves.
type Console struct {
	// Terminal is set for each stream that is one, and Shared when both go to one place.
	Terminal [2]bool
	Shared   bool
	// AbandonStalled gives up on any reader that has stopped reading, or later does.
	// Abandon gives up on any that does not keep up.
	AbandonStalled, Abandon func()

	onBroken func(error)
	authors  atomic.Int64
	echo     echo
	lending  sync.Mutex // held for the length of a loan

	mu        sync.Mutex
	sinks     [2]sink
	lines     [2]lastLine
	lastWrite time.Time
	lastPiped time.Time // of a write to a program that may print to the terminal
	// held is all that was to be written since a loan began, or nil if there is none.
	held *[2]spool.Spool

	pause    *ci.Pause // nil unless GitHub reads the log
	pausedBy int64

	frame []byte // nil when there is none to show
	drawn bool
}

// New returns a console whose log is read by that CI system. It calls onBroken at
// each stream's first write that fails.
func New(out, errs *os.File, reader ci.System, onBroken func(error)) *Console {
	impatient, abandonStalled := context.WithCancel(context.Background())
	abandoned, abandon := context.WithCancel(context.Background())
	c := &Console{AbandonStalled: abandonStalled, Abandon: abandon, onBroken: onBroken, lastWrite: time.Now()}
	var infos [2]os.FileInfo
	for s, file := range [...]*os.File{out, errs} {
		c.sinks[s] = sink{file: file, impatient: impatient.Done(), abandoned: abandoned.Done()}
		if info, err := file.Stat(); err == nil {
			infos[s], c.sinks[s].mode = info, info.Mode()
			c.sinks[s].regular = info.Mode().IsRegular()
			c.Terminal[s] = info.Mode()&os.ModeCharDevice != 0 && term.IsTerminal(int(file.Fd()))
		}
	}
	c.Shared = os.SameFile(infos[Stdout], infos[Stderr]) || c.Terminal[Stdout] && c.Terminal[Stderr]
	c.echo.terminal = errs
	if reader == ci.GitHub {
		c.pause = &ci.Pause{}
	}
	return c
}

// NewAuthor returns an author that differs from all others.
func (c *Console) NewAuthor() Author { return Author{ID: c.authors.Add(1)} }

// Lock begins a series of writes that nothing may come between.
func (c *Console) Lock() { c.mu.Lock() }

// Unlock draws the frame again if a write has erased it.
func (c *Console) Unlock() {
	const pipeSettles = 80 * time.Millisecond
	defer c.mu.Unlock()
	if c.frame != nil && !c.drawn && c.held == nil && !c.lineOf(Stderr).open && time.Since(c.lastPiped) > pipeSettles {
		c.write(Stderr, c.frame)
		c.drawn = true
	}
}

// Put writes text, on a new line if another author has left one open.
func (c *Console) Put(s Stream, by Author, text []byte) {
	if len(text) == 0 {
		return
	}
	c.lastWrite = time.Now()
	if !c.sinks[s].regular {
		c.eraseFrame()
		if !c.Terminal[s] {
			c.lastPiped = c.lastWrite
		}
	}
	line := c.lineOf(s)
	if line.by.ID != by.ID && (!line.by.Verbatim || by == Author{}) {
		c.EndLine(s)
	}
	c.write(s, text)
	*line = lastLine{by: by, open: text[len(text)-1] != '\n'}
	if c.pause != nil && c.pause.Follow(text) {
		c.pausedBy = by.ID
	}
}

// PutCommand writes lines that GitHub must obey even while another author has stopped its commands.
func (c *Console) PutCommand(s Stream, by Author, lines string) {
	if c.pause != nil && by.ID != c.pausedBy {
		lines = c.pause.Around(lines)
	}
	pausedBy := c.pausedBy
	c.Put(s, Author{}, []byte(lines))
	c.pausedBy = pausedBy
}

// PutSpool is Put for all that a spool holds. It fails if that cannot be read.
func (c *Console) PutSpool(s Stream, by Author, from *spool.Spool) error {
	var splice spool.Splice
	if c.held == nil && c.pause == nil { // These two need to see every byte.
		splice = c.sinks[s].splice
	}
	return from.Drain(func(text []byte) { c.Put(s, by, text) }, splice)
}

// EndLine ends the stream's last line, if that is open.
func (c *Console) EndLine(s Stream) {
	if line := c.lineOf(s); line.open {
		c.Put(s, line.by, []byte("\n"))
	}
}

// LastAuthor returns who wrote to the stream last.
func (c *Console) LastAuthor(s Stream) Author { return c.lineOf(s).by }

func (c *Console) lineOf(s Stream) *lastLine {
	if c.Shared {
		s = Stdout
	}
	return &c.lines[s]
}

// LastWrite returns the time of the latest Put.
func (c *Console) LastWrite() time.Time {
	c.Lock()
	defer c.Unlock()
	return c.lastWrite
}

// Dropped returns how many bytes of stdout were not written, as its reader was given up on.
func (c *Console) Dropped() int {
	c.Lock()
	defer c.Unlock()
	return c.sinks[Stdout].dropped
}

func (c *Console) write(s Stream, text []byte) {
	if c.held != nil {
		c.hold(s, text)
	} else if err := c.sinks[s].write(text); err != nil {
		c.onBroken(fmt.Errorf("cannot write to %s: %w", s, cmp.Or(errors.Unwrap(err), err)))
	}
}

// Relay returns a writer that passes bytes on unchanged, whatever line is open.
func (c *Console) Relay(s Stream) io.Writer { return relay{c, s} }

// Shielded returns a writer that cannot raise SIGPIPE: the stream's file, or a relay to a pipe or socket.
func (c *Console) Shielded(s Stream) io.Writer {
	if c.sinks[s].mode&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return c.sinks[s].file
	}
	return relay{c, s}
}

type relay struct {
	console *Console
	stream  Stream
}

func (r relay) Write(chunk []byte) (int, error) {
	r.console.Lock()
	defer r.console.Unlock()
	r.console.write(r.stream, chunk)
	return len(chunk), nil
}

// Lend waits until nobody else has the terminal, calls announce, and then writes nothing
// until takeBack. Meanwhile text is held rather than blocked, so that a service which
// the borrower talks to can go on logging.
func (c *Console) Lend(store *spool.Store, announce func()) (takeBack func() error) {
	c.lending.Lock()
	announce()
	c.Lock()
	defer c.Unlock()
	c.echo.mute(false)
	c.eraseFrame()
	for s, terminal := range c.Terminal {
		if terminal {
			c.EndLine(Stream(s))
		}
	}
	c.held = &[2]spool.Spool{store.New(), store.New()}
	return func() error {
		defer c.lending.Unlock()
		c.Lock()
		defer c.Unlock()
		return c.writeHeld()
	}
}

// hold writes the text at once if there is no room for it to wait in.
func (c *Console) hold(s Stream, text []byte) {
	if c.Shared { // One spool keeps the order of the two.
		s = Stdout
	}
	if held := c.held; held[s].Add(text) != nil {
		_ = c.writeHeld() // The disk has failed once already.
		c.held = held
	}
}

func (c *Console) writeHeld() (err error) {
	held := c.held
	c.held = nil
	for s := range held {
		err = cmp.Or(err, held[s].Drain(func(text []byte) { c.write(Stream(s), text) }, nil))
	}
	return err
}
