// Package machine reads how busy the machine is and how much memory it has
// left, as seen from the container that taskq runs in. It knows nothing of jobs.
package machine

import (
	"fmt"
	"math"
)

// Thresholds say when the machine has no room for more work. A zero is not applied.
type Thresholds struct {
	// Load is the load at which it is too busy.
	Load float64
	// Memory is how many bytes must be available.
	Memory int64
}

// Check reports whether this system can be measured against the thresholds.
func (t Thresholds) Check() error {
	_, err := t.headroom(load, availableMemory)
	return err
}

// Gauge returns a function that says how many more processes there is room
// for, or nil if there is no threshold. It takes each process to add one to
// the load and to need t.Memory, since it will not show in a reading at once.
func (t Thresholds) Gauge() func() int {
	if t == (Thresholds{}) {
		return nil
	}
	return func() int {
		room, _ := t.headroom(load, availableMemory) // A system that cannot be read has no room.
		return room
	}
}

func (t Thresholds) headroom(load func() (float64, error), memory func() (int64, error)) (int, error) {
	room := float64(math.MaxInt32)
	if t.Load > 0 {
		now, err := load()
		if err != nil {
			return 0, fmt.Errorf("cannot read the load: %w", err)
		}
		room = min(room, math.Ceil(t.Load-now))
	}
	if t.Memory > 0 {
		available, err := memory()
		if err != nil {
			return 0, fmt.Errorf("cannot read the available memory: %w", err)
		}
		room = min(room, float64(available/t.Memory))
	}
	return int(max(room, 0)), nil
}

// MemoryLimit returns a function that gives the chosen limit or, if that is zero, the
// memory that is available at the time. A system that cannot be read sets no limit.
func MemoryLimit(chosen int64) func() int64 {
	return func() int64 {
		if chosen > 0 {
			return chosen
		}
		if bytes, err := usableMemory(); err == nil {
			return bytes
		}
		return math.MaxInt64
	}
}
