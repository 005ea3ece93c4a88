package signals

import (
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// cancelWindow is how near to a TSTP a CONT must come for the two to cancel out.
const cancelWindow = 30 * time.Millisecond

var (
	// postponed is read-locked by all that must end before the process stops.
	postponed sync.RWMutex
	catching  sync.Once

	// handling is held while handler runs or changes.
	handling sync.Mutex
	handler  func(stop func())
)

// PostponeSuspend makes Ctrl-Z wait until allow is called. Calls must not nest.
func PostponeSuspend() (allow func()) {
	catching.Do(catchSuspend)
	postponed.RLock()
	return postponed.RUnlock
}

// HandleSuspend has Ctrl-Z call around, until remove is called. It is to call stop,
// which returns when the process has been continued.
func HandleSuspend(around func(stop func())) (remove func()) {
	setHandler(around)
	catching.Do(catchSuspend)
	return func() { setHandler(nil) }
}

func setHandler(around func(stop func())) {
	handling.Lock()
	defer handling.Unlock()
	handler = around
}

// catchSuspend lasts as long as the process, since a TSTP that was once caught never
// stops a Go program again.
func catchSuspend() {
	if IsIgnored(syscall.SIGTSTP) {
		return
	}
	requests, continued := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	signal.Notify(requests, syscall.SIGTSTP)
	go listen(requests, continued, func() { answerSuspend(func() { stopUntil(continued) }) })
}

// listen calls suspend for each request that no CONT has cancelled. The kernel
// drops a TSTP when a CONT follows, but not once we have caught it, and Go hands
// over two signals that come close together in either order.
func listen(requests, continued <-chan os.Signal, suspend func()) {
	var lastContinued time.Time
	for {
		select {
		case <-continued:
			lastContinued = time.Now()
		case _, open := <-requests:
			if !open {
				return
			}
			if time.Since(lastContinued) < cancelWindow {
				lastContinued = time.Time{}
				continue
			}
			select {
			case <-continued:
			case <-time.After(cancelWindow):
				suspend()
			}
		}
	}
}

func answerSuspend(stop func()) {
	handling.Lock()
	defer handling.Unlock()
	if handler != nil {
		handler(stop)
	} else {
		stop()
	}
}

// stopUntil stops the process, unless a CONT has come while it was getting ready to.
func stopUntil(continued <-chan os.Signal) {
	postponed.Lock()
	defer postponed.Unlock()
	if len(continued) > 0 || syscall.Kill(os.Getpid(), syscall.SIGSTOP) == nil {
		<-continued // This thread may run on for a moment before it is stopped.
	}
}
