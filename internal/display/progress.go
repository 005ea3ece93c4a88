package display

import (
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

const (
	// frameRest merges a burst of changes into one frame, and spares a run that
	// is over sooner any frame at all.
	frameRest = 100 * time.Millisecond
)

// progress is the goroutine that shows a run to be alive. A nil one does nothing.
type progress struct {
	changes chan struct{} // nil off a terminal
	done    chan struct{}
	wait    sync.WaitGroup
}

func (o *Output) startProgress(breakSilence bool) *progress {
	p := &progress{done: make(chan struct{})}
	switch {
	case o.options.Covered:
		return nil
	case o.console.terminal[stderr] && !o.options.Quiet && o.options.Mode != Raw && os.Getenv("TERM") != "dumb":
		o.board.upcoming, p.changes = map[int]appointment{}, make(chan struct{}, 1)
		o.echo.terminal = int(o.options.Stderr.Fd())
		p.wait.Go(func() { o.keepFrameCurrent(p) })
	case breakSilence:
		p.wait.Go(func() { o.breakSilences(p) })
	default:
		return nil
	}
	if o.options.Jobfile {
		p.wait.Go(func() { o.explainLongWait(p) })
	}
	return p
}

func (p *progress) changed() {
	if p != nil {
		select {
		case p.changes <- struct{}{}:
		default:
		}
	}
}

func (p *progress) stop() {
	if p != nil {
		close(p.done)
		p.wait.Wait()
	}
}

func (p *progress) sleep(d time.Duration) (awake bool) {
	select {
	case <-p.done:
		return false
	case <-time.After(d):
		return true
	}
}

func (o *Output) keepFrameCurrent(p *progress) {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	defer o.echo.mute(false)
	defer o.console.setFrame(nil)
	for p.sleep(frameRest) {
		frame := o.frame(time.Now())
		o.echo.mute(frame != nil)
		o.console.setFrame(frame)
		select {
		case <-p.done:
		case <-p.changes:
		case <-resized:
			o.console.setFrame(nil)
		case <-time.After(time.Second - frameRest): // the times shown move on
		}
	}
}
