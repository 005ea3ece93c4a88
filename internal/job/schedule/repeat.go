package schedule

import "time"

// longestBackoff is where the pause between attempts stops doubling.
const longestBackoff = 5 * time.Minute

// Retry says how often, and how soon, a failed run is attempted again.
type Retry struct {
	// Retries is the number of attempts after the first.
	Retries int
	// Backoff is the first pause. It doubles with each failure, up to five
	// minutes or its own value if that is larger.
	Backoff time.Duration
}

// After reports whether another attempt follows once a run has failed so many
// times, and after what pause.
func (r Retry) After(failures int) (pause time.Duration, again bool) {
	if failures > r.Retries {
		return 0, false
	}
	pause = r.Backoff
	for ; failures > 1 && 0 < pause && pause < longestBackoff; failures-- {
		pause = min(2*pause, longestBackoff)
	}
	return pause, true
}

// Repeat says at which ticks a job runs.
type Repeat struct {
	// Next returns the first tick later than the given time, or the zero time.
	Next func(after time.Time) time.Time
	// Times ends the repeat after so many runs. Zero is for ever.
	Times int
}

// Tick is what follows from a tick that has come.
type Tick struct {
	// Skipped is set if no run begins.
	Skipped bool
	// Runs counts the runs so far, with the one that begins.
	Runs int
	// Next is the following tick, or the zero time if there is none.
	Next time.Time
}

// Tick answers a tick of a job that has had so many runs. A job that is still
// busy with its last run skips the tick, which then does not count toward Times.
func (r Repeat) Tick(now time.Time, runs int, busy bool) Tick {
	tick := Tick{Skipped: busy, Runs: runs}
	if !busy {
		tick.Runs++
	}
	tick.Next = r.NextTick(now, tick.Runs)
	return tick
}

// NextTick returns the zero time if the job has had all its runs. It counts
// from now, so that any ticks which were missed collapse into one.
func (r Repeat) NextTick(now time.Time, runs int) time.Time {
	if r.Times > 0 && runs >= r.Times {
		return time.Time{}
	}
	return r.Next(now)
}
