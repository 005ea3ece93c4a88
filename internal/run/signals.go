package run

import (
	"errors"
	"fmt"
	"sync"
	"syscall"
	"time"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/exec/signals"
)

// slowStop is how long jobs may take to stop before taskq says what it waits for.
const slowStop = 300 * time.Millisecond

// answerSignals does so until the function that it returns is called.
func (r *run) answerSignals() (stop func()) {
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
	stopWatching := signals.Watch(func(sig syscall.Signal) {
		r.change(func(result *Result) { result.Signal = sig })
		r.stop(proc.SignalError{Signal: sig})
		after(r.Grace, r.output.AbandonStalled)
		if sig == syscall.SIGINT {
			after(slowStop, func() { r.output.Note("stopping; press Ctrl-C again to kill the jobs") })
		}
	}, r.kill)
	stopSuspending := signals.HandleSuspend(func(stopUntilContinued func()) {
		r.backend.Suspend(func() { r.screen.suspend(stopUntilContinued) })
	})
	stopChanging := signals.WatchLimit(func(by int) {
		if limit := r.controls.changeLimit(by); limit > 0 {
			r.output.Note(fmt.Sprintf("-j is now %d", limit))
		}
	})
	return func() {
		stopChanging()
		stopSuspending()
		stopWatching()
		close(over)
		timers.Wait()
	}
}

// kill answers a second Ctrl-C.
func (r *run) kill() {
	r.abort(errors.New("taskq was interrupted twice"))
	r.backend.Kill()
	r.output.Abandon()
}
