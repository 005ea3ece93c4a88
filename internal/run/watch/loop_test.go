package watch

import (
	"slices"
	"testing"
	"time"
)

func TestOnlyChangesWithOneDelayDuringRunsAreALoop(t *testing.T) {
	during := func(seconds ...time.Duration) (changes []Change) {
		for _, s := range seconds {
			changes = append(changes, Change{Delay: s * time.Second, DuringRun: true})
		}
		return changes
	}
	failure := Change{DuringRun: true, DuringFailure: true}
	for name, c := range map[string]struct {
		changes []Change
		want    []Action
	}{
		"a job's own":         {during(10, 11, 10, 9, 10), []Action{Rerun, Rerun, Rerun, Pause, Ignore}},
		"a person's":          {during(10, 11, 4, 30, 31, 8), slices.Repeat([]Action{Rerun}, 6)},
		"between runs":        {make([]Change, 6), slices.Repeat([]Action{Rerun}, 6)},
		"a failing job's own": {[]Change{failure, failure, {}}, []Action{Pause, Ignore, Rerun}},
	} {
		var loop Loop
		var got []Action
		for _, change := range c.changes {
			got = append(got, loop.Judge(change))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
