package proc

import (
	"sync/atomic"
	"time"
)

// The sizes of a pipe. One can be full at half of its size, since not all of its
// pages are used whole. The wide one is modest, because the system limits what all
// of a user's pipes hold together.
const usualPipe, widePipe = 64 << 10, 256 << 10

// forecast guesses from recent commands how much the next will write. Nothing is
// copied during the brief wait for an exit, so one that filled its pipe would idle.
type forecast struct{ fillsUsual, fillsWide streak }

func (f *forecast) learn(written int) {
	if written >= usualPipe/2 {
		f.fillsUsual.renew()
	}
	if written >= widePipe/2 {
		f.fillsWide.renew()
	}
}

// streak holds for a number of commands after the one that renewed it.
type streak struct{ left atomic.Int32 }

func (s *streak) renew() { s.left.Store(32) }

// holds counts one more command.
func (s *streak) holds() bool { return s.left.Load() > 0 && s.left.Add(-1) >= 0 }

// awaitIfBrief reaps a child that ends within moments, as most do. That is cheapest
// to wait out on the thread that started it.
func (l *Launcher) awaitIfBrief(c *child) (exited bool) {
	if !c.onlyWrites() || l.forecast.fillsWide.holds() {
		return false
	}
	if !l.forecast.fillsUsual.holds() {
		return c.awaitBriefly(l.briefWait())
	}
	exited = c.resizePipes(widePipe) && c.awaitBriefly(l.briefWait())
	if !exited {
		c.resizePipes(usualPipe)
	}
	return exited
}

// briefWait is how long a start keeps its thread, waiting for the exit.
func (l *Launcher) briefWait() time.Duration {
	if len(l.threads) == cap(l.threads) {
		return 2 * time.Millisecond
	}
	return 20 * time.Millisecond
}
