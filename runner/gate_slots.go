package runner

import (
	"cmp"
	"math"
	"math/bits"
	"time"
)

// slotGate applies Options.Limit. A task has one slot number, however many slots it takes.
type slotGate[T any] struct {
	baseGate[T]
	limit     int // zero is none
	isDefault bool
	used      int
	numbers   numbers
}

func (g *slotGate[T]) Admit(e *entry[T], wanted int, _ time.Time) int {
	return min(wanted, g.free()/g.widthOf(e))
}

func (g *slotGate[T]) Take(e *entry[T], _ time.Time) {
	e.slot, e.width = 1+g.numbers.take(), g.widthOf(e)
	g.used += e.width
}

func (g *slotGate[T]) Release(e *entry[T]) {
	if e.slot != 0 {
		g.numbers.free(e.slot - 1)
		g.used -= e.width
		e.slot = 0
	}
}

func (g *slotGate[T]) size() int { return cmp.Or(max(g.limit, 0), math.MaxInt) }
func (g *slotGate[T]) free() int { return g.size() - g.used }

// widthOf is how many slots the task takes: what it asks for, or all there are.
func (g *slotGate[T]) widthOf(e *entry[T]) int { return min(max(e.Slots, 1), g.size()) }

// ChangeLimit raises or lowers the limit, never below 1, and returns the new
// one. No limit cannot be raised, and is lowered from the slots in use.
func (r *Runner[T]) ChangeLimit(by int) (limit int) {
	r.update(func(time.Time) {
		g := &r.slots
		if g.limit > 0 || by < 0 {
			g.limit = max(cmp.Or(g.limit, g.used)+by, 1)
		}
		limit, g.isDefault = g.limit, false
	})
	return limit
}

// SetDefaultLimit replaces a limit which is only a default, and never one that
// was chosen. It is for an Executor that learns how many slots other machines have.
func (r *Runner[T]) SetDefaultLimit(slots int) {
	r.update(func(time.Time) {
		if r.slots.isDefault {
			r.slots.limit = slots
		}
	})
}

// Limit returns the most tasks that run at a time as things stand: the limit,
// or less while the capacity holds work back. Zero is no limit.
func (r *Runner[T]) Limit() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.capacity.binding {
		return min(r.capacity.forTasks().most, r.slots.size())
	}
	return r.slots.limit
}

// numbers hands out the lowest free number from 0.
type numbers struct {
	taken []uint64 // a bit for each number
	count int
}

func (n *numbers) take() int {
	n.count++
	for i, word := range n.taken {
		if bit := bits.TrailingZeros64(^word); bit < 64 {
			n.taken[i] |= 1 << bit
			return i*64 + bit
		}
	}
	n.taken = append(n.taken, 1)
	return n.count - 1
}

func (n *numbers) free(number int) {
	n.count--
	n.taken[number/64] &^= 1 << (number % 64)
}
