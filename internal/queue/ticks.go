package queue

import (
	"time"

	"github.com/taskq/taskq/internal/job/schedule"
	"github.com/taskq/taskq/runner"
)

// Why a tick had no run.
const (
	stillRunning = "the run before was not over"
	stillWaiting = "the run before had not started"
	noWorker     = "no worker was there to start it"
	wasPaused    = "the job was paused"
	poolPaused   = "the pool was paused"
)

// mostTicksCounted bounds the work for a cron rule that nobody has served for long.
const mostTicksCounted = 100_000

func (r *Record) repeat() schedule.Repeat {
	repeat := schedule.Repeat{Times: r.Spec.When.Times, Next: func(time.Time) time.Time { return time.Time{} }}
	// The schedule was valid when it was stored, but this machine may lack its time zone.
	if when, err := r.Spec.When.schedule(); err == nil {
		first := r.Ticks.First
		repeat.Next = func(after time.Time) time.Time { return when.Next(first, after).UTC() }
	}
	return repeat
}

// tick answers the latest tick that has come. Any before it get the status and the cause.
func (d *draft) tick(status runner.Status, cause Text) {
	latest := d.passTicks(status, cause)
	if cause == noWorker && d.wasReadyAt(d.Ticks.Next) {
		d.noteMissed(latest)
	}
	tick := d.repeat().Tick(d.now, d.Ticks.Fired, d.Run != nil || !d.Due.IsZero())
	d.Ticks.Fired, d.Ticks.Next = tick.Runs, tick.Next
	if !tick.Skipped {
		d.closeStreak()
		d.beginRun(latest)
		return
	}
	if d.heldByPool {
		d.recordTicks(d.streak(Missed, poolPaused, latest, latest, 1))
		return
	}
	d.Ticks.Skipped++
	busy := Text(stillRunning)
	if _, started := d.CurrentRun(); !started {
		busy = stillWaiting
	}
	d.recordTicks(d.streak(runner.Skipped, busy, latest, latest, 1))
}

// whyMissed is the cause for the ticks that have come. It is empty if none
// has, or if they wait for a replaced attempt to end.
func (d *draft) whyMissed() Text {
	switch {
	case !hasCome(d.Ticks.Next, d.now):
		return ""
	case d.Paused:
		return wasPaused
	case hasCome(d.StartAt(), d.now):
		return noWorker
	}
	return ""
}

// missEarlierTicks leaves only the latest of the ticks that have come to be answered.
func (d *draft) missEarlierTicks() {
	if cause := d.whyMissed(); cause != "" {
		d.Ticks.Next = d.passTicks(Missed, cause)
	}
}

// missAllTicks is for a schedule that is about to be replaced, after which
// nothing could tell which of its ticks had no run.
func (d *draft) missAllTicks() {
	if cause := d.whyMissed(); cause != "" {
		latest := d.passTicks(Missed, cause)
		d.recordTicks(d.streak(Missed, cause, latest, latest, 1))
	}
}

// passTicks remembers all the ticks that have come but the latest, which it returns.
func (d *draft) passTicks(status runner.Status, cause Text) (latest time.Time) {
	first := d.Ticks.Next
	count, last, latest := 0, first, first
	if every := d.Spec.When.Every; every != 0 {
		count = int(d.now.Sub(first) / every)
		latest = first.Add(time.Duration(count) * every)
		last = latest.Add(-every)
	} else {
		after := d.repeat().Next
		for next := after(first); hasCome(next, d.now) && count < mostTicksCounted; next = after(next) {
			count, last, latest = count+1, latest, next
		}
	}
	if count > 0 && cause == noWorker {
		d.noteMissed(latest)
	}
	if count > 0 {
		d.recordTicks(d.streak(status, cause, first, last, count))
	}
	return latest
}

// wasReadyAt reports whether the current run waited for a worker at that time.
func (r *Record) wasReadyAt(at time.Time) bool {
	return r.Run != nil && r.queued() && r.Run.Queued.Before(at) && (r.Attempt == nil || r.Attempt.Started.After(at))
}

// noteMissed makes the job late, unless a live worker could have been as slow to answer its tick.
func (d *draft) noteMissed(latest time.Time) {
	if d.now.Sub(d.Ticks.Next) >= OverdueAfter {
		d.Lateness.Missed = earliest(d.Lateness.Missed, latest)
	}
}

func (d *draft) streak(status runner.Status, cause Text, first, last time.Time, count int) Entry {
	return Entry{
		Result: Result{Status: status, Exit: -1, Reason: cause, Ended: last, Attempt: Attempt{Version: d.Version}},
		Due:    first, Ticks: count,
	}
}
