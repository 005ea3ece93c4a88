package proc

import (
	"bytes"
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// scanner finds the processes of trees in /proc. Commands that stop together
// share one reading of it.
type scanner struct {
	// running lists the trees whose groups hold no strays.
	running func() []tree
	// owner is the taskq that started them, if that is another process.
	owner int

	mu     sync.Mutex
	latest *snapshot
}

// scan updates the tree's strays from a reading that began after since, and
// reports whether any of its processes is alive.
func (s *scanner) scan(t *tree, since time.Time) (alive bool) {
	c := s.snapshotSince(since)
	if c == nil {
		t.strays = nil
		return signalGroup(t.group, 0)
	}
	t.strays = c.straysOf(t)
	// In a container whose PID 1 reaps nothing, zombies stay in their group for good.
	return len(t.strays) > 0 || slices.ContainsFunc(c.members[t.group], func(pid int) bool {
		_, alive := readProcess(pid)
		return alive
	})
}

func (s *scanner) snapshotSince(since time.Time) *snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest == nil || s.latest.began.Before(since) {
		s.latest = takeSnapshot(s.running(), cmp.Or(s.owner, os.Getpid()))
	}
	return s.latest
}

// snapshot is one reading of /proc.
type snapshot struct {
	began   time.Time
	members map[int][]int // the pids in each group
	// The others index the outsiders: the living processes that are no older than
	// taskq and in no running command's group.
	outsiders map[int]process
	byParent  map[int][]int
	byTag     map[string][]int
}

type process struct {
	parent  int
	started uint64 // in clock ticks since boot
	tag     string
}

// showsOurPIDs is false if /proc is missing, or shows another namespace's pids.
func showsOurPIDs() bool {
	link, _ := os.Readlink("/proc/self")
	return link == strconv.Itoa(os.Getpid())
}

// takeSnapshot returns nil if /proc cannot be used.
func takeSnapshot(running []tree, owner int) *snapshot {
	c := &snapshot{
		began: time.Now(), members: map[int][]int{},
		outsiders: map[int]process{}, byParent: map[int][]int{}, byTag: map[string][]int{},
	}
	self, alive := readProcess(owner)
	pids := allPIDs()
	if !showsOurPIDs() || !alive || len(pids) == 0 {
		return nil
	}
	ours := map[int]bool{}
	for _, t := range running {
		ours[t.group] = true
	}
	for _, pid := range pids {
		group, err := syscall.Getpgid(pid)
		if err != nil || group == 0 { // It is a kernel thread, or from outside the namespace.
			continue
		}
		c.members[group] = append(c.members[group], pid)
		if ours[group] {
			continue
		}
		if p, alive := readProcess(pid); alive && p.started >= self.started {
			p.tag = readTag(pid)
			c.outsiders[pid] = p
			c.byParent[p.parent] = append(c.byParent[p.parent], pid)
			c.byTag[p.tag] = append(c.byTag[p.tag], pid)
		}
	}
	return c
}

// straysOf follows parents, for processes that have cleared their environment,
// and the tag, for those whose parent has ended.
func (c *snapshot) straysOf(t *tree) (strays []stray) {
	seen := map[int]bool{}
	var add func(pids []int, nested bool)
	add = func(pids []int, nested bool) {
		for _, pid := range pids {
			if p := c.outsiders[pid]; !seen[pid] {
				seen[pid] = true
				found := stray{pid, p.started, p.tag != t.tag && (nested || p.tag != "")}
				strays = append(strays, found)
				add(c.byParent[pid], found.nested)
			}
		}
	}
	for _, member := range c.members[t.group] {
		seen[member] = true
	}
	for _, member := range c.members[t.group] {
		add(c.byParent[member], false)
	}
	for _, known := range t.strays {
		if p, alive := c.outsiders[known.pid]; alive && p.started == known.started {
			add([]int{known.pid}, known.nested)
		}
	}
	if t.tag != "" {
		add(c.byTag[t.tag], false)
	}
	return strays
}

// readStat returns the fields of a stat file below /proc, from the one after the program's name.
func readStat(dir string) []string {
	stat, _ := os.ReadFile("/proc/" + dir + "/stat")
	return strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
}

func readProcess(pid int) (p process, alive bool) {
	const state, parent, threads, started = 0, 1, 17, 19
	// This is the main thread's. For its own process, QEMU makes up a start time: that of the thread which asks.
	id := strconv.Itoa(pid)
	fields := readStat(id + "/task/" + id)
	if len(fields) <= started {
		return process{}, false
	}
	p.parent, _ = strconv.Atoi(fields[parent])
	p.started, _ = strconv.ParseUint(fields[started], 10, 64)
	// A process whose main thread has exited shows as a zombie while the others run.
	return p, fields[state] != "Z" || fields[threads] != "1"
}

// readEnviron waits for a process that is in the middle of an exec, when it shows none.
func readEnviron(pid int) []byte {
	const state, code, start, end, mostTries = 0, 23, 47, 48, 200
	for try := 1; ; try++ {
		environ, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
		if len(environ) > 0 || err != nil || try == mostTries {
			return environ
		}
		// An exec sets the address of the code last, so from then on an empty environment is really so.
		stat := readStat(strconv.Itoa(pid))
		if len(stat) <= end || stat[state] == "Z" || stat[code] != "0" && stat[start] == stat[end] {
			return nil
		}
		time.Sleep(time.Millisecond)
	}
}

func readTag(pid int) string {
	for pair := range bytes.SplitSeq(readEnviron(pid), []byte{0}) {
		if tag, found := bytes.CutPrefix(pair, []byte(tagVariable+"=")); found {
			return string(tag)
		}
	}
	return ""
}

func allPIDs() (pids []int) {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}
