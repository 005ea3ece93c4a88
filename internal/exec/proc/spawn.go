package proc

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// spawnFor starts the child in the way that its terminal, if it has one, needs.
func (l *Launcher) spawnFor(c *child, choices []program, attr *syscall.ProcAttr) (pid int, err error) {
	switch {
	case c.foreground != nil:
		return c.foreground.spawn(choices, attr)
	case c.pty != nil:
		leader, err := underLeader(choices[0])
		if err != nil {
			return 0, err
		}
		attr.Sys = &syscall.SysProcAttr{Setsid: true}
		dieWithParent(attr.Sys)
		return forkExec([]program{leader}, attr)
	}
	return l.spawn(choices, attr, c.row, c.tag)
}

// forkExec starts the first of choices that can be executed, in Go's own way.
func forkExec(choices []program, attr *syscall.ProcAttr) (pid int, err error) {
	keepInherited(attr.Files)
	for _, choice := range choices {
		pid, err = syscall.ForkExec(choice.path, choice.argv, attr)
		if err == nil || scarceResource(err) != "" {
			break
		}
	}
	return pid, err
}

// keepInherited lists the descriptors that taskq was given, since ForkExec closes
// every number in files that has none.
func keepInherited(files []uintptr) {
	for number, from := range files {
		if from != inherited {
			continue
		}
		if flags, err := unix.FcntlInt(uintptr(number), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			files[number] = uintptr(number)
		}
	}
}
