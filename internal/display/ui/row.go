package ui

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/fatih/color"

	"github.com/charmbracelet/x/ansi"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/runner"
)

// state is the word that the list has for a job.
type state string

const (
	waiting   state = "waiting"
	starting  state = "starting" // A service is not ready yet.
	running   state = "running"
	stopping  state = "stopping"
	retrying  state = "retrying"
	succeeded state = "ok"
	upToDate  state = "up to date"
	cached    state = "cached"
	failed    state = "failed"
	stopped   state = "stopped"
	skipped   state = "skipped"
)

func (s state) isLive() bool { return s == starting || s == running || s == stopping }

func (s state) paint(text string) string {
	switch s {
	case running, succeeded, upToDate, cached:
		return paint(text, color.FgGreen)
	case failed:
		return paint(text, color.FgRed, color.Bold)
	case waiting, stopped:
		return faint(text)
	}
	return paint(text, color.FgYellow)
}

// row is a job in the list. The view's lock guards it, but for the pane.
type row struct {
	index int
	job   job.Entry
	title string
	pane  *pane

	state state
	// detail says more of the state, such as why the job failed.
	detail          string
	start, end, due time.Time
}

// continueFrom takes nil for a job that begins afresh.
func (r *row) continueFrom(earlier *row) {
	if earlier != nil {
		r.pane, r.state, r.detail = earlier.pane, earlier.state, earlier.detail
		r.start, r.end = earlier.start, earlier.end
	}
}

func (r *row) follow(event Event) {
	switch event.Kind {
	case runner.Restarted:
		r.state, r.detail = waiting, ""
		r.start, r.due = time.Time{}, time.Time{}
	case runner.Scheduled:
		r.due = event.Due
	case runner.Started:
		r.state, r.detail, r.start, r.due = running, "", event.Start, time.Time{}
		if r.job.Service {
			r.state = starting
		}
		if event.Attempt > 1 {
			r.detail = fmt.Sprint("attempt ", event.Attempt)
		}
	case runner.Ended:
		r.state, r.detail = endState(event), oneLine(event.Reason)
		r.start, r.end, r.due = event.Start, event.End, time.Time{}
	}
}

func endState(event Event) state {
	switch {
	case event.Retrying:
		return retrying
	case event.Status == runner.Cancelled, event.Status == runner.OK && event.Value.Service:
		return stopped
	case event.Cached:
		return cached
	case event.UpToDate:
		return upToDate
	case event.Status == runner.OK:
		return succeeded
	case event.Status == runner.Skipped:
		return skipped
	}
	return failed
}

// oneLine makes text safe to show, such as a reason that quotes a command's output.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(ansi.Strip(text), unicode.IsControl), " ")
}

// closingLine separates the output of an attempt from that of the next.
func closingLine(event Event) string {
	text := cmp.Or(oneLine(event.Reason), string(endState(event)))
	return endState(event).paint("── " + text + " at " + event.End.Format(time.TimeOnly))
}

// clock is how long the job has run or is yet to wait.
func (r *row) clock(now time.Time) string {
	switch {
	case r.due.After(now):
		return "in " + shortSpan(r.due.Sub(now)+time.Second-1)
	case r.start.IsZero(), r.state == upToDate:
		return ""
	case r.state.isLive():
		return shortSpan(now.Sub(r.start))
	case r.end.Sub(r.start) < 9*time.Second:
		return fmt.Sprintf("%.1fs", r.end.Sub(r.start).Seconds())
	}
	return shortSpan(r.end.Sub(r.start))
}

// shortSpan counts whole minutes after the first, so that a quiet stack needs no new frames.
func shortSpan(d time.Duration) string {
	switch seconds := max(int(d.Seconds()), 0); {
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 100*60:
		return fmt.Sprintf("%dm", seconds/60)
	case seconds < 100*3600:
		return fmt.Sprintf("%dh", seconds/3600)
	default:
		return fmt.Sprintf("%dd", seconds/(24*3600))
	}
}
