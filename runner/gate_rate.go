package runner

import (
	"time"
)

// timerSlack is how much of the timer's lateness rateGate makes up for. Without
// it a high rate would fall short by that lateness at every start.
const timerSlack = 2 * time.Millisecond

// rateGate applies Options.Spacing.
type rateGate[T any] struct {
	baseGate[T]
	runner *Runner[T]
	next   time.Time // the earliest start
}

func (g *rateGate[T]) Admit(_ *entry[T], _ int, now time.Time) int {
	if now.Before(g.next) {
		g.runner.dispatchAt(g.next)
		return 0
	}
	return 1
}

func (g *rateGate[T]) Take(_ *entry[T], now time.Time) {
	if now.Sub(g.next) > timerSlack {
		g.next = now
	}
	g.next = g.next.Add(g.runner.options.Spacing)
}
