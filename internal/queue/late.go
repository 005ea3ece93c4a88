package queue

import (
	"cmp"
	"time"

	"github.com/taskq/taskq/runner"
)

// Late is the status of an alarm in Record.JustEnded. It is never in a history.
const Late runner.Status = "late"

// OverdueAfter is far longer than a live worker takes to answer a tick.
const OverdueAfter = 15 * time.Second

// Lateness is what a record keeps for its alarms.
type Lateness struct {
	// Missed is the first tick that had no worker, until the next success.
	Missed time.Time `json:"missed,omitzero"`
	// Alarmed is the time of the latest tick or deadline for which an alarm was raised.
	Alarmed time.Time `json:"alarmed,omitzero"`
	// Unpaused is when the job's latest pause ended. The time before does not count.
	Unpaused time.Time `json:"unpaused,omitzero"`
}

// deadline is when the current or the next run must have started, or zero. started is zero until it has.
func (r *Record) deadline() (deadline, started time.Time) {
	due := r.Next()
	if r.Run != nil && !r.Run.Replaced {
		due, started = r.Run.Due, r.Run.Started
		if r.Attempt != nil {
			started = cmp.Or(started, r.Attempt.Started)
		}
	}
	if r.Spec.Late == 0 || r.Paused || due.IsZero() {
		return time.Time{}, started
	}
	if r.Lateness.Unpaused.After(due) {
		due = r.Lateness.Unpaused
	}
	return due.Add(r.Spec.Late), started
}

// LateAt is from when the job is late unless something changes, or zero.
func (r *Record) LateAt() time.Time {
	if r.Paused || r.Finished() {
		return time.Time{}
	}
	late := r.Lateness.Missed
	if deadline, started := r.deadline(); started.IsZero() {
		late = earliest(late, deadline)
	}
	if tick := r.Ticks.Next; !tick.IsZero() && !r.Replaced() {
		// A tick is missed once the one after it has come too, or if a run still waits for a worker.
		if r.State == Ready {
			late = earliest(late, tick.Add(OverdueAfter))
		} else if following := r.repeat().Next(tick); !following.IsZero() {
			late = earliest(late, tick.Add(max(following.Sub(tick), OverdueAfter)))
		}
	}
	return late
}

// alarmAt is when an alarm is due that has not been raised, or zero.
func (r *Record) alarmAt() (at time.Time, reason Text) {
	if r.Lateness.Missed.After(r.Lateness.Alarmed) {
		return r.Lateness.Missed, "it missed a tick: " + noWorker
	}
	deadline, started := r.deadline()
	if !deadline.After(r.Lateness.Alarmed) || !started.IsZero() && started.Before(deadline) {
		return time.Time{}, ""
	}
	return deadline, "it did not start in time"
}

// raiseAlarm is only for a worker, which runs a hook for it, or leaves that to another.
func (d *draft) raiseAlarm() {
	if at, reason := d.alarmAt(); hasCome(at, d.now) {
		d.Lateness.Alarmed = d.now
		result := Result{Status: Late, Exit: -1, Reason: reason, Ended: d.now}
		d.JustEnded = append(d.JustEnded, Entry{Result: result, Due: at})
	}
}
