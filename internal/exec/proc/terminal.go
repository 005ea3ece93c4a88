package proc

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/taskq/taskq/internal/exec/signals"
	"github.com/taskq/taskq/internal/text/shell"
)

// Terminal is our side of a command's pty. The zero value has 80 columns and 24
// rows. It may serve one command after another, and keeps its size between them.
// Its methods may be called from any goroutine, and never block.
type Terminal struct {
	// Screen, if set, gets the output just as a terminal would, and is to answer
	// the command's queries through Write. Streams.Stdout still gets the lines.
	Screen io.Writer

	mu            sync.Mutex
	columns, rows int
	master        int
	attached      bool
}

// errNoCommand is the error of typing into a Terminal on which nothing runs.
var errNoCommand = errors.New("nothing is running on this terminal")

// Resize sets the size. A command that is running gets SIGWINCH.
func (t *Terminal) Resize(columns, rows int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.columns, t.rows = max(columns, 0), max(rows, 0)
	if t.attached {
		t.applySize()
	}
}

// applySize never sets a size of 0, on which some programs hang.
func (t *Terminal) applySize() {
	size := unix.Winsize{Col: uint16(cmp.Or(t.columns, 80)), Row: uint16(cmp.Or(t.rows, 24))}
	_ = unix.IoctlSetWinsize(t.master, unix.TIOCSWINSZ, &size) // It cannot fail on an open pty.
}

// Write types keys. It fails once the command has left some kilobytes unread.
func (t *Terminal) Write(keys []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.attached {
		return 0, errNoCommand
	}
	n, err := syscall.Write(t.master, keys)
	if err == nil && n < len(keys) {
		err = io.ErrShortWrite
	}
	return max(n, 0), err
}

// attach opens a pty. The caller closes both ends, and the master only after detach.
func (t *Terminal) attach() (master, slave int, err error) {
	masterFile, slaveFile, err := pty.Open()
	if err != nil {
		return 0, 0, err
	}
	defer masterFile.Close()
	defer slaveFile.Close()
	master, err = unix.FcntlInt(masterFile.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return 0, 0, err
	}
	slave, err = unix.FcntlInt(slaveFile.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		syscall.Close(master)
		return 0, 0, err
	}
	_ = syscall.SetNonblock(master, true) // It cannot fail on an open pty.
	t.mu.Lock()
	defer t.mu.Unlock()
	t.master, t.attached = master, true
	t.applySize()
	return master, slave, nil
}

func (t *Terminal) detach() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.attached = false
}

// environment returns what suits the terminal, for a command that does not set it.
func (t *Terminal) environment(given environment) (pairs []string) {
	if !given.hasTerm {
		pairs = append(pairs, "TERM=xterm-256color")
	}
	if t.Screen == nil { // A pager would wait for a key that nobody can press.
		pairs = append(pairs, "PAGER=cat", "GIT_PAGER=cat")
	}
	return pairs
}

// cursorQuery asks where the cursor is. Programs send it last of all their queries,
// since every terminal answers it, and wait for seconds if none does.
const cursorQuery, cursorReport = "\x1b[6n", "\x1b[1;1R"

// ptyOutput turns what a pty shows back into the lines that were written to it.
type ptyOutput struct {
	terminal *Terminal
	lines    io.Writer
	// heldCR ended the last chunk, and is dropped if the next begins with a newline.
	heldCR bool
}

func (p *ptyOutput) Write(chunk []byte) (int, error) {
	text := chunk
	if screen := p.terminal.Screen; screen != nil {
		_, _ = screen.Write(text) // A writer reports its own errors.
	} else if queries := bytes.Count(text, []byte(cursorQuery)); queries > 0 {
		_, _ = p.terminal.Write(bytes.Repeat([]byte(cursorReport), queries)) // It may not be listening.
		text = bytes.ReplaceAll(text, []byte(cursorQuery), nil)
	}
	if !bytes.HasPrefix(text, []byte("\n")) {
		p.releaseCR()
	}
	text, p.heldCR = bytes.CutSuffix(text, []byte("\r"))
	if len(text) > 0 {
		_, _ = p.lines.Write(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))
	}
	return len(chunk), nil
}

func (p *ptyOutput) releaseCR() {
	if p.heldCR {
		_, _ = p.lines.Write([]byte("\r"))
	}
}

// close must come before the master is closed, since its number may then be reused.
func (p *ptyOutput) close() {
	if p != nil {
		p.terminal.detach()
		p.releaseCR()
	}
}

// leaderName is argv[0] of the helper that leads a pty's session. When a
// session's leader exits, the kernel sends HUP to the foreground group. With the
// command as the leader, a TERM that ends its shell would then kill the shell's
// children before their grace is over.
const leaderName = "taskq-tty"

// underLeader returns the program that runs p in a session of its own.
func underLeader(p program) (program, error) {
	self, err := ownPath()
	return program{self, append([]string{leaderName, p.path}, p.argv...)}, err
}

// leadSession is the leader's main function. Its stdout is the pty. It runs the
// program in its own group, and ends as the program does.
func leadSession(p program) (status int) {
	const terminal = 1
	// The group's signals are for the program. These are all that would end the leader.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGABRT)
	early := signals.Catch()
	attr := &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}}
	pid, err := 0, unix.IoctlSetInt(terminal, unix.TIOCSCTTY, 0)
	if len(early) > 0 {
		return signals.DieBy((<-early).(syscall.Signal))
	}
	if err == nil {
		pid, err = forkExec([]program{p, {shell.System, viaShell(p.argv)}}, attr)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "taskq: cannot start on a terminal:", err)
		return cannotRun
	}
	ended := awaitChild(pid)

	// Give the foreground to a group that ends at once, so that the HUP reaches nobody.
	attr.Sys = &syscall.SysProcAttr{Foreground: true, Ctty: terminal}
	if placeholder, err := syscall.ForkExec(shell.System, []string{"sh", "-c", ":"}, attr); err == nil {
		awaitChild(placeholder)
	}
	if ended.Signaled() {
		return signals.DieBy(ended.Signal())
	}
	return ended.ExitStatus()
}
