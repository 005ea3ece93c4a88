// Package signals holds the rules by which a signal ends or suspends a run or a worker,
// or changes its limit. It knows nothing of jobs, or of how they are stopped.
package signals

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/taskq/taskq/internal/text/shell"
)

// doubleDelivery is how soon a wrapper such as sudo or npm repeats a Ctrl-C
// that the terminal has already sent. A person cannot press it twice so fast.
const doubleDelivery = 30 * time.Millisecond

var (
	// unwatchedQuits gets QUIT until Catch is called, and endings all that it catches.
	unwatchedQuits = make(chan os.Signal, 1)
	endings        = make(chan os.Signal, 8)
)

// DieOnQuit makes QUIT end the process as it ends any other, in place of Go's
// stack dump and status 2. Watch takes over from it.
func DieOnQuit() {
	signal.Notify(unwatchedQuits, syscall.SIGQUIT)
	go func() { // It ends with the process.
		<-unwatchedQuits
		os.Exit(DieBy(syscall.SIGQUIT))
	}()
}

// Catch returns the signals that ask the process to end. One that was ignored
// at the start, as under nohup, stays ignored. Every call returns the same
// channel, so a signal that comes between two runs waits for the second.
func Catch() <-chan os.Signal {
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		if !signal.Ignored(sig) {
			signal.Notify(endings, sig)
		}
	}
	signal.Stop(unwatchedQuits)
	return endings
}

// Watch calls stop for the first signal that asks the process to end, and kill
// for each Ctrl-C after that, until unwatch is called. The signals stay caught:
// the process is about to exit or to watch again, and removing the handlers takes time.
func Watch(stop func(syscall.Signal), kill func()) (unwatch func()) {
	return watch(stopThenKill(stop, kill))
}

// WatchDrain is Watch for a process that waits for its work at the first signal.
// It calls stop for each TERM after that.
func WatchDrain(drain func(syscall.Signal), stop, kill func()) (unwatch func()) {
	var first time.Time
	drainThenKill := stopThenKill(drain, kill)
	return watch(func(sig syscall.Signal) {
		if first.IsZero() {
			first = time.Now()
		} else if sig == syscall.SIGTERM && time.Since(first) > doubleDelivery {
			stop()
		}
		drainThenKill(sig)
	})
}

func watch(handle func(syscall.Signal)) (unwatch func()) {
	// SIGPIPE is caught only so that a write to a closed stdout or stderr returns.
	if !signal.Ignored(syscall.SIGPIPE) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	}
	return forEach(Catch(), handle)
}

func stopThenKill(stop func(syscall.Signal), kill func()) func(syscall.Signal) {
	var first time.Time
	return func(sig syscall.Signal) {
		switch {
		case first.IsZero():
			stop(sig)
			first = time.Now()
		case sig == syscall.SIGINT && time.Since(first) > doubleDelivery:
			kill()
		}
	}
}

// CatchLimit returns the signals that ask for another limit.
func CatchLimit() <-chan os.Signal {
	caught := make(chan os.Signal, 64)
	signal.Notify(caught, syscall.SIGUSR1, syscall.SIGUSR2)
	return caught
}

// WatchLimit calls change with 1 for each USR1 and -1 for each USR2, as xargs
// understands them, until unwatch is called.
func WatchLimit(change func(by int)) (unwatch func()) {
	return forEach(CatchLimit(), func(sig syscall.Signal) {
		if sig == syscall.SIGUSR1 {
			change(+1)
		} else {
			change(-1)
		}
	})
}

// forEach handles signals on a goroutine of its own, until stop is called.
func forEach(caught <-chan os.Signal, handle func(syscall.Signal)) (stop func()) {
	over := make(chan struct{})
	go func() {
		for {
			select {
			case <-over:
				return
			case sig := <-caught:
				handle(sig.(syscall.Signal))
			}
		}
	}()
	return func() { over <- struct{}{} }
}

// DieBy ends the process by the signal itself, because after a mere exit status
// of 130 a calling script would go on. If it returns, exit with its result.
func DieBy(sig syscall.Signal) (status int) {
	switch sig {
	case syscall.SIGPIPE: // Go never dies by one that is sent
	case syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP:
		signal.Reset(sig)
		if syscall.Kill(os.Getpid(), sig) == nil {
			time.Sleep(time.Second) // Another thread may be the one to act on it.
		}
	default:
		// Go keeps its handlers for the others, which only an exec removes on every
		// system. A core of the shell would be of no use to anyone.
		script := fmt.Sprintf("ulimit -c 0; kill -%d $$; exit %d", sig, 128+sig)
		_ = syscall.Exec(shell.System, []string{"sh", "-c", script}, nil)
	}
	return 128 + int(sig)
}
