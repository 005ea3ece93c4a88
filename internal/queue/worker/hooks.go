package worker

import (
	"bytes"
	"context"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/runner"
	"github.com/taskq/taskq/timer"
)

const (
	hookTimeout = time.Minute
	// mostSlotlessHooks bounds the hooks that run beside those in the slots of jobs.
	mostSlotlessHooks = 4
	// hookInput is how much of the end of a run's output a hook gets on stdin.
	hookInput = 64 << 10
)

func (o *Options) hookCommand(hook queue.Hook) string {
	if hook == queue.OnFailure {
		return o.OnFailure
	}
	return o.OnEnd
}

func (o *Options) hooks() []queue.Hook {
	isMissing := func(hook queue.Hook) bool { return o.hookCommand(hook) == "" }
	return slices.DeleteFunc([]queue.Hook{queue.OnFailure, queue.OnEnd}, isMissing)
}

// adoptHooks makes the calls that were left for a worker with this one's hooks.
func (w *Worker) adoptHooks(ctx context.Context) {
	for len(w.queue.Hooks.Has) > 0 {
		adopted, err := w.queue.AdoptHooks(ctx)
		w.check(err)
		for _, record := range adopted {
			w.logUnrun(record)
			w.startHooks(record)
		}
		if !timer.Sleep(ctx, queue.CheckHooksEvery) {
			return
		}
	}
}

// startHooks is runHooks for a caller that has no slot, and must not wait. Ticks can be
// skipped faster than hooks end, so each job has at most one call for them in progress.
func (w *Worker) startHooks(r *queue.Record) {
	calls := w.queue.Hooks.Calls(r)
	if len(calls) == 0 {
		return
	}
	onlyTicks := !slices.ContainsFunc(calls, func(call queue.HookCall) bool { return call.About.Ticks == 0 })
	if onlyTicks {
		if _, inProgress := w.tickHooks.LoadOrStore(r.Name, true); inProgress {
			return
		}
	}
	w.hooks.Go(func() {
		if onlyTicks {
			defer w.tickHooks.Delete(r.Name)
		}
		if w.hookSlots.Acquire(w.retrying, 1) != nil {
			return
		}
		defer w.hookSlots.Release(1)
		w.runner.RunAuxiliary(w.retrying, func(awaitRoom runner.AwaitRoom) { w.runHooks(r, awaitRoom) })
	})
}

// runHooks lets hooks outlast the jobs at a shutdown, which may be why the job has failed.
func (w *Worker) runHooks(r *queue.Record, awaitRoom runner.AwaitRoom) {
	for _, call := range w.queue.Hooks.Calls(r) {
		outcome := w.runHook(r, call, awaitRoom)
		if outcome.Reason != "" {
			w.logf("%q: the %s command: %s", r.Name, call.Hook, outcome.Reason)
		}
		if outcome.Ending == proc.Stopped { // Another worker runs it again.
			return
		}
		w.check(w.queue.HookDone(w.retrying, r, call))
	}
}

// runHook waits out a lease that has lapsed or not yet begun, since the call stays this worker's.
func (w *Worker) runHook(r *queue.Record, call queue.HookCall, awaitRoom runner.AwaitRoom) proc.Outcome {
	env := append(hookVariables(&call.About), w.options.HookEnv...)
	hook := queue.Command{Cmd: w.options.hookCommand(call.Hook), Timeout: hookTimeout, Env: env}
	input := w.endOfOutput(r, call.About)
	streams := proc.Streams{Stdout: os.Stdout, Stderr: os.Stderr, AwaitRoom: awaitRoom}
	for {
		streams.Stdin = bytes.NewReader(input)
		outcome := w.launcher.Run(w.retrying, proc.Command{Spec: hook, Name: string(r.Name), Attempt: 1}, streams)
		if outcome.Ending != proc.Stopped || !timer.Sleep(w.stopping, w.beatEvery()/10) {
			return outcome
		}
	}
}

func hookVariables(e *queue.Entry) []string {
	run := ""
	if e.Attempt.Run != 0 {
		run = strconv.Itoa(e.Attempt.Run)
	}
	return []string{
		"TASKQ_STATUS=" + string(e.Status), "TASKQ_EXIT=" + strconv.Itoa(e.Exit),
		"TASKQ_REASON=" + string(e.Reason), "TASKQ_RUN=" + run,
	}
}

// endOfOutput reads it from the store, since another worker may have written it.
// If it has to be cut, it begins with a whole line where there is one.
func (w *Worker) endOfOutput(r *queue.Record, run queue.Entry) []byte {
	isCut := run.Output.To-run.Output.From > hookInput
	if isCut {
		run.Output.From = run.Output.To - hookInput
	}
	var output bytes.Buffer
	// The hook runs even if its input cannot be read.
	w.check(w.queue.CopyRun(w.retrying, r, run, &queue.Reader{Stdout: &output}))
	end := output.Bytes()[max(0, output.Len()-hookInput):]
	if _, rest, _ := bytes.Cut(end, []byte("\n")); isCut && len(rest) > 0 {
		return rest
	}
	return end
}
