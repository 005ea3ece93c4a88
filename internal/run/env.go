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
		if w := a.run.watcher; w != nil {
			w.startedWith.Store(loaded, append([]string{}, current.Env...))
		}
		logged := current // A later load can compare it without running anything.
		var computed []string
		if loaded.Computes {
			current.Job, computed = r.compute(ctx, loaded.Job)
		}
		if log := r.journal.log; log != nil {
			log.Rehash(&logged, computed)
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

// compute returns the job with its computed values, and the NAME=value pairs that depend on them.
func (r *run) compute(ctx context.Context, j *job.Job) (_ *job.Job, computed []string) {
	full := jobfile.Reread(j, func(spec command.Spec) (string, error) { return r.sh.value(ctx, spec) })
	plain := jobfile.Reread(j, nil).Env
	isPlain := func(pair string) bool { return slices.Contains(plain, pair) }
	return full, slices.DeleteFunc(slices.Clone(full.Env), isPlain)
}

// withOldEnv returns the jobs that have started with other variables than their env files now give.
func (w *watcher) withOldEnv() (jobs []*job.Node) {
	for _, j := range w.run.Input.Selected {
		if env := w.envAtStart(j.Node); env != nil && !slices.Equal(env, jobfile.Reread(j.Job, nil).Env) {
			jobs = append(jobs, j.Node)
		}
	}
	return jobs
}

// envAtStart is nil unless the job rereads its env files, and has started.
func (w *watcher) envAtStart(n *job.Node) []string {
	stored, _ := w.startedWith.Load(n)
	env, _ := stored.([]string)
	return env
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
