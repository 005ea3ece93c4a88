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
	"github.com/taskq/taskq/internal/text/screen"
	"github.com/taskq/taskq/runner"
)

// How much the end of a run tells. No more is kept, however long the run is.
const (
	mostFailures = 200
	mostExcerpts = 10
	mostSlowest  = 200
	excerptLines = 10
)

// results is what the summaries need of the jobs that have ended.
type results struct {
	failures []failure
	slowest  []Event
}

type failure struct {
	Event
	tail string
	// saved names the files that hold all of the output, if there are any.
	saved string
}

func (r *results) add(event Event, tail, saved string) {
	if event.Status.IsFailure() && !event.Value.AllowFailure && len(r.failures) < mostFailures {
		r.failures = append(r.failures, failure{event, tail, saved})
	}
	if event.Attempt > 0 && !event.Value.Service && !event.UpToDate {
		r.slowest = append(r.slowest, event)
		if len(r.slowest) == 2*mostSlowest {
			r.rank()
		}
	}
}

// forget drops what a job did before it was restarted.
func (r *results) forget(id int) {
	r.failures = slices.DeleteFunc(r.failures, func(f failure) bool { return f.ID == id })
	r.slowest = slices.DeleteFunc(r.slowest, func(event Event) bool { return event.ID == id })
}

// rank keeps only the slowest jobs, and returns them with the slowest first.
func (r *results) rank() []Event {
	slices.SortFunc(r.slowest, func(x, y Event) int {
		return cmp.Or(cmp.Compare(y.End.Sub(y.Start), x.End.Sub(x.Start)), x.ID-y.ID)
	})
	r.slowest = r.slowest[:min(len(r.slowest), mostSlowest)]
	return r.slowest
}

func ended(c runner.Counts) int { return c.OK + c.Failed + c.Allowed + c.Cancelled + c.Skipped }

// tally is such as "taskq: 5 jobs in 1.2s: 4 ok, 1 failed".
func (o *Output) tally(counts runner.Counts, palette screen.Palette) string {
	var parts []string
	add := func(n int, what string, paint color.Attribute) {
		if n > 0 {
			parts = append(parts, palette.Paint(fmt.Sprint(n, " ", what), paint))
		}
	}
	add(counts.OK-counts.UpToDate, "ok", color.FgGreen)
	add(counts.Cached, "cached", color.FgGreen)
	add(counts.UpToDate-counts.Cached, "up to date", color.FgGreen)
	add(counts.Allowed, "allowed to fail", color.FgYellow)
	add(counts.Skipped, "skipped", color.FgYellow)
	add(counts.Cancelled, "cancelled", color.FgYellow)
	add(counts.Failed, "failed", color.FgRed)
	jobs := phrase.Count(ended(counts), "job")
	return fmt.Sprintf("taskq: %s in %s: %s", jobs, rounded(time.Since(o.began)), strings.Join(parts, ", "))
}

func (o *Output) summary(counts runner.Counts) string {
	palette, full := o.palettes[stderr], o.options.fullSummary()
	var text strings.Builder
	if !o.options.Quiet && (full || o.options.Verbose || counts.Failed+counts.Cancelled+counts.UpToDate > 0) {
		text.WriteString(o.tally(counts, palette) + "\n")
	}
	slowest := o.results.rank()
	if full && !o.options.Quiet && len(slowest) > 1 && slowest[0].End.Sub(slowest[0].Start) >= time.Second {
		var names []string
		for _, event := range slowest[:min(len(slowest), 3)] {
			names = append(names, o.names.shorten(o.names.title(event.Value.Job), 48)+" "+took(event))
		}
		text.WriteString("slowest: " + strings.Join(names, ", ") + "\n")
	}
	for i, f := range o.results.failures {
		if i <= mostExcerpts {
			text.WriteString("\n")
		}
		fmt.Fprintln(&text, palette.Paint("FAILED", color.FgRed), o.names.title(f.Value.Job)+outcome(f.Event))
		if i < mostExcerpts {
			text.WriteString(f.excerpt(&o.names))
		}
		if f.saved != "" {
			text.WriteString("  output: " + f.saved + "\n")
		}
	}
	if more := counts.Failed - len(o.results.failures); len(o.results.failures) > 0 && more > 0 {
		fmt.Fprintf(&text, "and %d more failed\n", more)
	}
	return text.String()
}

// savedAt names the files that hold the output of an attempt that has failed.
func (o *Output) savedAt(event Event) string {
	if o.options.Saved == nil || !event.Status.IsFailure() {
		return ""
	}
	out, errs := o.options.Saved(event)
	if out == "" {
		return ""
	}
	if o.names.inCI {
		out, errs = outdir.Pattern(out), outdir.Pattern(errs)
	}
	return screen.Escape(out + ", " + errs)
}

// excerpt is a failed job's command and last lines. The marks in front keep a
// workflow command among them from being acted on a second time.
func (f failure) excerpt(names *names) string {
	text := names.command(f.Value.Job)
	for _, line := range lastLines(f.tail, excerptLines) {
		text += "  | " + names.quote(line) + "\n"
	}
	return text
}

// reportNames is o.names for text that is kept apart from the log.
func (o *Output) reportNames() names {
	names := o.names
	names.mask = o.Redact
	return names
}

// annotate has GitHub mark a failure at the job's line in the jobfile.
func (o *Output) annotate(event Event, tail string) {
	names := o.reportNames()
	title := names.title(event.Value.Job)
	annotation := ci.Annotation{
		Warning: event.Value.AllowFailure, Path: o.options.Path, Line: event.Value.Line,
		Title: title + " failed", Message: title + ": " + screen.Escape(o.Redact(event.Reason)),
	}
	for _, line := range lastLines(tail, excerptLines/2) {
		annotation.Message += "\n" + names.quote(line)
	}
	o.console.Lock()
	defer o.console.Unlock()
	o.console.PutCommand(stdout, taskq, annotation.Command())
}

func (o *Output) writeStepSummary(counts runner.Counts) {
	names := o.reportNames()
	result := func(e Event) ci.Result {
		title := names.title(e.Value.Job)
		return ci.Result{Title: title, Named: e.Value.Name != "", Status: string(e.Status), Time: took(e)}
	}
	summary := ci.StepSummary{Heading: o.tally(counts, false)}
	for _, f := range o.results.failures {
		r := result(f.Event)
		r.Reason, r.Excerpt = screen.Escape(o.Redact(f.Reason))+attemptDetail(f.Event), f.excerpt(&names)
		summary.Failures = append(summary.Failures, r)
	}
	for _, event := range o.results.rank() {
		summary.Slowest = append(summary.Slowest, result(event))
	}
	if err := summary.Append(); err != nil {
		o.Warn("cannot write the step summary: " + err.Error())
	}
}
