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
)

// results is what the summaries need of the jobs that have ended.
type results struct {
	failures []failure
	slowest  []Event
	// flaky holds the first jobs that passed only on a retry, and moreFlaky counts the others.
	flaky     []Event
	moreFlaky int
}

type failure struct {
	Event
	left Failure
	// saved names the files that hold all of the output, if there are any.
	saved string
}

// excerpt is the job's command and the lines that say why it failed.
func (f failure) excerpt(names *names) string {
	return names.command(f.Value.Job) + f.left.quote(names, "  | ")
}

func isFlaky(event Event) bool {
	return event.Status == runner.OK && event.Attempt > 1 && !event.Value.Service && !event.UpToDate
}

func (r *results) add(event Event, left Failure, saved string) {
	if isFlaky(event) && len(r.flaky) < mostFailures {
		r.flaky = append(r.flaky, event)
	} else if isFlaky(event) {
		r.moreFlaky++
	}
	if event.Status.IsFailure() && !event.Value.AllowFailure && len(r.failures) < mostFailures {
		r.failures = append(r.failures, failure{event, left, saved})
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
	r.flaky = slices.DeleteFunc(r.flaky, func(event Event) bool { return event.ID == id })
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
	ok := "ok"
	if flaky := len(o.results.flaky) + o.results.moreFlaky; flaky > 0 {
		ok += fmt.Sprintf(" (%d flaky)", flaky)
	}
	add(counts.OK-counts.UpToDate, ok, color.FgGreen)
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
	notable := counts.Failed + counts.Cancelled + counts.UpToDate + len(o.results.flaky)
	if !o.options.Quiet && (full || o.options.Verbose || notable > 0) {
		text.WriteString(o.tally(counts, palette) + "\n")
		if flaky := o.flakyJobs(&o.names, mostExcerpts); flaky != "" {
			text.WriteString(palette.Paint("flaky:", color.FgYellow) + " " + flaky + "\n")
		}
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

// flakyJobs is such as "test (attempt 2), lint (attempt 3)".
func (o *Output) flakyJobs(names *names, most int) string {
	var parts []string
	flaky := o.results.flaky
	for _, event := range flaky[:min(len(flaky), most)] {
		parts = append(parts, fmt.Sprintf("%s (attempt %d)", names.title(event.Value.Job), event.Attempt))
	}
	return listOf(parts, len(flaky)+o.results.moreFlaky)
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

// reportNames is o.names for text that is kept apart from the log.
func (o *Output) reportNames() names {
	names := o.names
	names.mask = o.Redact
	return names
}

// annotate has GitHub mark a failure or a flaky job at the job's line in its own jobfile.
func (o *Output) annotate(event Event, left Failure) {
	names := o.reportNames()
	title := names.title(event.Value.Job)
	path := o.options.Path
	if from := cmp.Or(event.Value.CleanupOf, event.Value.Node).From; from != nil {
		path = from.Path
	}
	annotation := ci.Annotation{
		Warning: event.Value.AllowFailure, Path: path, Line: event.Value.Line,
		Title: title + " failed", Message: title + ": " + screen.Escape(o.Redact(event.Reason)),
	}
	annotation.Message = strings.TrimSuffix(annotation.Message+"\n"+left.quote(&names, ""), "\n")
	if isFlaky(event) {
		annotation.Warning, annotation.Title = true, title+" is flaky"
		annotation.Message = fmt.Sprintf("%s passed only on attempt %d", title, event.Attempt)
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
	summary := ci.StepSummary{Heading: o.tally(counts, false), Flaky: o.flakyJobs(&names, mostFailures)}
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
