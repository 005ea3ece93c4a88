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
// once. In a helper that a launcher has started, or as PID 1, it plays that part
// and exits.
func Main() {
	switch {
	case len(os.Args) > 0 && os.Args[0] == watchdogName:
		watchLease()
		os.Exit(0)
	case len(os.Args) > 0 && os.Args[0] == keeperName:
		keepTerminal()
		os.Exit(0)
	case len(os.Args) > 2 && os.Args[0] == leaderName:
		os.Exit(leadSession(program{os.Args[1], os.Args[2:]}))
	case os.Getpid() == 1:
		status, err := serveAsInit()
		if err != nil {
			fmt.Fprintln(os.Stderr, "taskq: cannot start under itself as PID 1:", err)
			status = 3
		}
		os.Exit(status)
	}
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
	child, err := syscall.ForkExec(self, os.Args, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: group})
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
