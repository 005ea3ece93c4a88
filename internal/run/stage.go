package run

import (
	"context"
	"slices"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/runner"
)

// A Stage is a step round an attempt. The zero value is one that the run has no use for.
type Stage struct {
	// Applies, if set, picks the jobs whose attempts pass through it.
	Applies func(*job.Job) bool
	// Run calls the attempt's Next for the remaining steps, or gives a result in their place.
	Run func(context.Context, *Attempt) runner.Result
}

func (s Stage) isUnused() bool { return s.Run == nil }

// Attempt is one try at a job, on its way to the backend. A stage may change its Call.
type Attempt struct {
	runner.Attempt[job.Entry]
	Call
	// Launched is set once the job's own command has been given to the backend.
	Launched bool

	// checked is set once the job's files have been compared with those of its last success.
	checked *checked
	// alsoDeclaring, for a job with outputs, returns a job that has run beside it and declares one of them too.
	alsoDeclaring func(file string) *job.Job
	run           *run
	rest          []Stage
}

// Next runs the remaining stages, and then the command.
func (a *Attempt) Next(ctx context.Context) runner.Result {
	for i, stage := range a.rest {
		if stage.Applies == nil || stage.Applies(a.Node.Job) {
			a.rest = a.rest[i+1:]
			return stage.Run(ctx, a)
		}
	}
	a.Launched = true
	defer a.run.checker.Rescan()
	return a.run.launch(ctx, a.Call)
}

// execute is what the runner calls for each attempt.
func (r *run) execute(ctx context.Context, attempt runner.Attempt[job.Entry]) runner.Result {
	a := &Attempt{Attempt: attempt, Call: r.callOf(attempt.Value.Node, attempt), run: r, rest: r.stages}
	a.Streams.Started, a.Streams.Lingering = attempt.Begin, attempt.FreeSlot
	return a.Next(ctx)
}

// callOf returns the job's command, with its output shown as that of the attempt.
func (r *run) callOf(n *job.Node, a runner.Attempt[job.Entry]) Call {
	call := Call{Node: n, Command: proc.Command{Spec: n.Process(), Name: n.Title(), Slot: a.Slot, Attempt: a.Number}}
	call.Priority = a.Priority
	call.Command.Env = append(slices.Clip(n.Env), r.Resources.Variables(a.Units)...)
	call.Streams = proc.Streams{AwaitRoom: a.AwaitRoom, Terminal: r.screen.terminal(a.ID)}
	call.Streams.Stdout, call.Streams.Stderr = r.output.Writers(a.ID)
	return call
}

func (r *run) launch(ctx context.Context, call Call) runner.Result {
	if stdin := call.Node.Stdin; stdin != nil {
		call.Streams.Stdin = stdin.Open()
	}
	r.output.LearnSecrets(call.Command.Env)
	outcome := r.backend.Run(ctx, call)
	if outcome.OutputCut {
		r.warnOfCutOutput(call.Node.Job)
	}
	return outcome.Result()
}

func (r *run) warnOfCutOutput(j *job.Job) {
	r.output.WarnOnce(proc.OutputCutWarning, r.output.Title(j)+": "+proc.OutputCutWarning)
}

// failure is the result of an attempt whose command cannot start.
func failure(err error) runner.Result {
	return runner.Result{Status: runner.Failed, Exit: -1, Reason: err.Error()}
}

// gatherStage ends a job that has no command, and only stands for its needs.
func gatherStage() Stage {
	return Stage{(*job.Job).OnlyGathers, func(context.Context, *Attempt) runner.Result {
		return runner.Result{Status: runner.OK}
	}}
}
