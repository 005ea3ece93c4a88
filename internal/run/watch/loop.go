package watch

import "time"

// Loop tells a job that keeps changing its own inputs from a person who keeps
// saving them. The system does not say who wrote a file, so it goes by timing: a
// job's own change follows each start after about the same time. The zero value is ready.
type Loop struct {
	// repeats counts the changes in a row that came during a run, each about delay after its start.
	repeats int
	delay   time.Duration
	paused  bool
}

// Change is one to a job's inputs.
type Change struct {
	// Delay is the time since the job started.
	Delay time.Duration
	// DuringRun is set if a job could have made it, and DuringFailure if that run then failed.
	DuringRun, DuringFailure bool
}

// Action is what to do about a Change.
type Action int

// The actions.
const (
	Rerun Action = iota
	// Pause stops the job, and reruns it once its inputs have been still for
	// PauseLength. A person's changes go on during the pause, and a job's own do not.
	Pause
	// Ignore is for a change that came again with the same delay even after a pause.
	Ignore
)

// PauseLength is how long a Pause lasts.
const PauseLength = 500 * time.Millisecond

// Judge is told of each change that would rerun the job.
func (l *Loop) Judge(c Change) Action {
	const suspectRepeats, jitter = 4, 100 * time.Millisecond
	sameDelay := c.DuringFailure || (c.Delay-l.delay).Abs() <= l.delay/5+jitter
	if !c.DuringRun || !sameDelay {
		*l = Loop{}
	}
	if !c.DuringRun {
		return Rerun
	}
	l.repeats, l.delay = l.repeats+1, c.Delay
	switch {
	case l.paused:
		return Ignore
	case l.repeats >= suspectRepeats || c.DuringFailure:
		l.paused = true
		return Pause
	}
	return Rerun
}
