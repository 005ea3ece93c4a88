//go:build !(linux && (amd64 || arm64)) || purego

package proc

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// spawnListsChild says that spawn leaves the child's row to the caller. If taskq is
// killed before that is filled, whatever the child has started in the meantime lives on.
const spawnListsChild = false

// spawn starts the first of choices that can be executed.
func (*Launcher) spawn(choices []program, attr *syscall.ProcAttr, _ int, _ string) (pid int, err error) {
	attr.Sys = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(attr.Sys)
	return forkExec(choices, attr)
}

// inheritedFileLimit is nil, since ForkExec restores that limit by itself.
func inheritedFileLimit(*helper) *unix.Rlimit { return nil }

// holdStarts locks starting after a Ctrl-Z. A child that the signal reached
// between fork and exec has stopped and must be continued first. ForkExec is
// still waiting for it, so its pid is not known. On Linux, where ForkExec waits
// in a vfork, a garbage collection in that moment can still hang taskq.
func (l *Launcher) holdStarts() {
	continued := make(chan struct{})
	overdue := time.AfterFunc(20*time.Millisecond, func() {
		defer close(continued)
		// If this fails, there is nothing else to try.
		_ = exec.Command("pkill", "-CONT", "-P", strconv.Itoa(os.Getpid())).Run()
	})
	l.starting.Lock()
	if !overdue.Stop() {
		<-continued
	}
}
