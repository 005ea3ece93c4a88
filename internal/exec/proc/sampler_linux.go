package proc

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/taskq/taskq/runner"
)

// The rest after a sample is some hundreds of times what each of its steps takes.
const restPerSample, restPerListed, restPerRead = 80 * time.Millisecond, 500 * time.Microsecond, 8 * time.Millisecond

// sampler sums up process trees from /proc.
type sampler struct {
	// outsiders holds the processes in no metered group, as they were when first seen.
	outsiders map[int]process
	shares    shares
}

func (s *sampler) read(running []*meter, isAsked func(*meter) bool) (map[*meter]runner.Usage, time.Duration) {
	if !showsOurPIDs() {
		return nil, time.Hour
	}
	pids := allPIDs()
	rest := restPerSample + time.Duration(len(pids))*restPerListed
	members := map[*meter][]int{}
	for pid, m := range s.owners(pids, running) {
		if !m.ownSession || pid != m.group { // Otherwise it is our own helper.
			members[m] = append(members[m], pid)
			rest += restPerRead
		}
	}
	s.shares.keepOnly(members)
	usages := map[*meter]runner.Usage{}
	for m, pids := range members {
		asked := isAsked(m)
		usage := runner.Usage{Memory: s.shares.memoryOf(m, pids, asked)}
		if asked {
			for _, pid := range pids {
				usage.CPU += readCPU(pid)
			}
		}
		usages[m] = usage
	}
	return usages, max(rest, s.shares.rest())
}

// owners finds the command of each process that has one: by its group, its tag or its ancestors.
func (s *sampler) owners(pids []int, running []*meter) map[int]*meter {
	byGroup, byTag := map[int]*meter{}, map[string]*meter{}
	for _, m := range running {
		byGroup[m.group], byTag[m.tag] = m, m
	}
	self, _ := readProcess(os.Getpid())
	owners, outsiders := map[int]*meter{}, make(map[int]process, len(s.outsiders))
	for _, pid := range pids {
		group, err := syscall.Getpgid(pid)
		if err != nil || group == 0 { // It is a kernel thread, or from outside the namespace.
			continue
		}
		if m := byGroup[group]; m != nil {
			owners[pid] = m
			continue
		}
		p, known := s.outsiders[pid]
		if !known {
			if p, _ = readProcess(pid); p.started >= self.started {
				p.tag = readTag(pid)
			}
		}
		outsiders[pid] = p
		if m := byTag[p.tag]; m != nil {
			owners[pid] = m
		}
	}
	s.outsiders = outsiders
	for found := true; found; {
		found = false
		for pid, p := range outsiders {
			if m := owners[p.parent]; m != nil && owners[pid] == nil {
				owners[pid], found = m, true
			}
		}
	}
	return owners
}

// readMemory returns the resident bytes that are a process's own, and those of files and shared memory.
func readMemory(pid int) (own, ofFiles int64) {
	const resident, shared = 1, 2
	// This is os.ReadFile with half of its system calls.
	fd, err := syscall.Open("/proc/"+strconv.Itoa(pid)+"/statm", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return 0, 0
	}
	defer syscall.Close(fd)
	var statm [128]byte
	n, _ := syscall.Read(fd, statm[:])
	fields, page := strings.Fields(string(statm[:max(n, 0)])), int64(os.Getpagesize())
	ofFiles = page * sumOf(fields, shared)
	return page*sumOf(fields, resident) - ofFiles, ofFiles
}

// readCPU returns the time of a process, and of the children that it has waited for.
func readCPU(pid int) time.Duration {
	const user, system, childrenUser, childrenSystem, tick = 11, 12, 13, 14, 10 * time.Millisecond
	fields := readStat(strconv.Itoa(pid))
	return tick * time.Duration(sumOf(fields, user, system, childrenUser, childrenSystem))
}

// sumOf passes over fields that are missing, as all are once a process has ended.
func sumOf(fields []string, indexes ...int) (sum int64) {
	for _, i := range indexes {
		if i < len(fields) {
			n, _ := strconv.ParseInt(fields[i], 10, 64)
			sum += n
		}
	}
	return sum
}
