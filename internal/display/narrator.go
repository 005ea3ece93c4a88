package display

import (
	"fmt"
	"time"

	"github.com/fatih/color"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/runner"
)

// narrator puts events into words.
type narrator struct {
	began   time.Time
	palette palette
	names   *names
	// everything is set when all starts and ends are told, not only trouble.
	everything bool
	// silent is set when something else tells of the jobs.
	silent bool
}

// line returns an event's line, or "" if it is not worth telling.
func (n narrator) line(event Event, always bool) string {
	trouble := event.Kind == runner.TickSkipped || failure(event.Status) || event.Status == runner.Skipped && event.Attempt == 0
	if n.silent || !n.everything && !always && !trouble {
		return ""
	}
	text := n.describe(event)
	if text == "" {
		return ""
	}
	at := event.End
	if event.Kind == runner.Started || event.Kind == runner.Began {
		at = event.Start
	}
	return n.stamp(at) + text + "\n"
}

func (n narrator) stamp(at time.Time) string {
	return n.palette.paint(color.Faint, fmt.Sprintf("[%6.2fs]", max(0, at.Sub(n.began)).Seconds())) + " "
}

func (n narrator) describe(event Event) string {
	word, paint, detail := "", color.Faint, ""
	switch event.Kind {
	case runner.Started, runner.Began:
		if event.Queued || startIsInDoubt(event) {
			return ""
		}
		word, detail = "start", whichAttempt(event.Value.Job, event.Attempt)
	case runner.Ready:
		word, paint = "ready", color.FgGreen
	case runner.TickSkipped:
		word, paint, detail = "skip", color.FgYellow, ": a tick was skipped, as the one before has not ended"
	case runner.Ended:
		word, paint = verdict(event)
		detail = outcome(event)
	default:
		return ""
	}
	return n.headline(word, paint, event.Value.Job) + detail
}

func (n narrator) headline(word string, paint color.Attribute, j *job.Job) string {
	return n.palette.paint(paint, pad(word, len("cancel"))) + " " + n.names.title(j)
}

func whichAttempt(j *job.Job, attempt int) string {
	if attempt == 1 {
		return ""
	}
	if j.Retries == job.Forever {
		return fmt.Sprintf(" (attempt %d)", attempt)
	}
	return fmt.Sprintf(" (attempt %d of %d)", attempt, j.Retries+1)
}

func verdict(event Event) (word string, paint color.Attribute) {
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
	if event.UpToDate {
		return ": up to date"
	}
	if event.Reason != "" {
		text = ": " + inert(event.Reason)
	}
	if failure(event.Status) && event.Value.AllowFailure && !event.Retrying {
		text += ", allowed"
	}
	return text + effort(event)
}

// effort is how long an attempt took, which it was and, if it failed on a worker, where.
func effort(event Event) string {
	if event.Attempt == 0 {
		return ""
	}
	text := " (" + span(event.End.Sub(event.Start))
	if event.Attempt > 1 || event.Retrying {
		text += fmt.Sprintf(", attempt %d", event.Attempt)
	}
	if event.Worker != "" && failure(event.Status) {
		text += ", on " + inert(event.Worker)
	}
	return text + ")"
}
