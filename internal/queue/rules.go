package queue

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/taskq/taskq/internal/job/schedule"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/runner"
)

// OutputCap is how much of a job's output is kept, and of each run's in its
// history: the last so many bytes. A remote job's is not dropped; its worker
// waits for the reader instead.
const OutputCap = 1 << 20

// startOver gives the job its first time, from its schedule. An attempt that is
// running goes on, but nothing of it counts for the job any more.
func (d *draft) startOver() error {
	when, err := d.Spec.When.schedule()
	if err != nil {
		return err
	}
	if when.Repeats() && len(d.Spec.Needs) > 0 {
		return hint.Errorf("put the commands into one job, joined by &&", "a job that repeats cannot have needs")
	}
	first := when.First(d.now).Round(0).UTC()
	if first.Before(d.now.Truncate(time.Second)) && when.Repeats() && d.before != nil &&
		d.before.Spec.When.At == d.Spec.When.At {
		first = when.Next(first, d.now).UTC() // The date was still to come when it was given.
	}
	if first.Before(d.now.Truncate(time.Second)) {
		return hint.Errorf("give a time that is still to come, or none to run the job now",
			"%q is in the past", d.Spec.When.At)
	}
	d.closeStreak()
	d.Lateness = Lateness{}
	d.Due, d.Ticks, d.BadRuns, d.Expires = first, Ticks{}, 0, time.Time{}
	if when.Repeats() {
		d.Due, d.Ticks = time.Time{}, Ticks{First: first, Next: first}
	}
	d.awaitNeeds(d.Spec.When.Delay)
	d.replaceRun()
	return nil
}

// continueTicks is startOver for a repeat whose schedule stays. A run that was waiting
// to start is made up for.
func (d *draft) continueTicks() {
	if d.Run != nil && d.Attempt == nil || !d.Due.IsZero() {
		d.Due = d.now
	}
	d.BadRuns = 0
	d.replaceRun()
}

func (d *draft) replaceRun() {
	if d.Run != nil {
		d.Run.Replaced = true
	}
	if d.Attempt == nil {
		d.dropRun()
		d.await()
	}
}

// dropRun ends a replaced run between its attempts. One that had none leaves no trace.
func (d *draft) dropRun() {
	if d.Run == nil || d.Run.Attempts == 0 {
		d.Run = nil
		return
	}
	result := Result{
		Status: runner.Cancelled, Exit: -1, Reason: "the job was replaced", Ended: d.now, Attempt: d.Run.Previous,
	}
	if last := d.Last; last != nil && last.Attempt.Run == d.Run.Number {
		result = *last
	}
	d.recordRun(result)
}

// await puts a job that is not running where its times say.
func (d *draft) await() { d.awaitAfter(Missed, noWorker) }

// awaitAfter is await, with the status and the cause of any ticks that have passed.
func (d *draft) awaitAfter(status runner.Status, cause Text) {
	if d.heldByNeeds() && IsCause(d.Verdict) {
		d.skip()
		return
	}
	d.unskip()
	switch {
	case d.Paused:
		d.State = Paused
	case d.heldByNeeds():
		d.State = Waiting
	default:
		d.State = Scheduled
	}
	d.advance(status, cause)
}

// advance makes the changes that time has brought.
func (d *draft) advance(status runner.Status, cause Text) {
	d.deleted = hasCome(d.Expires, d.now)
	if d.deleted || !hasCome(d.StartAt(), d.now) {
		return
	}
	if d.Run != nil && hasCome(d.Run.Resume, d.now) {
		d.join(Back)
	}
	if due := d.Due; d.Run == nil && hasCome(due, d.now) {
		d.Due = time.Time{}
		d.beginRun(due)
	}
	if hasCome(d.Ticks.Next, d.now) {
		d.tick(status, cause)
	}
}

func (d *draft) newRun(due time.Time) { d.Run = &Run{Number: d.History.Runs + 1, Due: due} }

func (d *draft) beginRun(due time.Time) {
	d.newRun(due)
	d.join(Back)
}

func (d *draft) join(move Move) {
	if d.hasOtherPlace() {
		d.Run.Priority, d.Run.Lane, move = d.Priority(), d.Spec.lane().Name, Back
	}
	d.State, d.move = Ready, move
	d.Run.Ticket, d.Run.Queued, d.Run.Resume = NewID(), d.now, time.Time{}
}

// mostUsages keeps the record of a job that is retried for ever from growing.
const mostUsages = 100

// closeAttempt counts the running attempt as one of its run's, and returns it.
func (d *draft) closeAttempt(used Usage) Attempt {
	d.Run.Attempts++
	if earlier := d.Run.Usages; used != (Usage{}) {
		earlier = earlier[max(0, len(earlier)+1-mostUsages):]
		d.Run.Usages = append(slices.Clip(earlier), AttemptUsage{d.Run.Attempts, used})
	}
	d.Run.Started, d.Run.Previous = cmp.Or(d.Run.Started, d.Attempt.Started), *d.Attempt
	d.Attempt = nil
	return d.Run.Previous
}

// endAttempt decides what follows an attempt: another, the next tick, or the end.
func (d *draft) endAttempt(result Result) {
	attempt := d.closeAttempt(result.Usage)
	pause, again := schedule.Retry{Retries: d.Spec.Retries, Backoff: d.Spec.Backoff}.After(d.Run.Failures + 1)
	if !result.Failed() || !again || attempt.Stop != 0 || d.Run.Replaced {
		d.endRun(result)
		return
	}
	result.Ended, result.Attempt = d.now, attempt
	d.Run.Failures++
	d.Last, d.Run.Resume = &result, d.now.Add(pause)
	d.await()
}

// endRun is for a run of which no attempt is running.
func (d *draft) endRun(result Result) {
	result.Ended, result.Attempt = d.now, d.Run.Previous
	if d.Run.Attempts == 0 {
		result.Attempt = Attempt{Version: d.Version, Run: d.Run.Number}
	}
	replaced := d.Run.Replaced
	d.recordRun(result)
	if replaced {
		d.beginReplacement()
		return
	}
	d.Last = &result
	if result.Status != runner.OK {
		d.BadRuns++
	} else {
		d.Lateness.Missed = time.Time{}
	}
	d.moveOn()
}

// beginReplacement is for a job that has waited for an attempt of its last version.
func (d *draft) beginReplacement() {
	if d.hasTime() {
		d.awaitAfter(runner.Skipped, stillRunning)
		return
	}
	d.newRun(d.now) // It was cancelled meanwhile.
	d.endRun(cancelled())
}

func (d *draft) hasTime() bool { return !d.Due.IsZero() || !d.Ticks.Next.IsZero() }

// moveOn finishes a job that is between runs, unless it has another time.
func (d *draft) moveOn() {
	if d.hasTime() {
		d.await()
		return
	}
	d.State, d.Paused = State(d.Last.Status), false
	d.closeStreak()
	if d.Spec.Remote == nil {
		d.Expires = d.now.Add(d.Spec.keepsJob())
	}
}

func cancelled() Result { return Result{Status: runner.Cancelled, Exit: -1, Reason: "cancelled"} }

// cancel ends the current run, or the one that is due and is no tick's.
func (d *draft) cancel(signal int) error {
	switch {
	case d.Attempt != nil:
		d.Attempt.Stop, d.Due = signal, time.Time{}
		return nil
	case d.heldByNeeds() && d.Run == nil: // Even a skipped job, which would come back with its need.
		d.newRun(d.now)
	case d.Finished(), d.Run == nil && d.Due.IsZero():
		return errUnchanged
	case d.Run == nil:
		d.newRun(earliest(d.Due, d.now))
	}
	d.Due, d.unattended = time.Time{}, d.Run.Attempts > 0
	d.endRun(cancelled())
	return nil
}

func (d *draft) write(chunks []Chunk) {
	for _, chunk := range chunks {
		if chunk.End > d.Output.End { // Any other came in a commit whose answer was lost.
			d.output, d.Output.End = append(d.output, chunk), chunk.End
		}
	}
	if d.Spec.Remote == nil {
		d.Output.Start = max(d.Output.Start, d.Output.End-cmp.Or(d.Output.Ends, OutputCap))
	}
}

// clearOutput leaves the output so far to the history.
func (d *draft) clearOutput() { d.Output.Base, d.Output.Start = d.Output.End, d.Output.End }

// MostReruns is how often a run is restarted after its worker died.
const MostReruns = 3

// giveBack ends an attempt that was cut short. If lost, its worker died or lost
// its lease; otherwise the worker gave it up in good order.
func (d *draft) giveBack(lost bool, used Usage) {
	attempt := d.closeAttempt(used)
	end := func(status runner.Status, format string, args ...any) {
		d.endRun(Result{Status: status, Exit: -1, Reason: Text(fmt.Sprintf(format, args...))})
	}
	switch {
	case attempt.Stop != 0:
		d.endRun(cancelled())
	case d.Run.Replaced:
		end(runner.Cancelled, "worker %s went away", attempt.Worker)
	case d.Spec.NoRerun:
		end(runner.Failed, "worker %s went away, and the job may not be rerun", attempt.Worker)
	case lost && d.Run.Losses >= MostReruns:
		end(runner.Failed, "its worker died %d times", d.Run.Losses+1)
	case lost:
		d.Run.Losses++
		d.requeue()
	default:
		d.requeue()
	}
}

// putBack is for a job that a worker has taken, and whose command never started.
func (d *draft) putBack() {
	stopped := d.Attempt != nil && d.Attempt.Stop != 0
	d.Attempt = nil
	switch {
	case d.Run.Replaced:
		d.dropRun()
		d.beginReplacement()
	case stopped:
		d.endRun(cancelled())
	default:
		d.requeue()
	}
}

// requeue returns a run from its worker to the head of the ready queue.
func (d *draft) requeue() {
	if d.Spec.Remote != nil {
		d.Output.Restart = d.Output.End
	}
	if d.Paused {
		d.Run.Resume = d.now
		d.await()
	} else {
		d.join(Front)
	}
}
