package run

import (
	"context"
	"errors"
	"slices"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/command"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/jobfile"
	"github.com/taskq/taskq/runner"
)

// envFilesStage reads a job's env files again, since a need may have written them, and computes its values.
func envFilesStage(r *run) Stage {
	applies := func(j *job.Job) bool { return j.Unresolved != nil }
	return Stage{applies, func(ctx context.Context, a *Attempt) runner.Result {
		loaded, current := a.Node, *a.Node
		current.Job = jobfile.Reread(loaded.Job, nil)
		if log := r.journal.log; log != nil {
			log.Rehash(&current)
		}
		if w := a.run.watcher; w != nil {
			w.startedWith.Store(loaded, current.Env)
		}
		// The log and the watcher know a computed value by its command, which a later load can compare.
		if loaded.Computes {
			current.Job = jobfile.Reread(loaded.Job, func(spec command.Spec) (string, error) {
				return r.computed.get(ctx, spec)
			})
		}
		if ctx.Err() != nil && current.Fault != nil {
			return cancelled(ctx)
		}
		r.output.LearnSecrets(current.Env)
		a.Node, a.Command.Env = &current, slices.Concat(current.Env, a.Command.Env[len(loaded.Env):])
		defer func() { a.Node = loaded }()
		return a.Next(ctx)
	}}
}

// withOldEnv returns the jobs that have started with other variables than their env files now give.
func (w *watcher) withOldEnv() (jobs []*job.Node) {
	for _, j := range w.run.Input.Selected {
		env, started := w.startedWith.Load(j.Node)
		if started && !slices.Equal(env.([]string), jobfile.Reread(j.Job, nil).Env) {
			jobs = append(jobs, j.Node)
		}
	}
	return jobs
}

// faultStage fails a job that lacks a variable or an env file. It follows the job's if, which may test for that.
func faultStage() Stage {
	applies := func(j *job.Job) bool { return j.Fault != nil }
	return Stage{applies, func(_ context.Context, a *Attempt) runner.Result {
		reason := a.Node.Fault.Error()
		if advice := hint.Of(a.Node.Fault); advice != "" {
			reason += "; " + advice
		}
		return failure(errors.New(reason))
	}}
}
