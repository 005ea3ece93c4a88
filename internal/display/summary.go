package display

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fatih/color"

	"github.com/taskq/taskq/internal/display/outdir"
	"github.com/taskq/taskq/internal/text/ci"
	"github.com/taskq/taskq/internal/text/phrase"
	"github.com/taskq/taskq/runner"
)

// How much the end of a run tells. The ledger keeps no more, however long it is.
const (
	mostFailures = 200
	mostTails    = 10
	mostSlowest  = 200
	tailLines    = 10
)

// ledger is what the summaries need of the jobs that have ended.
type ledger struct {
	failures []failed
	slowest  []Event
}

type failed struct {
	Event
	tail string
	// saved names the files that hold all of the output, if there are any.
	saved string
}

func (l *ledger) record(event Event, tail, saved string) {
	if failure(event.Status) && !event.Value.AllowFailure && len(l.failures) < mostFailures {
		l.failures = append(l.failures, failed{event, tail, saved})
	}
	if event.Attempt > 0 && !event.Value.Service && !event.UpToDate {
		l.slowest = append(l.slowest, event)
		if len(l.slowest) == 2*mostSlowest {
			l.rank()
		}
	}
}

// forget drops what a job did before it was restarted.
func (l *ledger) forget(id int) {
	l.failures = slices.DeleteFunc(l.failures, func(f failed) bool { return f.ID == id })
	l.slowest = slices.DeleteFunc(l.slowest, func(event Event) bool { return event.ID == id })
}

func (l *ledger) rank() []Event {
	slices.SortFunc(l.slowest, func(x, y Event) int {
		return cmp.Or(cmp.Compare(y.End.Sub(y.Start), x.End.Sub(x.Start)), x.ID-y.ID)
	})
	l.slowest = l.slowest[:min(len(l.slowest), mostSlowest)]
	return l.slowest
}

func ended(c runner.Counts) int { return c.OK + c.Failed + c.Allowed + c.Cancelled + c.Skipped }

// tally is such as "5 jobs in 1.2s: 4 ok, 1 failed".
func (o *Output) tally(counts runner.Counts, palette palette) string {
	var parts []string
	add := func(n int, what string, paint color.Attribute) {
		if n > 0 {
			parts = append(parts, palette.paint(paint, fmt.Sprint(n, " ", what)))
		}
	}
	add(counts.OK-counts.UpToDate, "ok", color.FgGreen)
	add(counts.UpToDate, "up to date", color.FgGreen)
	add(counts.Allowed, "allowed to fail", color.FgYellow)
	add(counts.Skipped, "skipped", color.FgYellow)
	add(counts.Cancelled, "cancelled", color.FgYellow)
	add(counts.Failed, "failed", color.FgRed)
	return fmt.Sprintf("%s in %s: %s", phrase.Count(ended(counts), "job"), span(time.Since(o.narrator.began)), strings.Join(parts, ", "))
}

func (o *Output) summary(counts runner.Counts) string {
	palette, full := o.palettes[stderr], o.options.Jobfile || o.options.Covered || o.options.CI != ci.None
	if ended(counts) == 0 {
		return ""
	}
	var text strings.Builder
	if !o.options.Quiet && (full || o.options.Verbose || counts.Failed+counts.Cancelled+counts.UpToDate > 0) {
		text.WriteString("taskq: " + o.tally(counts, palette) + "\n")
	}
	if slowest := o.ledger.rank(); full && !o.options.Quiet && len(slowest) > 1 && slowest[0].End.Sub(slowest[0].Start) >= time.Second {
		var names []string
		for _, event := range slowest[:min(len(slowest), 3)] {
			names = append(names, o.names.shorten(o.names.title(event.Value.Job), 48)+" "+span(event.End.Sub(event.Start)))
		}
		text.WriteString("slowest: " + strings.Join(names, ", ") + "\n")
	}
	for i, f := range o.ledger.failures {
		if i <= mostTails {
			text.WriteString("\n")
		}
		text.WriteString(palette.paint(color.FgRed, "FAILED") + " " + o.names.title(f.Value.Job) + outcome(f.Event) + "\n")
		if i < mostTails {
			text.WriteString(o.evidence(f))
		}
		if f.saved != "" {
			text.WriteString("  output: " + f.saved + "\n")
		}
	}
	if more := counts.Failed - len(o.ledger.failures); len(o.ledger.failures) > 0 && more > 0 {
		fmt.Fprintf(&text, "and %d more failed\n", more)
	}
	return text.String()
}

// savedAt names the files that hold the output of an attempt that has failed.
func (o *Output) savedAt(event Event) string {
	if o.options.Saved == nil || !failure(event.Status) {
		return ""
	}
	out, errs := o.options.Saved(event)
	if out == "" {
		return ""
	}
	if o.names.inCI {
		out, errs = outdir.Pattern(out), outdir.Pattern(errs)
	}
	return inert(out + ", " + errs)
}

// evidence is a failed job's command and last lines. The marks in front keep a
// workflow command among them from being acted on a second time.
func (o *Output) evidence(f failed) string {
	text := o.names.command(f.Value.Job)
	for _, line := range lastLines(f.tail, tailLines) {
		text += "  | " + o.names.quote(line) + "\n"
	}
	return text
}
