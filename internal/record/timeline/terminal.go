package timeline

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/taskq/taskq/internal/text/screen"
)

// screenful is the most jobs that are drawn unless all are asked for.
const screenful = 40

// TextOptions say how a timeline is drawn in a terminal.
type TextOptions struct {
	Width int
	Color bool
	// All draws every job, rather than a screenful of those that matter most.
	All bool
}

// chart lays a timeline out in columns: a name, a bar and a note.
type chart struct {
	*Timeline
	TextOptions
	nameWidth, barWidth, noteWidth int
}

// WriteText draws the runs for a terminal, after an overview if there are several.
func (r Runs) WriteText(w io.Writer, options TextOptions) error {
	out := bufio.NewWriter(w)
	if len(r) > 1 {
		fmt.Fprintf(out, "%s\n  %s\n", r.headline(), strings.Join(r.headlines(), "\n  "))
		fmt.Fprintln(out, strings.Join(r.findings(), "\n"))
	}
	for _, t := range r {
		if len(r) > 1 {
			fmt.Fprintln(out)
		}
		if len(r) > 1 || t.setup.Shard != nil {
			fmt.Fprintf(out, "── %s\n", t.label())
		}
		fmt.Fprintln(out, t.headline())
		jobs := t.jobs
		if !options.All {
			jobs = notable(t)
		}
		if len(jobs) > 0 {
			newChart(t, jobs, options).draw(out, jobs)
		}
		if len(t.flaky) > 0 {
			fmt.Fprintf(out, "Flaky, over all runs of the log: %s\n", describeFlaky(t.flaky))
		}
	}
	return out.Flush()
}

// notable picks a screenful: failures, the critical path, then the longest jobs.
func notable(t *Timeline) []*track {
	picked := map[*track]bool{}
	failures, critical := longest(t.failures(), screenful/2), longest(t.critical, screenful/2)
	for _, job := range slices.Concat(failures, critical, longest(t.jobs, screenful)) {
		if len(picked) < screenful {
			picked[job] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(t.jobs), func(job *track) bool { return !picked[job] })
}

func newChart(t *Timeline, jobs []*track, options TextOptions) chart {
	const narrowest, gaps = 40, len("* " + " " + " ")
	c := chart{Timeline: t, TextOptions: options, nameWidth: len("slots")}
	for _, job := range jobs {
		c.nameWidth = max(c.nameWidth, ansi.StringWidth(oneLine(job.name)))
		c.noteWidth = max(c.noteWidth, ansi.StringWidth(note(job)))
	}
	width := max(options.Width, narrowest)
	c.nameWidth, c.noteWidth = min(c.nameWidth, width/4), min(c.noteWidth, width/3)
	c.barWidth = width - c.nameWidth - c.noteWidth - gaps
	return c
}

func (c chart) draw(out io.Writer, jobs []*track) {
	end := brief(c.length)
	fmt.Fprintf(out, "\n  %*s 0%*s\n", c.nameWidth, "", c.barWidth-1, end)
	for _, job := range jobs {
		mark := " "
		if job.critical {
			mark = "*"
		}
		name := screen.Pad(cut(oneLine(job.name), c.nameWidth), c.nameWidth)
		fmt.Fprintf(out, "%s %s %s %s\n", mark, name, c.bar(job), cut(note(job), c.noteWidth))
	}
	use := c.slotUse(c.barWidth)
	fmt.Fprintf(out, "\n  %s %s\n\n", screen.Pad("slots", c.nameWidth), strings.TrimRight(sparkline(use), " "))
	fmt.Fprintf(out, "%s ok  %s failed  %s cancelled  %s waiting for a slot  %s delayed  * critical path\n",
		c.paint(succeeding, 1), c.paint(failing, 1), c.paint(cancelling, 1), c.paint(queued, 1), c.paint(delayed, 1))
	if len(jobs) < len(c.jobs) {
		fmt.Fprintf(out, "Showing %d of %d jobs: failures, the critical path and the longest. --all shows every one.\n",
			len(jobs), len(c.jobs))
	}
	fmt.Fprintf(out, "Slots in use: %s\n", use)
	if len(c.critical) > 0 {
		fmt.Fprintf(out, "Critical path: %s\n  %s\n", c.criticalNames(), c.criticalSummary())
	}
	if advice := c.advise(); advice.bound != "" {
		fmt.Fprintf(out, "Lower bound: %s\n", advice.bound)
		if len(advice.remedies) > 0 {
			fmt.Fprintf(out, "What would help:\n  %s\n", strings.Join(advice.remedies, "\n  "))
		}
	}
}

func note(job *track) string {
	if len(job.attempts) == 0 {
		return job.outcome()
	}
	ran, _ := job.spent()
	return strings.TrimRight(fmt.Sprintf("%6s %s", brief(ran), job.outcome()), " ")
}

func (c chart) bar(job *track) string {
	cells := make([]phaseKind, c.barWidth)
	column := func(share float64) int { return int(math.Round(share * float64(c.barWidth))) }
	for _, p := range job.phases() {
		from, to := column(c.share(p.from)), column(c.share(p.to))
		if p.kind.running() { // An attempt is shown however short it was.
			from = min(from, c.barWidth-1)
			to = max(to, from+1)
		}
		for i := from; i < to; i++ {
			cells[i] = max(cells[i], p.kind)
		}
	}
	var bar strings.Builder
	for len(cells) > 0 {
		same := 1
		for same < len(cells) && cells[same] == cells[0] {
			same++
		}
		bar.WriteString(c.paint(cells[0], same))
		cells = cells[same:]
	}
	return bar.String()
}

func (c chart) paint(kind phaseKind, cells int) string {
	style := phaseStyles[kind]
	return screen.Palette(c.Color && kind != idle).Paint(strings.Repeat(style.glyph, cells), style.color)
}

func sparkline(use slotUse) string {
	levels := []rune(" ▁▂▃▄▅▆▇█")
	line := make([]rune, len(use.columns))
	for i, running := range use.columns {
		level := int(math.Round(running / float64(max(use.peak, 1)) * float64(len(levels)-1)))
		if running > 0 {
			level = max(level, 1)
		}
		line[i] = levels[level]
	}
	return string(line)
}

func (c chart) criticalNames() string {
	const atEachEnd = 5
	names := make([]string, len(c.critical))
	for i, job := range c.critical {
		names[i] = cut(oneLine(job.name), c.Width/2)
	}
	if hidden := len(names) - 2*atEachEnd; hidden > 1 && !c.All {
		names = slices.Replace(names, atEachEnd, atEachEnd+hidden, fmt.Sprintf("(%d more)", hidden))
	}
	return strings.Join(names, " → ")
}
