package timeline

import (
	"fmt"
	"slices"
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/phrase"
)

// advice says how far a run was from its lower bound, and what would help.
type advice struct {
	least    time.Duration
	bound    string // least, in words
	remedies []string
}

// advise has no advice for a run in which nothing took any time, and for one
// that went through its graph more than once, which has no bound.
func (t *Timeline) advise() advice {
	m, slots := t.model(), t.slots()
	chain, slowest := m.longestChain()
	work := m.workPerSlot(slots)
	bound := max(chain, work)
	if bound < time.Millisecond || slices.ContainsFunc(t.jobs, (*track).ranBeforeItsNeed) {
		return advice{}
	}
	cause := "its longest chain of jobs"
	if work > chain {
		cause = "its work over " + phrase.Count(slots, "slot")
	}
	ratio := float64(t.length) / float64(bound)
	a := advice{bound: fmt.Sprintf("%s, %s. The run took %.2f times that", brief(bound), cause, ratio)}
	a.least = bound
	suggest := func(saving time.Duration, format string, args ...any) {
		if saving >= max(t.length/20, 10*time.Millisecond) {
			a.remedies = append(a.remedies, fmt.Sprintf(format, args...))
		}
	}

	// Replays are compared with each other, so that what the model leaves out cancels. None beats a bound.
	asRun := m.replay(slots, m.asRun)
	saving := min(asRun-m.replay(slots, m.longestFirst), t.length-bound)
	condition := ""
	if t.setup.Order == job.LongestFirst {
		condition = " if it had this run's durations, and no priority beat it"
	}
	suggest(saving, "another order: --order longest would save about %s%s", brief(saving), condition)
	saving = min(asRun-m.replay(2*slots, m.asRun), t.length-chain)
	suggest(saving, "more slots: %d would save about %s, if the jobs ran no slower", 2*slots, brief(saving))
	held := t.length - asRun
	suggest(held, "fewer hold-ups: about %s went to something other than slots, "+
		"such as a resource, --rate or starting jobs", brief(held))
	if chain >= work {
		suggest(slowest.run, "a shorter critical path: speed up or split %s, which takes %s",
			cut(oneLine(slowest.job.name), 60), brief(slowest.run))
	}
	return a
}

// slots is how many the run had. The limit may have been raised, or be unknown,
// and then the most that were in use is all there is to go by.
func (t *Timeline) slots() int {
	slots := max(t.slotUse(1).peak, 1)
	switch limit := t.setup.Limit; {
	case limit == nil:
		return slots
	case *limit == 0:
		for _, j := range t.jobs {
			slots += j.slots
		}
		return slots
	default:
		return max(slots, *limit)
	}
}
