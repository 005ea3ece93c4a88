package proc

import (
	"math"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	fewDescriptors = "not enough file descriptors (see ulimit -n)"
	fewProcesses   = "not enough processes (see ulimit -u)"

	// spareThreads is left for Go's runtime, which dies if it cannot have one.
	spareThreads = 16
	// processesPerJob allows for a shell and a short pipeline.
	processesPerJob = 3
)

// Capacity estimates how many commands the system can bear at once, given that
// so many are running, and names the limit that decides it. Waiting for a start
// to fail is not enough: by then the jobs' own forks and our own files fail too.
func Capacity(running int) (limit int, reason string) {
	limit, reason = (freeProcesses()-spareThreads+running)/processesPerJob, fewProcesses
	var descriptors syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &descriptors) == nil {
		all := int(min(descriptors.Cur, math.MaxInt32))
		if pairs := (all - min(all*5/8, 256)) / 2; pairs < limit {
			limit, reason = pairs, fewDescriptors
		}
	}
	return max(limit, 1), reason
}

func processLimit() int {
	var limit unix.Rlimit
	if os.Getuid() == 0 || unix.Getrlimit(unix.RLIMIT_NPROC, &limit) != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32))
}
