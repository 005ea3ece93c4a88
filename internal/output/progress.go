package output

import (
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	// frameRest merges a burst of changes into one frame, and spares a run that
	// is over sooner any frame at all.
	frameRest = 100 * time.Millisecond
	// longSilence is when a log starts to look hung.
	longSilence = 30 * time.Second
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
	case o.console.terminal[stderr] && !o.options.Quiet && o.options.Mode != Raw && os.Getenv("TERM") != "dumb":
		o.board.upcoming, p.changes = map[int]appointment{}, make(chan struct{}, 1)
		p.wait.Go(func() { o.keepFrameCurrent(p) })
	case breakSilence:
		p.wait.Go(func() { o.breakSilences(p) })
	default:
		return nil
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
	defer o.console.setFrame(nil)
	for p.sleep(frameRest) {
		o.console.setFrame(o.frame(time.Now()))
		select {
		case <-p.done:
		case <-p.changes:
		case <-resized:
			o.console.setFrame(nil)
		case <-time.After(time.Second - frameRest): // the times shown move on
		}
	}
}

func (o *Output) breakSilences(p *progress) {
	for pause := longSilence; p.sleep(pause); {
		o.console.Lock()
		pause = longSilence - time.Since(o.console.lastWrite)
		o.console.Unlock()
		if pause <= 0 {
			o.say(o.stillRunning(time.Now()))
			pause = longSilence
		}
	}
}

func (o *Output) stillRunning(now time.Time) string {
	const most = 5
	var names []string
	running := o.board.longestRunning()
	for _, c := range running[:min(len(running), most)] {
		names = append(names, fmt.Sprintf("%s (%s)", title(c.job), seconds(now.Sub(c.started))))
	}
	if len(running) > most {
		names = append(names, fmt.Sprintf("%d more", len(running)-most))
	}
	if len(names) == 0 {
		return ""
	}
	return o.narrator.stamp(now) + "still running: " + strings.Join(names, ", ") + "\n"
}
