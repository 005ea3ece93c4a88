package display

import (
	"github.com/taskq/taskq/internal/text/ci"
	"github.com/taskq/taskq/runner"
)

// showFolded writes a block as a CI system's fold, titled by its end line. The
// systems read the two streams apart, so stderr gets markers of its own.
func (o *Output) showFolded(b *block, event Event) {
	o.console.Lock()
	defer o.console.Unlock()
	for _, s := range [...]stream{stdout, stderr} {
		if s == stderr && b.spools[s].empty() {
			break
		}
		narrator := o.narrator
		narrator.palette = o.palettes[s]
		heading, intro := narrator.stamp(event.End)+narrator.describe(event), o.names.command(event.Value.Job)
		if s == stderr {
			heading, intro = heading+", stderr", ""
		}
		o.folds++
		before, after := o.options.CI.Markers(ci.Fold{
			Title: heading, Start: event.Start, End: event.End, Number: o.folds,
			Collapsed: !failure(event.Status) || event.Retrying,
		})
		o.console.putCommand(s, taskq, before+intro)
		o.putSpool(b, s)
		o.console.putCommand(s, taskq, after)
		o.console.endLine(s)
	}
	o.console.drawFrame()
}

// annotate marks a failure at the job's line in the jobfile.
func (o *Output) annotate(event Event, tail string) {
	title := o.names.title(event.Value.Job)
	annotation := ci.Annotation{
		Warning: event.Value.AllowFailure, Path: o.options.Path, Line: event.Value.Line,
		Title: title + " failed", Message: title + ": " + inert(o.Mask(event.Reason)),
	}
	for _, line := range lastLines(tail, tailLines/2) {
		annotation.Message += "\n" + o.names.quote(line)
	}
	o.console.printCommand(stdout, taskq, annotation.Command())
}

func (o *Output) writeStepSummary(counts runner.Counts) {
	if ended(counts) == 0 {
		return
	}
	result := func(event Event) ci.Result {
		return ci.Result{
			Title: o.names.title(event.Value.Job), Named: event.Value.Name != "",
			Status: string(event.Status), Time: span(event.End.Sub(event.Start)),
		}
	}
	summary := ci.StepSummary{Heading: "taskq: " + o.tally(counts, false)}
	for _, f := range o.ledger.failures {
		r := result(f.Event)
		r.Reason, r.Evidence = inert(o.Mask(f.Reason))+effort(f.Event), o.evidence(f)
		summary.Failures = append(summary.Failures, r)
	}
	for _, event := range o.ledger.rank() {
		summary.Slowest = append(summary.Slowest, result(event))
	}
	if err := summary.Append(); err != nil {
		o.Warn("cannot write the step summary: " + err.Error())
	}
}

// Mask hides the values that jobs have marked as secret.
func (o *Output) Mask(text string) string {
	if o.workflow == nil || o.workflow.LongestSecret() == 0 {
		return text
	}
	return o.workflow.Mask(stripEscapes(text)) // Colour within a secret would hide it from us only.
}

// putCommand is put for lines that GitHub must obey even while a job has
// stopped its commands. That job's own lines stay as it wrote them.
func (c *console) putCommand(s stream, by author, lines string) {
	if c.pause != nil && by.id != c.pausedBy {
		lines = c.pause.Around(lines)
	}
	pausedBy := c.pausedBy
	c.put(s, taskq, []byte(lines))
	c.pausedBy = pausedBy
}

// printCommand is putCommand for a caller that does not hold the lock.
func (c *console) printCommand(s stream, by author, lines string) {
	c.Lock()
	defer c.Unlock()
	c.putCommand(s, by, lines)
	c.drawFrame()
}
