package proc

import (
	"io/fs"
	"math"
	"os"
	"strconv"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/taskq/taskq/internal/exec/machine"
)

const argumentLimit = "131,071 bytes for a command or one argument, and `getconf ARG_MAX` for all"

const getTermios, setTermios = unix.TCGETS, unix.TCSETS

func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }

func openPipe(ends []int) error { return syscall.Pipe2(ends, syscall.O_CLOEXEC) }

func namelessFile() (*os.File, error) {
	fd, err := unix.MemfdCreate(tableName, unix.MFD_CLOEXEC)
	if err != nil {
		return unlinkedTempFile()
	}
	return os.NewFile(uintptr(fd), "groups"), nil
}

// awaitBriefly blocks the thread until the child exits, and reaps it, or until
// time is up or there is output to copy.
func (c *child) awaitBriefly(limit time.Duration) (exited bool) {
	pidfd, err := unix.PidfdOpen(c.pid, 0)
	if err != nil {
		return false
	}
	defer syscall.Close(pidfd)
	const trivial, moment = 5 * time.Millisecond, 2 * time.Millisecond
	// At first only the exit counts: watching the pipes too would wake us thrice.
	exit, first := unix.PollFd{Fd: int32(pidfd), Events: unix.POLLIN}, min(limit, trivial)
	if !pollRaw(exit, first) {
		// An exit closes the pipes a moment before it shows.
		ending := pollFor(append(c.outputEvents(), exit), limit-first) && !c.pipesHeld()
		if !ending || !pollRaw(exit, moment) {
			return false
		}
	}
	c.status, exited = c.reap(0)
	// A sibling that is not yet executed may hold the pipes. That is usually
	// over at once, and waiting here is cheaper than moving to the poller.
	for _, p := range c.pipes {
		pollRaw(unix.PollFd{Fd: int32(p.read)}, moment)
	}
	return exited
}

// resizePipes fails for a pipe that holds more than size, or past the user's quota.
func (c *child) resizePipes(size int) (ok bool) {
	ok = true
	for _, p := range c.pipes {
		ok = resizePipe(p.read, size) && ok
	}
	return ok
}

func resizePipe(fd, size int) (ok bool) {
	_, err := unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, size)
	return err == nil
}

// pollRaw is for a wait of a few milliseconds. It does not tell Go's
// scheduler, which would pass our processor to another thread and back.
func pollRaw(fd unix.PollFd, limit time.Duration) bool {
	timeout := unix.NsecToTimespec(int64(limit))
	ready, _, _ := syscall.RawSyscall6(unix.SYS_PPOLL,
		uintptr(unsafe.Pointer(&fd)), 1, uintptr(unsafe.Pointer(&timeout)), 0, 0, 0)
	return ready == 1
}

// freeProcesses returns how many more processes and threads we may have.
func freeProcesses() int {
	// Counting the user's threads is worth its cost only under a low limit.
	const lowLimit = 8192
	free := processLimit()
	if free < lowLimit {
		free -= threadsOfUser()
	}
	return min(free, freeInControlGroups(os.DirFS("/")))
}

func threadsOfUser() (threads int) {
	for _, pid := range allPIDs() {
		var task syscall.Stat_t
		if syscall.Stat("/proc/"+strconv.Itoa(pid)+"/task", &task) == nil && int(task.Uid) == os.Getuid() {
			threads += int(task.Nlink) - 2 // It holds a directory for each thread.
		}
	}
	return threads
}

// freeInControlGroups applies the limits of containers and systemd units.
func freeInControlGroups(root fs.FS) int {
	free := int64(math.MaxInt32)
	for _, dir := range machine.ControlGroups(root, "pids") {
		if most, limited := machine.Number(root, dir+"/pids.max"); limited {
			current, _ := machine.Number(root, dir+"/pids.current")
			free = min(free, most-current)
		}
	}
	return int(free)
}
