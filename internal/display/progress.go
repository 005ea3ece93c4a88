package display

import (
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/fatih/color"
	"github.com/schollz/progressbar/v3"

	"github.com/taskq/taskq/runner"
)

const (
	// frameRest merges a burst of changes into one frame. A run that is over sooner gets none.
	frameRest = 100 * time.Millisecond
	// longSilence is when a run starts to look hung.
	longSilence = 30 * time.Second
)

// progress is the goroutine that shows a run to be alive: by a frame on a terminal, and elsewhere by notices.
type progress struct {
	output  *Output
	changes chan struct{} // nil unless there is a frame
	done    chan struct{}
	wait    sync.WaitGroup

	inputDone   atomic.Bool
	countUnread atomic.Pointer[func() int]

	// lastSilence is when a silence was last found, and waitExplained whether a notice has named waiting jobs.
	lastSilence   time.Time
	waitExplained bool
	heldExplained bool
}

// ShowsBar reports whether there is a bar, and so any use for ExpectUnread.
func (o *Output) ShowsBar() bool { return o.progress.changes != nil }

// ExpectUnread gives the bar a way to ask how many jobs the input still holds.
// A negative answer means that the input has grown, so there is no telling.
func (o *Output) ExpectUnread(count func() int) {
	o.progress.countUnread.Store(&count)
	o.progress.changed()
}

// InputDone says that no more jobs will come, so that the time left is known.
func (o *Output) InputDone() {
	o.progress.inputDone.Store(true)
	o.progress.changed()
}

func (p *progress) start(o *Output, notices bool) {
	p.output, p.done = o, make(chan struct{})
	switch {
	case o.options.Covered:
	case o.console.Terminal[stderr] && !o.options.Quiet && o.options.Mode != Raw && os.Getenv("TERM") != "dumb":
		o.activity.scheduled, p.changes = map[int]scheduled{}, make(chan struct{}, 1)
		p.wait.Go(p.keepFrameCurrent)
	case notices || o.options.Mode == together && !o.options.Quiet:
		p.wait.Go(func() {
			for p.sleep(time.Second) {
				if notices {
					p.breakSilence()
				}
				p.explainLongWait()
				p.explainHeldOutput()
			}
		})
	}
}

func (p *progress) changed() {
	select {
	case p.changes <- struct{}{}:
	default:
	}
}

func (p *progress) stop() {
	close(p.done)
	p.wait.Wait()
}

func (p *progress) sleep(d time.Duration) (awake bool) {
	select {
	case <-p.done:
		return false
	case <-time.After(d):
		return true
	}
}

func (p *progress) keepFrameCurrent() {
	c, resized := p.output.console, make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	defer c.SetFrame(nil)
	for p.sleep(frameRest) {
		p.explainLongWait()
		p.explainHeldOutput()
		c.SetFrame(p.frame(time.Now()))
		select {
		case <-p.done:
		case <-p.changes:
		case <-resized:
			c.SetFrame(nil)
		case <-time.After(time.Second - frameRest): // The times shown move on.
		}
	}
}

// frame returns the bar, then the jobs that have run longest, then the one that is due next.
func (p *progress) frame(now time.Time) []string {
	const mostJobs = 4
	o, counts := p.output, p.output.options.Counts()
	if ended(counts)+counts.Running+counts.Pending+counts.Waiting == 0 {
		return nil
	}
	width, height := o.console.Size(stderr)
	if width == 0 || height == 0 {
		width, height = 80, 24
	}
	width-- // Some terminals wrap as soon as the last column is written.
	next, lastDue := o.activity.upcoming(now)
	lines := []string{p.bar(counts, p.timeLeft(counts, now, lastDue), width)}
	detail := func(name, when string) {
		line := ansi.Truncate("  "+o.names.shorten(name, max(1, width-len(when)-3))+" "+when, width, "…")
		lines = append(lines, o.palettes[stderr].Paint(line, color.Faint))
	}
	running, _ := o.activity.oldestFirst()
	for _, a := range running[:min(len(running), mostJobs)] {
		detail(o.names.title(a.job), seconds(now.Sub(a.started).Truncate(time.Second)))
	}
	if next.job != nil {
		detail("next: "+o.names.title(next.job), "in "+seconds(next.due.Sub(now)+time.Second/2))
	}
	return lines[:min(len(lines), max(1, height/2))]
}

// unread returns the number of jobs that are still to come from the input, if it is known.
func (p *progress) unread() (count int, known bool) {
	countUnread := p.countUnread.Load()
	if done := p.inputDone.Load(); done || countUnread == nil {
		return 0, done
	}
	count = (*countUnread)()
	return max(count, 0), count >= 0
}

// timeLeft goes by past durations, or else by the pace so far. It is zero while there is no telling.
func (p *progress) timeLeft(counts runner.Counts, now, lastDue time.Time) time.Duration {
	if forecast := p.output.options.TimeLeft; forecast != nil {
		if left, known := forecast(now); known {
			return max(left, lastDue.Sub(now))
		}
	}
	unread, known := p.unread()
	done, left := ended(counts), counts.Running+counts.Pending+counts.Waiting+unread
	if done == 0 || !known {
		return 0
	}
	return max(now.Sub(p.output.began)/time.Duration(done)*time.Duration(left), lastDue.Sub(now))
}

// bar returns the frame's first line, as progressbar draws it. Each frame has a bar of its
// own, since one cannot be resized, or go on once it has been full, as it is between ticks.
func (p *progress) bar(counts runner.Counts, left time.Duration, width int) string {
	const narrowest, decoration = 4, len(" 100% []   ")
	unread, known := p.unread()
	done, waiting := ended(counts), counts.Pending+counts.Waiting+unread
	total, more := done+counts.Running+waiting, ""
	if !known {
		more = "+"
	}
	// The most telling come first, since a narrow terminal loses the last.
	facts, room := fmt.Sprintf("%d/%d%s done", done, total, more), width-decoration
	add := func(show bool, fact string) {
		if show && ansi.StringWidth(facts+", "+fact) <= room-narrowest {
			facts += ", " + fact
		}
	}
	add(counts.Failed > 0, p.output.palettes[stderr].Paint(fmt.Sprintf("%d failed", counts.Failed), color.FgRed))
	add(counts.Running > 0, fmt.Sprintf("%d running", counts.Running))
	add(waiting > 0, fmt.Sprintf("%d waiting", waiting))
	add(left >= time.Second/2, seconds(left)+" left")

	var line strings.Builder
	theme := progressbar.ThemeASCII
	theme.SaucerPadding = " "
	bar := progressbar.NewOptions(total,
		progressbar.OptionSetWriter(&line),
		progressbar.OptionSetTheme(theme),
		progressbar.OptionSetWidth(max(1, min(max(width/5, narrowest), room-ansi.StringWidth(facts)))),
		progressbar.OptionSetDescription(facts),
		progressbar.OptionShowDescriptionAtLineEnd(),
		progressbar.OptionSetPredictTime(false), // timeLeft knows of schedules and of past runs.
	)
	// Neither call can fail, as done is within the total and the writer is memory.
	if _ = bar.Set(done); line.Len() == 0 { // Set draws nothing below 1%.
		_ = bar.RenderBlank()
	}
	return line.String()
}

func (p *progress) breakSilence() {
	if min(time.Since(p.lastSilence), time.Since(p.output.console.LastWrite())) >= longSilence {
		p.lastSilence = time.Now()
		p.sayWhatRuns(p.waitingForSlots())
	}
}

// explainLongWait speaks once, when jobs wait for slots that no running job frees.
// Those may be servers, which print too often for breakSilence to speak.
func (p *progress) explainLongWait() {
	if p.waitExplained || !p.output.options.Jobfile {
		return
	}
	if running, lastStart := p.output.activity.oldestFirst(); len(running) > 0 && time.Since(lastStart) > longSilence {
		if waiting := p.waitingForSlots(); waiting != "" {
			p.sayWhatRuns(waiting)
		}
	}
}

// explainHeldOutput speaks once, when output has waited long for the job that is live.
func (p *progress) explainHeldOutput() {
	if o := p.output; !p.heldExplained {
		if notice := o.queue.longWait(); notice != "" {
			p.heldExplained = true
			o.Note(notice)
		}
	}
}

// mostNamed is how many jobs a notice names in each of its lists.
const mostNamed = 5

func (p *progress) sayWhatRuns(waiting string) {
	o, now := p.output, time.Now()
	running, _ := o.activity.oldestFirst()
	if len(running) == 0 {
		return
	}
	var names []string
	for _, a := range running[:min(len(running), mostNamed)] {
		names = append(names, fmt.Sprintf("%s (%s)", o.names.title(a.job), seconds(now.Sub(a.started))))
	}
	text := o.stamp(now, o.palettes[stderr]) + "still running: " + listOf(names, len(running))
	if waiting != "" {
		p.waitExplained = true
		text += "; waiting for a slot: " + waiting + " (-j sets how many run at once)"
	}
	o.say(text + "\n")
}

func (p *progress) waitingForSlots() string {
	o := p.output
	if o.options.Pending == nil {
		return ""
	}
	return o.names.list(o.options.Pending(mostNamed), o.options.Counts().Pending)
}

// listOf joins the first names of a total.
func listOf(names []string, total int) string {
	if len(names) > 0 && total > len(names) {
		names = append(names, fmt.Sprintf("%d more", total-len(names)))
	}
	return strings.Join(names, ", ")
}
