package proc

import (
	"io/fs"
	"math"
	"os"
	"strconv"
	"syscall"

	"github.com/taskq/taskq/internal/exec/machine"
)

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
