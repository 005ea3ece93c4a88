package proc

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/taskq/taskq/internal/exec/signals"
)

// Main must be the program's first call. In an ordinary process it returns at
// once. In a helper that a launcher has started, or as PID 1, it does that
// process's work and exits.
func Main() {
	switch {
	case len(os.Args) > 0 && os.Args[0] == watchdogName:
		watchLease()
	case len(os.Args) > 0 && os.Args[0] == restorerName:
		restoreTerminal()
	case len(os.Args) > 2 && os.Args[0] == leaderName:
		os.Exit(leadSession(program{os.Args[1], os.Args[2:]}))
	case os.Getpid() == 1:
		status, err := serveAsInit()
		if err != nil {
			fmt.Fprintln(os.Stderr, "taskq: cannot start under itself as PID 1:", err)
			status = 3
		}
		os.Exit(status)
	default:
		return
	}
	os.Exit(0)
}

// helperFile is where a helper finds what it acts on: the group table, or a terminal.
const helperFile = 3

// helper is a process of our own, in a group of its own so that it outlives a
// KILL of ours. Only we hold the other end of its stdin.
type helper struct {
	pid   int
	stdin *os.File
}

func startHelper(path string, argv []string, file, devNull, hold *os.File) (*helper, error) {
	var ends [2]int
	if err := openPipe(ends[:]); err != nil {
		return nil, err
	}
	defer syscall.Close(ends[0])
	files := []uintptr{uintptr(ends[0]), devNull.Fd(), devNull.Fd(), helperFile: file.Fd()}
	if hold != nil {
		files = append(files, hold.Fd())
	}
	pid, err := syscall.ForkExec(path, argv, &syscall.ProcAttr{
		Dir:   "/",
		Files: files,
		Sys:   &syscall.SysProcAttr{Setpgid: true},
	})
	if err != nil {
		syscall.Close(ends[1])
		return nil, err
	}
	return &helper{pid: pid, stdin: os.NewFile(uintptr(ends[1]), argv[0])}, nil
}

// stop does nothing to a helper that never started.
func (h *helper) stop() {
	if h == nil {
		return
	}
	_ = syscall.Kill(h.pid, syscall.SIGKILL) // Its pid is ours until the wait below.
	awaitChild(h.pid)
	h.stdin.Close()
}

// startSelf starts this program as the helper that Main knows by name.
func startSelf(name string, file, devNull *os.File) (*helper, error) {
	self, err := ownPath()
	if err != nil {
		return nil, err
	}
	return startHelper(self, []string{name}, file, devNull, nil)
}

// ownPath returns the file that this program was started from.
func ownPath() (string, error) {
	path, err := os.Executable()
	if err == nil {
		return path, nil
	}
	// Without /proc, it is found in the way that the shell found it.
	path, err = exec.LookPath(os.Args[0])
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// serveAsInit runs the program again as a child, passes signals on to it and
// reaps every orphan. The real work cannot stay in PID 1: a general reaper
// would take its jobs' statuses, and PID 1 cannot die by its own signal.
func serveAsInit() (status int, err error) {
	self, err := ownPath()
	if err != nil {
		return 0, err
	}
	endings, limitChanges := signals.Catch(), signals.CatchLimit()
	// In a group of its own, the child gets a Ctrl-C once, not again through us.
	group := &syscall.SysProcAttr{Setpgid: true}
	for fd := range 3 {
		if foregroundGroup(fd) == syscall.Getpgrp() {
			group.Foreground, group.Ctty = true, fd
		}
	}
	attr := &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: group}
	child, err := syscall.ForkExec(self, os.Args, attr)
	if err != nil {
		return 0, err
	}
	forward := func(caught <-chan os.Signal) { // It ends with the process.
		for sig := range caught {
			_ = syscall.Kill(child, sig.(syscall.Signal))
		}
	}
	go forward(endings)
	go forward(limitChanges)
	for {
		var change syscall.WaitStatus
		if pid, _ := syscall.Wait4(-1, &change, syscall.WUNTRACED, nil); pid != child {
			continue
		}
		if change.Exited() || change.Signaled() {
			return shellStatus(change), nil
		}
		_ = syscall.Kill(child, syscall.SIGCONT) // After a Ctrl-Z, no shell is there to do this.
	}
}
