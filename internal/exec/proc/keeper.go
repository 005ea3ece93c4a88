package proc

import (
	"encoding/binary"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// keeperName is the part that taskq plays to restore a terminal that it has lent.
// That takes a process of its own, which outlives a KILL of taskq, and which can
// ignore the TTOU that the attempt earns it without passing that on to jobs.
const keeperName = "taskq-terminal-keeper"

// resetScreen undoes what full-screen programs set. It enters the alternate screen
// before it leaves it, since leaving one that was never entered moves the cursor.
const resetScreen = "\x1b[?1049h\x1b[?1049l" +
	"\x1b[0m\x1b[?25h" + // plain text, and a visible cursor
	"\x1b[?1l\x1b>" + // ordinary cursor keys and keypad
	"\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\x1b[?1006l\x1b[?2004l" // no reports of the mouse, focus or pastes

// loan is the first message to a keeper. The borrower's group follows, and then loanOver.
type loan struct {
	Settings unix.Termios
	Owner    int32
}

const loanOver = 0

// keepTerminal is the keeper's main function. At worst the terminal is gone, so
// errors from it are ignored.
func keepTerminal() {
	signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGTTOU)
	var lent loan
	if binary.Read(os.Stdin, binary.NativeEndian, &lent) != nil {
		return
	}
	var borrower, over int32
	_ = binary.Read(os.Stdin, binary.NativeEndian, &borrower) // The next read fails too.
	if binary.Read(os.Stdin, binary.NativeEndian, &over) != nil {
		// taskq is dead. Its guardian now kills the borrower, and a shell with job
		// control takes the terminal and restores the settings by itself.
		const settling = 50 * time.Millisecond
		time.Sleep(settling)
		_, _ = syscall.Write(helperFile, []byte(resetScreen))
		if holder := foregroundGroup(helperFile); holder != int(borrower) && signalGroup(holder, 0) {
			return
		}
	}
	_ = unix.IoctlSetTermios(helperFile, setTermios, &lent.Settings)
	_ = unix.IoctlSetPointerInt(helperFile, unix.TIOCSPGRP, int(lent.Owner))
}
