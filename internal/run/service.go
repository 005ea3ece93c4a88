package run

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/runner"
)

const defaultReadyTimeout = time.Minute

// serve runs a service. Its timeout bounds the wait until it is ready, not its life.
func (s *session) serve(ctx context.Context, a attempt, command proc.Command, streams proc.Streams) runner.Result {
	readiness, err := s.readinessOf(ctx, a.Value, command)
	if err != nil {
		return s.unlaunched(a, runner.Result{Status: runner.Failed, Exit: -1, Reason: err.Error()})
	}
	ctx, stop := context.WithCancelCause(ctx)
	var prober sync.WaitGroup
	var notReady error
	limit := cmp.Or(command.Timeout, defaultReadyTimeout)
	command.Timeout = 0
	streams.Started = func() {
		prober.Go(func() {
			notReady = readiness.await(ctx, limit)
			if notReady == nil {
				s.announceReady(a)
			} else {
				stop(notReady)
			}
		})
	}
	began := time.Now()
	result := s.launchSaving(ctx, a.Value, command, streams)
	if ctx.Err() == nil {
		s.hintAtTTY(a.Value, result.Exit, time.Since(began))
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

// announceReady releases a service's dependants.
func (s *session) announceReady(a attempt) {
	if s.view != nil {
		s.view.Ready(a.ID)
	}
	a.Ready()
}
