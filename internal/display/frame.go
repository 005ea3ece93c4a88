package display

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/fatih/color"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/taskq/taskq/runner"
)

const (
	// eraseDown erases from the second column, and then the first line. Erasing from
	// the screen's top left corner would make tmux save the frame in its scrollback.
	eraseDown = "\r\x1b[C\x1b[J\r\x1b[K"
	// A line that wrapped would put the cursor's way back up out by one.
	wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"
	mostJobsShown   = 4
)

// frame returns the status area, or nil when taskq is in the background.
func (o *Output) frame(now time.Time) []byte {
	fd := int(o.options.Stderr.Fd())
	if inBackground(fd) {
		return nil
	}
	width, height, err := term.GetSize(fd)
	if err != nil || width == 0 || height == 0 {
		width, height = 80, 24
	}
	counts := o.options.Counts()
	if ended(counts)+counts.Running+counts.Pending+counts.Waiting == 0 {
		return nil
	}
	width-- // some terminals wrap as soon as the last column is written
	next, lastDue := o.board.appointments(now)
	lines := []string{o.barLine(counts, o.timeLeft(counts, now, lastDue), width)}
	detail := func(name, when string) {
		line := shorten("  "+o.names.shorten(name, max(1, width-len(when)-3))+" "+when, width)
		lines = append(lines, o.palettes[stderr].paint(color.Faint, line))
	}
	running := o.board.longestRunning()
	for _, c := range running[:min(len(running), mostJobsShown)] {
		detail(o.names.title(c.job), seconds(now.Sub(c.started).Truncate(time.Second)))
	}
	if next.job != nil {
		detail("next: "+o.names.title(next.job), "in "+seconds(next.due.Sub(now)+time.Second/2))
	}
	lines = lines[:min(len(lines), max(1, height/2))]
	text := eraseDown + wrapOff + strings.Join(lines, "\r\n") + wrapOn + "\r"
	if len(lines) > 1 {
		text += fmt.Sprintf("\x1b[%dA", len(lines)-1)
	}
	return []byte(text)
}

// timeLeft goes by past durations, or else by the pace so far. It is zero while there is no telling.
func (o *Output) timeLeft(counts runner.Counts, now, lastDue time.Time) time.Duration {
	if forecast := o.options.TimeLeft; forecast != nil {
		if left, known := forecast(now); known {
			return max(left, lastDue.Sub(now))
		}
	}
	unread, known := o.board.unread()
	done, left := ended(counts), counts.Running+counts.Pending+counts.Waiting+unread
	if done == 0 || !known {
		return 0
	}
	return max(now.Sub(o.narrator.began)/time.Duration(done)*time.Duration(left), lastDue.Sub(now))
}

func (o *Output) barLine(counts runner.Counts, left time.Duration, width int) string {
	unread, known := o.board.unread()
	done, waiting := ended(counts), counts.Pending+counts.Waiting+unread
	total, more := done+counts.Running+waiting, ""
	if !known {
		more = "+"
	}
	// The most telling come first, since a narrow terminal loses the last.
	facts, failures := fmt.Sprintf("%d/%d%s done", done, total, more), fmt.Sprintf("%d failed", counts.Failed)
	add := func(show bool, fact string) {
		if show && len(facts)+len(", ")+len(fact) <= width-narrowestBar {
			facts += ", " + fact
		}
	}
	add(counts.Failed > 0, failures)
	add(counts.Running > 0, fmt.Sprintf("%d running", counts.Running))
	add(waiting > 0, fmt.Sprintf("%d waiting", waiting))
	add(left >= time.Second/2, seconds(left)+" left")
	line := shorten(bar(done, total, min(max(width/4, narrowestBar), width-len(facts)))+facts, width)
	return strings.Replace(line, failures, o.palettes[stderr].paint(color.FgRed, failures), 1)
}

const narrowestBar = 9

// bar uses the library as a formatter only: its own drawing cannot share a
// terminal with other output, nor follow a total that grows.
func bar(done, total, columns int) string {
	const around = len("[] ")
	if columns < narrowestBar {
		return ""
	}
	formatter := progressbar.NewOptions(total+1, // a full bar would not be drawn
		progressbar.OptionSetWriter(io.Discard),
		progressbar.OptionSetWidth(columns-around),
		progressbar.OptionSetPredictTime(false),
		progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionSetTheme(progressbar.Theme{Saucer: "=", SaucerHead: ">", SaucerPadding: " ", BarStart: "[", BarEnd: "]"}),
	)
	_ = formatter.Set(done) // fails only beyond the total
	_, text, _ := strings.Cut(formatter.String(), "[")
	text, _, _ = strings.Cut(text, "]")
	return "[" + text + "] "
}
