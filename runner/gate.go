package runner

import (
	"time"
)

// A gate is one condition on starting a task. The first of the ready tasks starts
// when every gate admits it. Services wait only for the capacity. All methods are
// called with the runner's lock held.
type gate[T any] interface {
	// Admit returns how many tasks like e may start now, at most wanted. A gate
	// that opens by itself, and not through Release, also arranges a dispatch for
	// that time. No task passes a refused one, unless the gate moves that out of
	// the ready queue.
	Admit(e *entry[T], wanted int, now time.Time) int
	// Take is called as e starts.
	Take(e *entry[T], now time.Time)
	// Release is called when e's attempt ends, or e stops waiting without one.
	Release(e *entry[T])
	// Settle is called once no further task can start.
	Settle()
}

// newGates lists the gates in the order in which they are asked. Resources come
// first, as only they let a task be passed. Tokens come last, so that none is
// taken from other programs for a task that cannot start.
func (r *Runner[T]) newGates() []gate[T] {
	o := &r.options
	r.resources = newResourceGate(&r.ready, o.Resources)
	r.slots = slotGate[T]{limit: o.Limit, isDefault: o.LimitIsDefault}
	r.capacity = capacityGate[T]{runner: r}
	gates := []gate[T]{&r.resources, &r.slots, &r.capacity}
	if o.MemoryLimit != nil {
		r.memory.runner, gates = r, append(gates, &r.memory)
	}
	if o.Spacing > 0 {
		gates = append(gates, &rateGate[T]{runner: r})
	}
	if o.Headroom != nil {
		gates = append(gates, &loadGate[T]{runner: r})
	}
	if o.Tokens != nil {
		gates = append(gates, &tokenGate[T]{runner: r})
	}
	return gates
}

// baseGate is embedded in a gate for the methods that it has no use for.
type baseGate[T any] struct{}

func (baseGate[T]) Take(*entry[T], time.Time) {}
func (baseGate[T]) Release(*entry[T])         {}
func (baseGate[T]) Settle()                   {}

// Room returns how many tasks like this one would start at once, if so many
// were added. It is for a caller who takes them from a queue that others share.
func (r *Runner[T]) Room(wanted int, like Task[T]) (room int) {
	r.update(func(now time.Time) {
		if r.counts.Pending == 0 {
			room = r.admitted(&entry[T]{Task: like}, wanted, now)
		}
	})
	return room
}

// admitted returns how many tasks like e all the gates admit, at most wanted.
func (r *Runner[T]) admitted(e *entry[T], wanted int, now time.Time) int {
	for _, g := range r.gates {
		if wanted = g.Admit(e, wanted, now); wanted <= 0 {
			return 0
		}
	}
	return wanted
}

func (r *Runner[T]) leaveGates(e *entry[T]) {
	if e.turn != nil {
		e.turn.moveTo(nil)
	}
	for _, g := range r.gates {
		g.Release(e)
	}
	e.turn = nil
}
