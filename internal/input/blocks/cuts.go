package blocks

import (
	"math"
	"slices"
	"sync"
)

// Cuts notes where blocks end early, because the input was slow or has ended, so that a
// later run can cut it in the same places. Any goroutine may use it, and a nil one notes nothing.
type Cuts struct {
	// Key tells the blocks of one command from those of another.
	Key string

	mu sync.Mutex
	// repeated holds the cuts of earlier runs, in order. Before until, there are to be no others.
	repeated []int64
	until    int64
	// early holds this run's since the last Take, and reached is where the last block ended.
	early   []int64
	reached int64
	noting  bool
}

// Repeat begins the noting, and must come before the first block is cut.
func (c *Cuts) Repeat(early []int64, until int64) {
	c.repeated, c.until = slices.Sorted(slices.Values(early)), until
	c.noting = true
}

// Take returns the early cuts since the last call, and how far the input has been cut.
func (c *Cuts) Take() (early []int64, reached int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	early, c.early = c.early, nil
	return early, c.reached
}

func (c *Cuts) note(end int64, isEarly bool) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.reached = end; isEarly && c.noting {
		c.early = append(c.early, end)
	}
}

// after returns the first cut to repeat beyond an offset.
func (c *Cuts) after(offset int64) int64 {
	if c != nil {
		if i, _ := slices.BinarySearch(c.repeated, offset+1); i < len(c.repeated) {
			return c.repeated[i]
		}
	}
	return math.MaxInt64
}

// settles reports whether an earlier run has decided where the block at an offset ends.
func (c *Cuts) settles(offset int64) bool { return c != nil && offset < c.until }
