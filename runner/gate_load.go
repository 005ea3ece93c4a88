package runner

import (
	"math"
	"time"
)

// headroomLife is how long a reading of the headroom counts. It gives the tasks
// that a reading let start the time to show in the next one.
const headroomLife = 250 * time.Millisecond

// loadGate applies Options.Headroom. One task may always run.
type loadGate[T any] struct {
	baseGate[T]
	runner  *Runner[T]
	most    int // running tasks, by the latest reading
	expires time.Time
}

func (g *loadGate[T]) Admit(_ *entry[T], wanted int, now time.Time) int {
	running := g.runner.slots.numbers.count
	if !now.Before(g.expires) {
		g.most, g.expires = 1, now.Add(headroomLife)
		if more := g.runner.options.Headroom(); more > 0 {
			g.most = running + min(more, math.MaxInt-running)
		}
	}
	if running >= g.most {
		g.runner.dispatchAt(g.expires)
	}
	return min(wanted, g.most-running)
}
