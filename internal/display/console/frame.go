package console

import (
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// eraseDown erases from the second column, and then the first line. Erasing from
// the screen's top left corner would make tmux save the frame in its scrollback.
const eraseDown = "\r" + ansi.CUF1 + ansi.EraseScreenBelow + "\r" + ansi.EraseLineRight

// Size returns the size of a stream's terminal, or zeros if it has none.
func (c *Console) Size(s Stream) (columns, rows int) {
	columns, rows, _ = term.GetSize(int(c.sinks[s].file.Fd()))
	return columns, rows
}

// SetFrame replaces the lines that stay under all output on stderr's terminal. It shows
// none while taskq is in the background. The cursor is left where the frame begins, so
// that erasing from there down removes it all, however a resize has rewrapped it.
func (c *Console) SetFrame(lines []string) {
	c.Lock()
	defer c.Unlock()
	if len(lines) == 0 || inBackground(c.sinks[Stderr].file) {
		c.eraseFrame()
		c.frame = nil
	} else {
		// A line that wrapped would make the way back up one row too short.
		text := eraseDown + ansi.ResetModeAutoWrap + strings.Join(lines, "\r\n") + ansi.SetModeAutoWrap + "\r"
		if len(lines) > 1 {
			text += ansi.CursorUp(len(lines) - 1)
		}
		c.frame, c.drawn = []byte(text), false
	}
	c.echo.mute(c.frame != nil && c.held == nil)
}

func (c *Console) eraseFrame() {
	if c.drawn {
		c.write(Stderr, []byte(eraseDown))
		c.drawn = false
	}
}

// Suspend removes the frame, and leaves the terminal as it was while pause runs.
func (c *Console) Suspend(pause func()) {
	// A write that holds the lock has erased the frame, and may never return.
	for range 20 {
		if c.mu.TryLock() {
			defer c.Unlock()
			c.eraseFrame()
			c.frame = nil
			break
		}
		time.Sleep(time.Millisecond)
	}
	c.echo.Lock()
	defer c.echo.Unlock()
	c.echo.set(false)
	pause()
}

// echo turns a terminal's echo off while the frame is shown, as an echoed Enter would
// move the cursor. What is typed still reaches the next program that reads it.
type echo struct {
	sync.Mutex
	terminal *os.File
	muted    bool
}

func (e *echo) mute(muted bool) {
	e.Lock()
	defer e.Unlock()
	e.set(muted)
}

// set changes only the one flag, and only if it finds it on: a pager further down the
// pipeline has settings of its own. At worst a stale frame stays, so errors are ignored.
func (e *echo) set(muted bool) {
	if muted == e.muted || inBackground(e.terminal) {
		return
	}
	settings, err := unix.IoctlGetTermios(int(e.terminal.Fd()), getTermios)
	if err != nil || muted && settings.Lflag&unix.ECHO == 0 {
		return
	}
	settings.Lflag |= unix.ECHO
	if muted {
		settings.Lflag &^= unix.ECHO
	}
	if unix.IoctlSetTermios(int(e.terminal.Fd()), setTermios, settings) == nil {
		e.muted = muted
	}
}

func inBackground(terminal *os.File) bool {
	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && int32(foreground) != int32(syscall.Getpgrp())
}
