package display

import (
	"fmt"
	"strings"
	"time"
)

const (
	// longSilence is when a run starts to look hung.
	longSilence = 30 * time.Second
	mostNamed   = 5
)

func (o *Output) breakSilences(p *progress) {
	for pause := longSilence; p.sleep(pause); {
		o.console.Lock()
		pause = longSilence - time.Since(o.console.lastWrite)
		o.console.Unlock()
		if pause <= 0 {
			o.say(o.notice(time.Now()))
			pause = longSilence
		}
	}
}

// explainLongWait speaks once, when jobs wait for slots that none gives up. The
// running jobs may be servers, which print too much for a silence to fall.
func (o *Output) explainLongWait(p *progress) {
	// The extra second lets the notice of a silence, which says the same, go first.
	const longWait = longSilence + time.Second
	for pause := longWait; p.sleep(pause) && !o.waitExplained.Load(); {
		pause = longWait - o.board.sinceLastStart()
		if pause > 0 {
			continue
		}
		if o.waitingForSlots() != "" {
			o.say(o.notice(time.Now()))
		}
		pause = longWait
	}
}

// notice names the jobs that run, and those that wait for their slots.
func (o *Output) notice(now time.Time) string {
	running := o.board.longestRunning()
	if len(running) == 0 {
		return ""
	}
	var names []string
	for _, c := range running[:min(len(running), mostNamed)] {
		names = append(names, fmt.Sprintf("%s (%s)", o.names.title(c.job), seconds(now.Sub(c.started))))
	}
	text := o.narrator.stamp(now) + "still running: " + listOf(names, len(running))
	if waiting := o.waitingForSlots(); waiting != "" {
		o.waitExplained.Store(true)
		text += "; waiting for a slot: " + waiting + " (-j sets how many run at once)"
	}
	return text + "\n"
}

func (o *Output) waitingForSlots() string {
	if o.options.Pending == nil {
		return ""
	}
	var names []string
	for _, job := range o.options.Pending(mostNamed) {
		names = append(names, o.names.title(job))
	}
	return listOf(names, o.options.Counts().Pending)
}

// listOf joins the first names of a total.
func listOf(names []string, total int) string {
	if len(names) > 0 && total > len(names) {
		names = append(names, fmt.Sprintf("%d more", total-len(names)))
	}
	return strings.Join(names, ", ")
}
