package record

import (
	"bufio"
	_ "embed"
	"fmt"
	"html"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/taskq/taskq/internal/text/phrase"
)

//go:embed page.css
var pageStyle string

const (
	// shortList is the most jobs in a list that comes before that of all jobs.
	shortList = 10
	// rowsPerBlock rows are laid out together, once they scroll into view.
	rowsPerBlock = 200
)

// page writes HTML. Every text from a log goes through escape, and the page's
// policy forbids scripts and requests besides.
type page struct {
	*Timeline
	out *bufio.Writer
}

// WriteHTML writes the runs as one page that needs no other file.
func (r Runs) WriteHTML(w io.Writer) error {
	p := page{out: bufio.NewWriter(w)}
	title := filepath.Base(r[0].path)
	if len(r) > 1 {
		title = phrase.Count(len(r), "run")
	}
	p.printf(`<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>%s: taskq report</title>
<style>%s</style>
`, escape(title), pageStyle)
	if len(r) > 1 {
		p.overview(r)
	}
	for _, t := range r {
		about := filepath.Base(t.path) // A page is passed around, and its reader has no use for the directory.
		if len(r) > 1 || t.setup.Shard != nil {
			about = t.label()
		}
		p.printf("<section>\n<h1>%s</h1>\n<p class=\"aside\">%s, started %s</p>\n",
			t.headline(), escape(about), t.start.UTC().Format("2006-01-02 15:04:05 MST"))
		if len(t.jobs) > 0 {
			page{t, p.out}.body()
		}
		p.printf("</section>\n")
	}
	return p.out.Flush()
}

func (p page) overview(runs Runs) {
	lines := make([]string, len(runs))
	for i, t := range runs {
		lines[i] = t.label() + ": " + t.headline()
	}
	p.printf("<section>\n<h1>%s</h1>\n", runs.headline())
	p.list(lines)
	p.printf("<p>%s</p>\n</section>\n", escape(strings.Join(runs.findings(), " ")))
}

func (p page) list(items []string) {
	p.printf("<ul>\n")
	for _, item := range items {
		p.printf("<li>%s</li>\n", escape(item))
	}
	p.printf("</ul>\n")
}

func (p page) body() {
	if advice, given := p.advise(); given {
		p.printf("<p><b>Lower bound:</b> %s.</p>\n", advice.bound)
		if len(advice.remedies) > 0 {
			p.printf("<p><b>What would help:</b></p>\n")
			p.list(advice.remedies)
		}
	}
	p.printf(`<p class="legend"><i class="ok"></i>ok <i class="failed"></i>failed <i class="cancelled"></i>cancelled ` +
		`<i class="queued"></i>waiting for a slot <i class="delayed"></i>delayed <b>◆ critical path</b></p>` + "\n")
	p.axis()
	p.slots()
	if len(p.jobs) > screenful {
		p.excerpt("Failed", "", p.failures())
		p.excerpt("Critical path", p.criticalSummary(), p.critical)
		p.section("Longest", "", longest(p.jobs, shortList))
		p.section("All jobs", "in the order they started", p.jobs)
	} else {
		p.section("Jobs", "critical path: "+p.criticalSummary(), p.jobs)
	}
}

// axis marks round times, and stays in view as the page scrolls.
func (p page) axis() {
	p.printf(`<div class="row axis"><span>job</span><div>`)
	step := axisStep(p.length)
	for n := range p.length/step + 1 {
		if share := p.share(n * step); share < 0.96 { // A label further right would not fit.
			p.printf(`<span style="left:%.2f%%">%s</span>`, 100*share, n*step)
		}
	}
	p.printf("</div><span>ran</span><span>waited</span><span></span></div>\n")
}

// axisStep is the shortest round step that needs at most eight marks.
func axisStep(length time.Duration) time.Duration {
	for _, unit := range []time.Duration{time.Millisecond, time.Second, time.Minute, time.Hour} {
		for _, n := range []time.Duration{1, 2, 5, 10, 20, 50, 100, 200, 500} {
			if n > 20 && unit != time.Millisecond {
				break
			}
			if length/8 < n*unit {
				return n * unit
			}
		}
	}
	return (length / 8).Truncate(time.Hour)
}

func (p page) slots() {
	const columns = 600
	use := p.slotUse(columns)
	p.heading("Slots in use", use.String())
	p.printf(`<div class="row slots"><span></span><svg role="img" aria-label="slots in use over time" `+
		`viewBox="0 0 %d 100" preserveAspectRatio="none"><path d="M0 100`, columns)
	for _, running := range use.columns {
		p.printf("V%gh1", math.Round(100-100*running/float64(max(use.peak, 1))))
	}
	p.printf(`V100z"/></svg></div>` + "\n")
}

// excerpt is a section that shows its first jobs, and the rest on request.
func (p page) excerpt(title, remark string, jobs []*track) {
	if len(jobs) == 0 {
		return
	}
	p.section(title, remark, jobs[:min(shortList, len(jobs))])
	if len(jobs) > shortList {
		p.printf("<details><summary>%d more</summary>\n", len(jobs)-shortList)
		p.rows(jobs[shortList:])
		p.printf("</details>\n")
	}
}

func (p page) section(title, remark string, jobs []*track) {
	p.heading(title, remark)
	p.rows(jobs)
}

func (p page) heading(title, remark string) {
	p.printf("<h2>%s <span class=\"aside\">%s</span></h2>\n", title, remark)
}

func (p page) rows(jobs []*track) {
	for block := range slices.Chunk(jobs, rowsPerBlock) {
		p.printf("<div class=\"block\" style=\"--rows:%d\">\n", len(block))
		for _, job := range block {
			p.row(job)
		}
		p.printf("</div>\n")
	}
}

func (p page) row(job *track) {
	class := "row"
	if job.critical {
		class += " critical"
	}
	if job.failed() {
		class += " bad"
	}
	tip := job.name + "\n$ " + job.cmd + "\n" + job.outcome()
	p.printf(`<div class="%s" title="%s"><span>%s</span><div>`, class, escape(tip), escape(job.name))
	classes := [...]string{delayed: "delayed", queued: "queued", succeeding: "ok", cancelling: "cancelled", failing: "failed"}
	for _, ph := range job.phases() {
		if width := 100 * p.share(ph.to-ph.from); width >= 0.05 || ph.kind.running() {
			p.printf(`<i class="%s" style="left:%.2f%%;width:%.2f%%"></i>`, classes[ph.kind], 100*p.share(ph.from), width)
		}
	}
	var ranText, waitedText string
	if ran, waited := job.spent(); len(job.attempts) > 0 {
		ranText, waitedText = brief(ran), brief(waited)
	}
	p.printf("</div><span>%s</span><span>%s</span><span>%s</span></div>\n", ranText, waitedText, escape(job.outcome()))
}

// printf leaves errors to the final Flush.
func (p page) printf(format string, args ...any) { fmt.Fprintf(p.out, format, args...) }

func escape(text string) string { return html.EscapeString(plainText(text)) }
