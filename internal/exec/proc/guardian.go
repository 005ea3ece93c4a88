package proc

import (
	"os"
	"syscall"

	"github.com/taskq/taskq/internal/text/shell"
)

// guardianScript sleeps until its stdin ends, which is when taskq is gone. Then it
// kills the groups in the table and, where /proc shows them, the strays with their
// tags. It is a shell script because that starts in a fraction of taskq's own
// time, needs no thread or fork to kill a group, and survives a kill by taskq's
// name. Like signalGroup, it passes over any group below 2.
const guardianScript = `trap '' HUP INT QUIT TERM
read -r _
while read -r group tag; do
	[ "${group:-0}" -ge 2 ] && kill -s KILL -- "-$group"
	tags=$tags${tag:+ -e ` + tagVariable + `=$tag}
done <&3
[ -n "$tags" ] && [ /proc/self -ef /proc/$$ ] && cd /proc || exit
for _ in strays 'what they forked meanwhile'; do
	for file in $(grep -lF $tags [0-9]*/environ); do kill -s KILL "${file%/*}"; done
done`

// helperFile is where a helper finds what it acts on: the group table, or a terminal.
const helperFile = 3

// helper is a process of our own, in a group of its own so that it outlives a
// KILL of ours. Only we hold the other end of its stdin.
type helper struct {
	pid   int
	stdin *os.File
}

func startGuardian(groups *groupTable, devNull *os.File) (*helper, error) {
	return startHelper(shell.System, []string{"sh", "-c", guardianScript}, groups.file, devNull)
}

func startHelper(path string, argv []string, file, devNull *os.File) (*helper, error) {
	var ends [2]int
	if err := openPipe(ends[:]); err != nil {
		return nil, err
	}
	defer syscall.Close(ends[0])
	pid, err := syscall.ForkExec(path, argv, &syscall.ProcAttr{
		Dir:   "/",
		Files: []uintptr{uintptr(ends[0]), devNull.Fd(), devNull.Fd(), helperFile: file.Fd()},
		Sys:   &syscall.SysProcAttr{Setpgid: true},
	})
	if err != nil {
		syscall.Close(ends[1])
		return nil, err
	}
	return &helper{pid: pid, stdin: os.NewFile(uintptr(ends[1]), argv[0])}, nil
}

func (h *helper) stop() {
	_ = syscall.Kill(h.pid, syscall.SIGKILL) // Its pid is ours until the wait below.
	awaitChild(h.pid)
	h.stdin.Close()
}
