package proc

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const argumentLimit = "131,071 bytes for a command or one argument, and `getconf ARG_MAX` for all"

func openPipe(ends []int) error { return syscall.Pipe2(ends, syscall.O_CLOEXEC) }

func namelessFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("taskq-groups", unix.MFD_CLOEXEC)
	if err != nil {
		return unlinkedTempFile()
	}
	return os.NewFile(uintptr(fd), "groups"), nil
}

// awaitBriefly blocks the thread until the child exits, and reaps it, or until
// time is up. It wakes once, where watching the pipes too would wake it thrice.
func (c *child) awaitBriefly(limit time.Duration) (exited bool) {
	pidfd, err := unix.PidfdOpen(c.pid, 0)
	if err != nil {
		return false
	}
	defer syscall.Close(pidfd)
	const trivial, stray = 5 * time.Millisecond, 2 * time.Millisecond
	exit, first := unix.PollFd{Fd: int32(pidfd), Events: unix.POLLIN}, min(limit, trivial)
	if pollUnannounced(exit, first) || pollFor([]unix.PollFd{exit}, limit-first) {
		c.status, exited = c.reap(0)
		// A sibling that is not yet executed may hold the pipes. That is usually
		// over at once, and waiting here is cheaper than moving to the poller.
		for _, p := range c.pipes {
			pollUnannounced(unix.PollFd{Fd: int32(p.read)}, stray)
		}
	}
	return exited
}

// pollUnannounced is for a wait of a few milliseconds. It does not tell Go's
// scheduler, which would pass our processor to another thread and back.
func pollUnannounced(fd unix.PollFd, limit time.Duration) bool {
	timeout := unix.NsecToTimespec(int64(limit))
	ready, _, _ := syscall.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&fd)), 1, uintptr(unsafe.Pointer(&timeout)), 0, 0, 0)
	return ready == 1
}

// groupLives reports whether the group has a member that is not a zombie. In a
// container whose PID 1 reaps nothing, zombies stay in their group for good.
func groupLives(group int) bool {
	if !signalGroup(group, 0) {
		return false
	}
	pids := allPIDs()
	for _, pid := range pids {
		if its, err := syscall.Getpgid(pid); err != nil || its != group {
			continue
		}
		stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
		if err == nil && !bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" Z")) {
			return true
		}
	}
	return len(pids) == 0 // without /proc, assume that it does
}

func allPIDs() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// freeProcesses returns how many more processes and threads we may have.
func freeProcesses() int {
	// Counting the user's threads is worth its cost only under a low limit.
	const lowLimit = 8192
	free := processLimit()
	if free < lowLimit {
		free -= threadsOfUser()
	}
	return min(free, freeInControlGroups())
}

func threadsOfUser() (threads int) {
	for _, pid := range allPIDs() {
		var task syscall.Stat_t
		if syscall.Stat("/proc/"+strconv.Itoa(pid)+"/task", &task) == nil && int(task.Uid) == os.Getuid() {
			threads += int(task.Nlink) - 2 // a directory for each thread
		}
	}
	return threads
}

// freeInControlGroups applies the limits of containers and systemd units.
func freeInControlGroups() int {
	free := math.MaxInt32
	membership, _ := os.ReadFile("/proc/self/cgroup")
	_, group, unified := strings.Cut(string(membership), "0::")
	for dir := filepath.Join("/sys/fs/cgroup", strings.TrimSpace(group)); unified && strings.HasPrefix(dir, "/sys/fs/cgroup"); dir = filepath.Dir(dir) {
		if most, err := readNumber(dir + "/pids.max"); err == nil {
			current, _ := readNumber(dir + "/pids.current")
			free = min(free, most-current)
		}
	}
	return free
}

func readNumber(path string) (int, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(text)))
}
