package display

import (
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// echo turns a terminal's echo off while the status frame is shown. An echoed
// Enter would move the cursor, from which the frame is erased. What is typed
// still reaches the next program that reads it.
type echo struct {
	sync.Mutex
	terminal int
	muted    bool
	lent     bool // The settings are a job's for now.
}

// mute is set for a caller that does not hold the lock.
func (e *echo) mute(on bool) {
	e.Lock()
	defer e.Unlock()
	e.set(on && !e.lent)
}

// lend turns the echo on, and leaves it alone until it is called with false.
func (e *echo) lend(lent bool) {
	e.Lock()
	defer e.Unlock()
	e.set(false)
	e.lent = lent
}

// set changes only the one flag, and only if it finds it on: a pager further
// down the pipeline has settings of its own. At worst a stale frame stays, so
// errors are ignored.
func (e *echo) set(muted bool) {
	if muted == e.muted || inBackground(e.terminal) {
		return
	}
	settings, err := unix.IoctlGetTermios(e.terminal, getTermios)
	if err != nil || muted && settings.Lflag&unix.ECHO == 0 {
		return
	}
	settings.Lflag |= unix.ECHO
	if muted {
		settings.Lflag &^= unix.ECHO
	}
	if unix.IoctlSetTermios(e.terminal, setTermios, settings) == nil {
		e.muted = muted
	}
}

func inBackground(terminal int) bool {
	foreground, err := unix.IoctlGetInt(terminal, unix.TIOCGPGRP)
	return err == nil && int32(foreground) != int32(syscall.Getpgrp())
}
