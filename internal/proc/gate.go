package proc

import (
	"context"
	"math"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	fewDescriptors = "not enough file descriptors (see ulimit -n)"
	fewProcesses   = "not enough processes (see ulimit -u)"

	// measureAt spares small runs the cost of looking at the system's limits.
	measureAt = 4
	// spareThreads is left for Go's runtime, which dies if it cannot have one.
	spareThreads = 16
	// processesPerJob allows for a shell and a short pipeline.
	processesPerJob = 3
)

// gate holds commands back, in order, when the system cannot bear more.
type gate struct {
	onShortage func(limit int, reason string)

	mu       sync.Mutex
	inside   int
	limit    int // zero until measured or lowered
	reason   string
	reported int // the limit last passed to onShortage
	queue    []chan struct{}
}

// enter takes a place, or reports false because ctx has ended.
func (g *gate) enter(ctx context.Context) bool {
	if ctx.Err() != nil {
		return false
	}
	g.mu.Lock()
	if g.limit == 0 && g.inside >= measureAt {
		g.limit, g.reason = bearable()
	}
	if g.limit == 0 || g.inside < g.limit {
		g.inside++
		g.mu.Unlock()
		return true
	}
	turn := make(chan struct{})
	g.queue = append(g.queue, turn)
	limit, reason, news := g.limit, g.reason, g.limit != g.reported
	g.reported = limit
	g.mu.Unlock()

	if news && g.onShortage != nil {
		g.onShortage(limit, reason)
	}
	select {
	case turn <- struct{}{}:
		return true
	case <-ctx.Done():
		close(turn)
		return false
	}
}

// leave gives up a place, to the first who still waits if the limit allows.
func (g *gate) leave() {
	for {
		g.mu.Lock()
		if len(g.queue) == 0 || g.inside > g.limit {
			g.inside--
			g.mu.Unlock()
			return
		}
		turn := g.queue[0]
		g.queue = g.queue[1:]
		g.mu.Unlock()
		if _, taken := <-turn; taken {
			return
		}
	}
}

// lower is for one inside whose start failed. It reports whether others are
// inside, whose end is worth waiting for.
func (g *gate) lower(reason string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	others := g.inside - 1
	if others > 0 && (g.limit == 0 || others < g.limit) {
		g.limit, g.reason = others, reason
	}
	return others > 0
}

// bearable estimates how many commands can run at once. Waiting for a start to
// fail is not enough: by then the jobs' own forks and our own files fail too.
func bearable() (limit int, reason string) {
	limit, reason = (freeProcesses()-spareThreads)/processesPerJob, fewProcesses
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
