package machine

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
)

func load() (float64, error) { return loadIn(os.DirFS("/")) }

func availableMemory() (int64, error) { return memoryIn(os.DirFS("/")) }

// loadIn returns the average of the last minute, or the number of threads that
// want a processor now if that is more, since the average is slow to rise.
func loadIn(root fs.FS) (float64, error) {
	text, err := fs.ReadFile(root, "proc/loadavg")
	if err != nil {
		return 0, err
	}
	var minute, longer float64
	var runnable int
	if _, err := fmt.Sscanf(string(text), "%f %f %f %d/", &minute, &longer, &longer, &runnable); err != nil {
		return 0, err
	}
	const reader = 1 // this very thread
	return max(minute, float64(max(runnable, runnableUnderQuota(root))-reader)), nil
}

// runnableUnderQuota counts a container's threads that want a processor. Those
// that its CPU quota holds back are missing from the machine's load.
func runnableUnderQuota(root fs.FS) (runnable int) {
	var threads []byte
	var hasQuota bool
	for _, dir := range ControlGroups(root, "cpu") {
		for _, version := range []struct{ quota, threads string }{
			{"/cpu.max", "/cgroup.threads"},
			{"/cpu.cfs_quota_us", "/tasks"},
		} {
			quota, _ := Number(root, dir+version.quota)
			hasQuota = hasQuota || quota > 0
			if len(threads) == 0 {
				threads, _ = fs.ReadFile(root, dir+version.threads)
			}
		}
	}
	if !hasQuota {
		return 0
	}
	for thread := range strings.FieldsSeq(string(threads)) {
		stat, _ := fs.ReadFile(root, "proc/"+thread+"/task/"+thread+"/stat")
		if bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" R")) {
			runnable++
		}
	}
	return runnable
}

// memoryIn returns the least that the machine and the control groups have left.
// A group's cache of files counts as available, as it does for the machine.
func memoryIn(root fs.FS) (int64, error) {
	kibibytes, found := numberAfter(root, "proc/meminfo", "MemAvailable:")
	if !found {
		return 0, errors.New("/proc/meminfo has no MemAvailable")
	}
	available := kibibytes << 10
	for _, dir := range ControlGroups(root, "memory") {
		for _, version := range []struct{ limit, usage, prefix string }{
			{"/memory.max", "/memory.current", ""},
			{"/memory.limit_in_bytes", "/memory.usage_in_bytes", "total_"},
		} {
			if limit, limited := Number(root, dir+version.limit); limited {
				usage, _ := Number(root, dir+version.usage)
				active, _ := numberAfter(root, dir+"/memory.stat", version.prefix+"active_file ")
				inactive, _ := numberAfter(root, dir+"/memory.stat", version.prefix+"inactive_file ")
				available = min(available, limit-max(usage-active-inactive, 0))
			}
		}
	}
	return available, nil
}

// ControlGroups returns the directories whose limits of one controller apply to
// this process, the innermost first. Version 2 of cgroups has one hierarchy,
// and version 1 has one for each controller.
func ControlGroups(root fs.FS, controller string) (dirs []string) {
	memberships, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(memberships)) {
		_, membership, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(membership, ":")
		if controllers != "" && !slices.Contains(strings.Split(controllers, ","), controller) {
			continue
		}
		// A container may see its own group as the top, so every level is listed.
		top := path.Join("sys/fs/cgroup", controllers)
		for dir := path.Join(top, group); strings.HasPrefix(dir, top); dir = path.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// Number reads the number that a file begins with. It reports false if there
// is none, as in a limit of "max".
func Number(root fs.FS, name string) (int64, bool) { return numberAfter(root, name, "") }

// numberAfter reads the number that follows a label at the start of a line.
func numberAfter(root fs.FS, name, label string) (int64, bool) {
	text, _ := fs.ReadFile(root, name)
	_, rest, _ := strings.Cut("\n"+string(text), "\n"+label)
	for field := range strings.FieldsSeq(rest) {
		n, err := strconv.ParseInt(field, 10, 64)
		return n, err == nil
	}
	return 0, false
}

func usableMemory() (int64, error) { return availableMemory() }

// MemoryKills counts the processes that the kernel has killed for lack of memory: in our
// control group or, if that does not say, on the whole machine.
func MemoryKills() int64 { return memoryKillsIn(os.DirFS("/")) }

func memoryKillsIn(root fs.FS) int64 {
	const label = "oom_kill "
	for _, dir := range ControlGroups(root, "memory") {
		for _, file := range []string{"/memory.events", "/memory.oom_control"} {
			if kills, found := numberAfter(root, dir+file, label); found {
				return kills
			}
		}
	}
	kills, _ := numberAfter(root, "proc/vmstat", label)
	return kills
}
