package run

import (
	"context"
	"errors"
	"slices"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/jobfile"
	"github.com/taskq/taskq/runner"
)

// envFilesStage reads a job's env files again, since a job that it needs may have written them.
func envFilesStage(r *run) Stage {
	applies := func(j *job.Job) bool { return j.Unresolved != nil }
	return Stage{applies, func(ctx context.Context, a *Attempt) runner.Result {
		loaded, current := a.Node, *a.Node
		current.Job = jobfile.Reread(loaded.Job)
		a.Node, a.Command.Env = &current, slices.Concat(current.Env, a.Command.Env[len(loaded.Env):])
		if log := r.journal.log; log != nil {
			log.Rehash(&current)
		}
		defer func() { a.Node = loaded }()
		if w := a.run.watcher; w != nil {
			w.startedWith.Store(loaded, current.Env)
		}
		return a.Next(ctx)
	}}
}

// withOldEnv returns the jobs that have started with other variables than their env files now give.
func (w *watcher) withOldEnv() (jobs []*job.Node) {
	for _, j := range w.run.Input.Selected {
		env, started := w.startedWith.Load(j.Node)
		if started && !slices.Equal(env.([]string), jobfile.Reread(j.Job).Env) {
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
