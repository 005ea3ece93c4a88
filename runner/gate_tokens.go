package runner

import (
	"time"
)

// Tokens is a limit that the run shares with other programs. The first slot is
// free, and each further one takes a token. The runner calls these methods
// with its lock held, so they must neither block nor call it.
type Tokens interface {
	// Hold takes or gives back tokens so as to have n, and returns how many it
	// has. If that is fewer, another goroutine calls again when it may be more.
	Hold(n int, again func()) int
	// Idle says that no task is running, so none can be holding tokens of its own.
	Idle()
}

// tokenGate applies Options.Tokens.
type tokenGate[T any] struct {
	baseGate[T]
	runner *Runner[T]
	held   int
	// saving is set if this dispatch refused a task, which keeps the tokens that it has so far.
	saving bool
}

// Admit lets a task that would run alone start with too few tokens, since nobody
// knows the size of the pool, and others may be saving up tokens too.
func (g *tokenGate[T]) Admit(e *entry[T], _ int, _ time.Time) int {
	r := g.runner
	if r.capacity.held[forTask] == 0 {
		r.options.Tokens.Idle()
	}
	needed := r.slots.used + r.slots.widthOf(e) - 1
	g.held = r.options.Tokens.Hold(needed, r.reconsider)
	if g.held < needed && r.slots.used > 0 {
		g.saving = true
		return 0
	}
	return 1
}

// Take gives back the slots for which the task has no token.
func (g *tokenGate[T]) Take(e *entry[T], _ time.Time) {
	lacking := g.runner.slots.used - 1 - g.held
	e.width -= lacking
	g.runner.slots.used -= lacking
}

func (g *tokenGate[T]) Settle() {
	if r := g.runner; !g.saving {
		r.options.Tokens.Hold(max(r.slots.used-1, 0), r.reconsider)
	}
	g.saving = false
}
