package proc

import (
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/taskq/taskq/internal/text/phrase"
	"github.com/taskq/taskq/runner"
)

// A command is sampled often while it is young, and later once in a tenth of its age.
const firstSample, longestSamplePause = 50 * time.Millisecond, time.Second

// meters samples the memory of the commands that outlast the brief wait. The system's
// own figure is that of the largest process, and not the sum over a tree.
type meters struct {
	countKills func() int64
	ownPeak    atomic.Int64

	// sampling guards sampler. It is taken before mu.
	sampling sync.Mutex
	sampler  sampler

	mu      sync.Mutex
	running map[*meter]bool
	timer   *time.Timer
	// due is when the timer fires, or zero. No sample is due before rested, which bounds their cost.
	due, rested time.Time
	// kills is what countKills gave at killsAt.
	kills   int64
	killsAt time.Time
}

// meter is the measurement of one command.
type meter struct {
	tree
	id      int
	started time.Time
	kills   int64 // for lack of memory, before it started
	peak    int64
}

// Usage returns the CPU time so far, and the memory now, of the running command with that ID.
func (l *Launcher) Usage(id int) runner.Usage {
	usages, _ := l.meters.sample(func(m *meter) bool { return m.id == id })
	for m, usage := range usages {
		if m.id == id {
			return usage
		}
	}
	return runner.Usage{}
}

func (ms *meters) start(c *child, id int) *meter {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	if ms.running == nil {
		ms.running = map[*meter]bool{}
	}
	if c.started.Sub(ms.killsAt) > time.Second {
		ms.kills, ms.killsAt = ms.countKills(), c.started
	}
	m := &meter{tree: c.tree(), id: id, started: c.started, kills: ms.kills}
	ms.running[m] = true
	ms.sampleBy(c.started.Add(firstSample))
	return m
}

// finish adds what was measured to the outcome of a child that was reaped.
func (ms *meters) finish(m *meter, c *child, outcome *Outcome) {
	ms.mu.Lock()
	delete(ms.running, m)
	peak := m.peak
	ms.mu.Unlock()
	outcome.CPU, outcome.Memory = c.cpuTime(), max(peak, ms.largestProcess(c))
	if outcome.Ending != Exited || outcome.Exit == 0 || ms.recountKills() == m.kills {
		return
	}
	// A shell gives the same status when the victim was its command. Others, such as make, give
	// their own, and the count does not say whose process it was.
	if outcome.Exit == 128+int(syscall.SIGKILL) {
		outcome.Reason = "killed for lack of memory"
	} else {
		outcome.Reason += " after a process was killed for lack of memory"
	}
	if outcome.Memory > 0 {
		outcome.Reason += ", at a peak of " + phrase.Size(outcome.Memory)
	}
}

// recountKills keeps a kill that has ended one command from being blamed for the failure of the next.
func (ms *meters) recountKills() int64 {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	ms.kills, ms.killsAt = ms.countKills(), time.Now()
	return ms.kills
}

// largestProcess is the peak of the largest process in a reaped child's tree, which
// samples may have missed, or zero. The system's figure starts from our own size,
// which it counts only roughly, so one near that says nothing.
func (ms *meters) largestProcess(c *child) int64 {
	largest := maxResident(&c.rusage)
	// Our own peak never falls, so an earlier reading settles most cases.
	if largest > ms.ownPeak.Load()*5/4 {
		ms.ownPeak.Store(ownPeak())
	}
	if largest > ms.ownPeak.Load()*5/4 {
		return largest
	}
	return 0
}

func maxResident(usage *syscall.Rusage) int64 {
	unit := int64(1024)
	if runtime.GOOS == "darwin" {
		unit = 1
	}
	return unit * int64(usage.Maxrss) //nolint:unconvert // It has 32 bits on some systems.
}

// ownPeak prefers /proc, since Getrusage also counts the size of the process that started us.
func ownPeak() int64 {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int64
	if _, err := fmt.Sscan(rest, &kibibytes); err == nil {
		return kibibytes << 10
	}
	var own syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &own) // It fails only for bad arguments.
	return maxResident(&own)
}

// sampleBy needs the lock.
func (ms *meters) sampleBy(at time.Time) {
	if at.Before(ms.rested) {
		at = ms.rested
	}
	switch {
	case ms.timer == nil:
		ms.due, ms.timer = at, time.AfterFunc(time.Until(at), ms.onTimer)
	case ms.due.IsZero() || at.Before(ms.due):
		ms.due = at
		ms.timer.Reset(time.Until(at))
	}
}

func (ms *meters) onTimer() {
	_, rest := ms.sample(func(*meter) bool { return false })
	ms.mu.Lock()
	defer ms.mu.Unlock()
	now := time.Now()
	ms.due, ms.rested = time.Time{}, now.Add(rest)
	for m := range ms.running {
		ms.sampleBy(now.Add(min(max(now.Sub(m.started)/10, firstSample), longestSamplePause)))
	}
}

// sample reads the running commands, and notes their peaks. Only one that is asked about gets its CPU
// time, and more care than its peak needs. It also returns how long to rest, so that sampling stays cheap.
func (ms *meters) sample(isAsked func(*meter) bool) (usages map[*meter]runner.Usage, rest time.Duration) {
	ms.sampling.Lock()
	defer ms.sampling.Unlock()
	ms.mu.Lock()
	running := slices.Collect(maps.Keys(ms.running))
	ms.mu.Unlock()
	if len(running) == 0 {
		return nil, 0
	}
	usages, rest = ms.sampler.read(running, isAsked)
	ms.mu.Lock()
	defer ms.mu.Unlock()
	for m, usage := range usages {
		m.peak = max(m.peak, usage.Memory)
	}
	return usages, rest
}
