package run

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/taskq/taskq/internal/input"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/runner"
)

const defaultReadyTimeout = time.Minute

// serviceStage releases a service's dependants once it is ready. Its timeout bounds
// the wait for that, and not its life.
func serviceStage(r *run) Stage {
	return Stage{func(j *job.Job) bool { return j.Service }, r.serve}
}

func (r *run) serve(ctx context.Context, a *Attempt) runner.Result {
	readiness, err := r.readinessOf(ctx, a)
	if err != nil {
		return failure(err)
	}
	ctx, stop := context.WithCancelCause(ctx)
	var prober sync.WaitGroup
	var notReady error
	limit := cmp.Or(a.Node.Timeout, defaultReadyTimeout)
	a.Command.Timeout = 0
	a.Streams.Started = func() {
		prober.Go(func() {
			if notReady = readiness.await(ctx, limit); notReady != nil {
				stop(notReady)
				return
			}
			r.screen.ready(a.ID)
			r.checker.Rescan()
			a.Ready()
		})
	}
	began := time.Now()
	result := a.Next(ctx)
	if ctx.Err() == nil && !a.Carried {
		r.hintAtTTY(a.Node.Job, result.Exit, time.Since(began))
	}
	stop(nil)
	prober.Wait()
	switch {
	case result.Status != runner.Cancelled:
	case errors.Is(notReady, context.DeadlineExceeded):
		result.Status = runner.TimedOut
	case errors.Is(notReady, errNoRoomForProbe):
		result.Status = runner.Failed
	case notReady != nil:
		result.Reason += "; " + notReady.Error()
	}
	return result
}

// hintAtTTY is for a service that has exited by itself. Some, such as Vite, do so
// as soon as their stdin ends.
func (r *run) hintAtTTY(service *job.Job, exit int, lasted time.Duration) {
	const atOnce, cannotRun = 3 * time.Second, 126
	if !service.TTY && !r.Output.Covered && lasted < atOnce && exit >= 0 && exit < cannotRun {
		title, remedy := r.output.Title(service), "give it tty: true"
		if r.Input.Format == input.Procfile {
			remedy = "add --tty"
		}
		r.output.WarnOnce("tty "+title, title+" exited at once; if it needs a terminal or an open stdin, "+remedy)
	}
}
