package display

import (
	"fmt"
	"time"

	"github.com/fatih/color"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/screen"
	"github.com/taskq/taskq/runner"
)

// eventLine returns an event's line, or "" if it is not worth telling.
func (o *Output) eventLine(event Event, always bool) string {
	trouble := event.Kind == runner.TickSkipped || event.Status.IsFailure() ||
		event.Status == runner.Skipped && event.Attempt == 0
	if o.options.Covered || event.Carried || !o.tellsAll && !always && !trouble {
		return ""
	}
	if text := o.describe(event, o.palettes[stderr]); text != "" {
		return text + "\n"
	}
	return ""
}

// describe is such as "[  1.20s] FAIL   test: exit 1 (1.1s)".
func (o *Output) describe(event Event, palette screen.Palette) string {
	at, word, paint, detail := event.End, "", color.Faint, ""
	switch event.Kind {
	case runner.Started, runner.Began:
		if event.Queued || event.Kind == runner.Started && event.Value.CanBeUpToDate() {
			return "" // Began or Starting tells of it, if it does start.
		}
		at, word, detail = event.Start, "start", whichAttempt(event.Value.Job, event.Attempt)
	case runner.Ready:
		word, paint = "ready", color.FgGreen
	case runner.TickSkipped:
		word, paint, detail = "skip", color.FgYellow, ": a tick was skipped, as the one before has not ended"
	case runner.Ended:
		word, paint = endWord(event)
		detail = outcome(event)
	default:
		return ""
	}
	return o.stamp(at, palette) + o.headline(word, paint, event.Value.Job, palette) + detail
}

// Starting says why a job that could have been up to date runs. It stands in for
// the line of the Started event, at which that was not known yet.
func (o *Output) Starting(id, attempt int, reason string) {
	if !o.tellsAll {
		return
	}
	a, word, palette := o.activity.find(id), "start", o.palettes[stderr]
	if a.queued.Load() { // Its start is told when a worker takes it.
		word = "send"
	}
	detail := ": " + screen.Escape(reason) + whichAttempt(a.job, attempt)
	o.say(o.stamp(time.Now(), palette) + o.headline(word, color.Faint, a.job, palette) + detail + "\n")
}

func (o *Output) stamp(at time.Time, palette screen.Palette) string {
	return palette.Paint(fmt.Sprintf("[%6.2fs]", max(0, at.Sub(o.began)).Seconds()), color.Faint) + " "
}

func (o *Output) headline(word string, paint color.Attribute, j *job.Job, palette screen.Palette) string {
	return palette.Paint(screen.Pad(word, len("cancel")), paint) + " " + o.names.title(j)
}

func whichAttempt(j *job.Job, attempt int) string {
	switch {
	case attempt == 1:
		return ""
	case j.Retries == job.Forever:
		return fmt.Sprintf(" (attempt %d)", attempt)
	}
	return fmt.Sprintf(" (attempt %d of %d)", attempt, j.Retries+1)
}

func endWord(event Event) (word string, paint color.Attribute) {
	switch {
	case event.Status == runner.OK:
		return "ok", color.FgGreen
	case event.Status == runner.Skipped:
		return "skip", color.FgYellow
	case event.Status == runner.Cancelled:
		return "cancel", color.FgYellow
	case event.Retrying:
		return "retry", color.FgYellow
	case event.Value.AllowFailure:
		return "warn", color.FgYellow
	}
	return "FAIL", color.FgRed
}

// outcome is what follows a job's title: why it ended, and how long it took.
func outcome(event Event) (text string) {
	if event.Cached {
		return ": cached"
	}
	if event.UpToDate {
		return ": up to date"
	}
	if event.Reason != "" {
		text = ": " + screen.Escape(event.Reason)
	}
	if event.Status.IsFailure() && event.Value.AllowFailure && !event.Retrying {
		text += ", allowed"
	}
	return text + attemptDetail(event)
}

// attemptDetail is how long an attempt took, which it was and, if it failed on a worker, where.
func attemptDetail(event Event) string {
	if event.Attempt == 0 {
		return ""
	}
	text := " (" + took(event)
	if event.Attempt > 1 || event.Retrying {
		text += fmt.Sprintf(", attempt %d", event.Attempt)
	}
	if event.Worker != "" && event.Status.IsFailure() {
		text += ", on " + screen.Escape(event.Worker)
	}
	return text + ")"
}

func took(event Event) string { return rounded(event.End.Sub(event.Start)) }

// rounded writes a duration with the precision that a reader has use for.
func rounded(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", max(0, d.Milliseconds()))
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return seconds(d)
}

func seconds(d time.Duration) string { return max(0, d).Round(time.Second).String() }
