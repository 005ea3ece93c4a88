package run

import (
	"errors"
	"sync"
	"syscall"
	"time"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/exec/signals"
)

// slowStop is how long jobs may take to stop before taskq says what it waits for.
const slowStop = 300 * time.Millisecond

// watchSignals answers signals until unwatch is called.
func (s *session) watchSignals() (unwatch func()) {
	over := make(chan struct{})
	var timers sync.WaitGroup
	after := func(wait time.Duration, act func()) {
		timers.Go(func() {
			select {
			case <-over:
			case <-time.After(wait):
				act()
			}
		})
	}
	stop := func(sig syscall.Signal) {
		s.record(func(r *Result) { r.Signal = sig })
		s.stop(proc.SignalError{Signal: sig})
		after(s.config.Grace, s.output.AbandonStalled)
		if sig == syscall.SIGINT {
			after(slowStop, func() { s.output.Note("stopping; press Ctrl-C again to kill the jobs") })
		}
	}
	stopWatching, stopSuspending := signals.Watch(stop, s.kill), signals.HandleSuspend(s.suspend)
	stopChanging := signals.WatchLimit(s.answerLimitSignal)
	return func() {
		stopChanging()
		stopSuspending()
		stopWatching()
		close(over)
		timers.Wait()
	}
}

// kill answers a second Ctrl-C.
func (s *session) kill() {
	s.abort(errors.New("taskq was interrupted twice"))
	s.launcher.Kill()
	s.output.Abandon()
}

// suspend does what Ctrl-Z means, for the jobs too.
func (s *session) suspend(stopUntilContinued func()) {
	pause := func() { s.output.Suspend(stopUntilContinued) }
	if s.view != nil {
		pause = func() { s.view.Suspend(stopUntilContinued) }
	}
	if here, ok := s.launcher.(local); ok {
		here.Suspend(pause)
	} else {
		pause()
	}
}
