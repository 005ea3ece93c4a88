package signals

import (
	"os"
	"os/signal"
	"sync"
	"syscall"
)

// CatchLimit returns the signals that ask for another limit.
func CatchLimit() <-chan os.Signal {
	caught := make(chan os.Signal, 64)
	signal.Notify(caught, syscall.SIGUSR1, syscall.SIGUSR2)
	return caught
}

// WatchLimit calls change with 1 for each USR1 and -1 for each USR2, as xargs
// understands them, until unwatch is called.
func WatchLimit(change func(by int)) (unwatch func()) {
	caught, over := CatchLimit(), make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for {
			select {
			case <-over:
				return
			case sig := <-caught:
				if sig == syscall.SIGUSR1 {
					change(+1)
				} else {
					change(-1)
				}
			}
		}
	})
	return func() {
		close(over)
		watcher.Wait()
	}
}
