package schedule

import (
	"math"
	"testing"
	"time"
)

func TestThePauseDoublesUntilTheRetriesAreUsedUp(t *testing.T) {
	for _, c := range []struct {
		retry    Retry
		failures int
		pause    time.Duration
		again    bool
	}{
		{Retry{0, time.Second}, 1, 0, false},
		{Retry{3, time.Second}, 1, time.Second, true},
		{Retry{3, time.Second}, 3, 4 * time.Second, true},
		{Retry{3, time.Second}, 4, 0, false},
		{Retry{3, time.Hour}, 3, time.Hour, true},
		{Retry{math.MaxInt, 0}, math.MaxInt, 0, true},
		{Retry{math.MaxInt, time.Nanosecond}, math.MaxInt, 5 * time.Minute, true},
	} {
		if pause, again := c.retry.After(c.failures); pause != c.pause || again != c.again {
			t.Errorf("%+v after %d failures: %v, %v; want %v, %v", c.retry, c.failures, pause, again, c.pause, c.again)
		}
	}
}

func TestOnlyTicksThatRunCountTowardTimes(t *testing.T) {
	now := time.Unix(1000, 0)
	later := now.Add(time.Minute)
	repeat := Repeat{Times: 2, Next: func(after time.Time) time.Time { return after.Add(time.Minute) }}
	for _, c := range []struct {
		runs int
		busy bool
		want Tick
	}{
		{0, false, Tick{Runs: 1, Next: later}},
		{1, true, Tick{Skipped: true, Runs: 1, Next: later}},
		{1, false, Tick{Runs: 2}},
	} {
		if got := repeat.Tick(now, c.runs, c.busy); got != c.want {
			t.Errorf("after %d runs, busy %v: %+v, want %+v", c.runs, c.busy, got, c.want)
		}
	}
}
