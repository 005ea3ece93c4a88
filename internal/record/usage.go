package record

import (
	"cmp"
	"slices"
	"time"
)

// slotUse is how many slots were taken at a time. Services hold no slot and do not count.
type slotUse struct {
	peak    int
	average float64
	// columns are the averages over equal parts of the run.
	columns []float64
}

func (t *Timeline) slotUse(columns int) slotUse {
	type change struct {
		at    time.Duration
		delta int
	}
	var changes []change
	for _, job := range t.jobs {
		for _, a := range job.attempts {
			if !job.service {
				changes = append(changes, change{a.start, +job.slots}, change{a.end, -job.slots})
			}
		}
	}
	// At one instant, an end frees the slot that a start takes.
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(cmp.Compare(a.at, b.at), a.delta-b.delta) })

	use := slotUse{columns: make([]float64, columns)}
	running, from := 0, 0.0
	for _, c := range changes {
		to := t.share(c.at) * float64(columns)
		for i := int(from); i < columns && float64(i) < to; i++ {
			use.columns[i] += float64(running) * (min(to, float64(i+1)) - max(from, float64(i)))
		}
		use.average += float64(running) * (to - from) / float64(columns)
		running, from = running+c.delta, to
		use.peak = max(use.peak, running)
	}
	return use
}
