package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/runner"
)

var errCancelled = errors.New("cancelled")

// attempt is a claimed job.
type attempt struct {
	claimed *queue.Record
	units   *units
	ctx     context.Context
	stop    context.CancelCauseFunc
}

// execute runs an attempt and reports it. The result that counts is the store's.
func (w *Worker) execute(_ context.Context, slot runner.Attempt[*attempt]) runner.Result {
	growStack(0)
	a := slot.Value
	defer func() {
		a.stop(nil)
		w.mu.Lock()
		delete(w.attempts, a.claimed.Ticket())
		w.mu.Unlock()
	}()
	if w.options.Verbose {
		w.logf("%q: started", a.claimed.Name)
	}
	output := newOutput(a.ctx, w, a.claimed)
	streams := output.streams()
	streams.AwaitRoom, streams.AwaitWriters = slot.AwaitRoom, true
	streams.Lingering = func() {
		slot.FreeSlot()
		w.ready.Ring()
	}
	job := command(a.claimed, slot.Slot)
	job.Env = append(slices.Clip(job.Env), w.options.Resources.Variables(a.units.positions)...)
	outcome := w.launchInItsEnvironment(a, job, streams)
	a.units.release()
	if outcome.OutputCut {
		// Said in the job's own output, it reaches whoever reads that.
		fmt.Fprintln(cmp.Or(streams.Stderr, streams.Stdout), "taskq: warning:", proc.OutputCutWarning)
	}
	latest, rest := output.close()
	// Unless a hook may need the slot, the report takes the next job for it.
	freeSlot := noSlot
	if w.options.OnEnd == "" && (w.options.OnFailure == "" || outcome.Reason == "") {
		freeSlot = slot.FreeSlot
	}
	after := w.report(latest, rest, outcome, context.Cause(a.ctx), freeSlot)
	if w.queue.Unsettled() { // This is sooner than the notification.
		w.due.Ring()
	}
	if after != nil {
		w.runHooks(after, slot.AwaitRoom)
	}
	return runner.Result{Status: runner.OK}
}

// growStack gives a new goroutine all the stack that an attempt needs. Each attempt gets a new
// one, since it is claimed before the last has returned, and growing later copies every frame.
//
//go:noinline
func growStack(i int) byte {
	var frame [20 << 10]byte
	return frame[i]
}

func command(r *queue.Record, slot int) proc.Command {
	c := proc.Command{Spec: r.Spec.Command, Name: string(r.Name), Slot: slot, Attempt: r.Attempt.Number}
	c.Key = r.Ticket()
	if remote := r.Spec.Remote; remote != nil {
		c.Name, c.Attempt = string(remote.Name), remote.Attempt+r.Run.Losses
	}
	return c
}

func resultOf(outcome proc.Outcome) queue.Result {
	result := queue.Result{Status: outcome.Result().Status, Exit: outcome.Exit, Reason: queue.Text(outcome.Reason)}
	result.CPU, result.Memory = outcome.CPU, outcome.Memory
	if result.Status == runner.Cancelled {
		result.Reason = "cancelled"
	}
	return result
}

// report keeps trying through an outage. stopped is why the attempt was told to stop.
// It returns the job as the store then has it, or nil.
func (w *Worker) report(
	claimed *queue.Record, output []queue.Chunk, outcome proc.Outcome, stopped error, freeSlot func(),
) *queue.Record {
	result := resultOf(outcome)
	shutdown := errors.Is(stopped, errShutdown)
	giveBack := outcome.Ending == proc.Stopped && !errors.Is(stopped, errCancelled)
	removed := giveBack && errors.Is(stopped, errRemoved)
	var after *queue.Record
	told := false
	err := queue.Persist(w.retrying, func() (err error) {
		switch {
		case giveBack && outcome.Exit < 0: // It never started.
			err = w.queue.Release(w.retrying, []*queue.Record{claimed})
		case giveBack:
			after, err = w.queue.GiveBack(w.retrying, claimed, output, result.Usage, !shutdown)
		default:
			err = w.take(w.retrying, 1, freeSlot, func(q queue.Queue) (err error) {
				after, err = q.Finish(w.retrying, claimed, output, result)
				return err
			})
			if after != nil { // What failed was only the claim of the next job.
				w.check(err)
				return nil
			}
		}
		if isOutage(err) && !told {
			told = true
			w.logf("%q: its result is not recorded yet: %s; trying again", claimed.Name, withHint(err))
		}
		return err
	})
	recorded := w.check(err)
	switch {
	case removed && claimed.Spec.Remote != nil:
		w.logf("%q: stopped, because its submitter has gone, or %v", claimed.Name, errRemoved)
	case !recorded:
		w.logf("%q: its result was not recorded: %v", claimed.Name, err)
	case giveBack && after != nil && after.Spec.NoRerun:
		w.logf("%q: stopped, and may not be rerun", claimed.Name)
	case giveBack && shutdown:
		w.logf("%q: stopped and handed back", claimed.Name)
	case removed:
		w.logf("%q: stopped, because %v", claimed.Name, errRemoved)
	case giveBack:
		w.logf("%q: stopped, because %v", claimed.Name, errLapsed)
	case result.Status != runner.OK:
		w.logf("%q: %s", claimed.Name, result.Reason)
	case w.options.Verbose:
		w.logf("%q: ok", claimed.Name)
	}
	return after
}
