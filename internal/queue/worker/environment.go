package worker

import (
	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/queue"
)

type namedEnvironment struct {
	name  string
	pairs []string
}

// launchInItsEnvironment gives a job the variables of its submitter, if those were stored.
func (w *Worker) launchInItsEnvironment(a *attempt, job proc.Command, streams proc.Streams) proc.Outcome {
	name, known := a.claimed.Spec.Environment, w.environment.Load()
	if name == "" {
		return w.launch(a, job, streams)
	}
	if known == nil || known.name != name {
		known = &namedEnvironment{name: name}
		err := queue.Persist(a.ctx, func() (err error) {
			known.pairs, err = w.queue.Environment(a.ctx, name)
			return err
		})
		switch {
		case err != nil && a.ctx.Err() != nil:
			return proc.Outcome{Ending: proc.Stopped, Exit: -1, Reason: err.Error()}
		case err != nil:
			return proc.Outcome{Exit: -1, Reason: err.Error()}
		}
		w.environment.Store(known)
	}
	job.Inherit = known.pairs
	return w.launch(a, job, streams)
}
