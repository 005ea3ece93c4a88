package runner

import "time"

// memoryGate applies Options.MemoryLimit. Without one its runner is nil, and it takes nothing.
type memoryGate[T any] struct {
	baseGate[T]
	runner          *Runner[T]
	limit, reserved int64
	tasks           int // that hold a reservation and are no services
	hasWaited       bool
}

func (g *memoryGate[T]) Admit(e *entry[T], wanted int, _ time.Time) int {
	if e.Memory == 0 || g.tasks == 0 || e.Memory <= g.limit-g.reserved {
		return wanted
	}
	if r, limit := g.runner, g.limit; !g.hasWaited && r.options.OnMemoryWait != nil {
		r.observer.notices = append(r.observer.notices, func() { r.options.OnMemoryWait(limit) })
	}
	g.hasWaited = true
	return 0
}

func (g *memoryGate[T]) Take(e *entry[T], _ time.Time) {
	if e.Memory == 0 || g.runner == nil {
		return
	}
	if g.reserved == 0 {
		g.limit = g.runner.options.MemoryLimit()
	}
	g.count(e, +1)
}

func (g *memoryGate[T]) Release(e *entry[T]) {
	if e.Memory != 0 && e.state == running {
		g.count(e, -1)
	}
}

// learn comes before the Release of the attempt that had this peak.
func (g *memoryGate[T]) learn(e *entry[T], peak int64) {
	if e.LearnsMemory && peak > e.Memory {
		g.Release(e)
		e.Memory = peak
		g.count(e, +1)
	}
}

func (g *memoryGate[T]) count(e *entry[T], sign int) {
	g.reserved += int64(sign) * e.Memory
	if !e.Service {
		g.tasks += sign
	}
}
