package timeline

import (
	"bufio"
	"cmp"
	_ "embed" // for the template and its style
	"errors"
	"fmt"
	"html/template"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/phrase"
	"github.com/taskq/taskq/internal/text/screen"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle template.CSS
)

// page is what page.html shows.
type page struct {
	Title    string
	Style    template.CSS
	Overview *overview // nil for a single run
	Runs     []pageRun
}

type overview struct {
	Headline, Findings string
	Runs               []string
}

type pageRun struct {
	Headline, Name string
	Start          time.Time
	Bound          string
	Remedies       []string
	Axis           []axisMark
	Failures       []pageFailure
	MoreFailures   int // that are only in the chart
	Flaky          string
	// The graphs come after Groups, and before All, the long list of a large run.
	Groups, All []group
	Graphs      []graph
}

type pageFailure struct{ Name, Outcome, Cmd, Excerpt string }

type graph struct {
	Title, Remark string
	// Tops go from 0 at the peak to 100 at none.
	Tops []float64
}

type axisMark struct {
	Left string // in percent
	Time time.Duration
}

// group is jobs under a heading. Those that are folded show on request.
type group struct {
	Title, Remark string
	Shown, Folded rows
}

type rows []row

// Blocks returns the rows in parts, each of which a browser lays out only once it scrolls into view.
func (r rows) Blocks() []rows { return slices.Collect(slices.Chunk(r, 200)) }

type row struct {
	Name, Tip, Ran, Waited, CPU, Memory, Outcome string
	Critical, Failed                             bool
	Bars                                         []bar
}

type bar struct {
	Class       string
	Left, Width string // in percent
}

// SaveHTML is WriteHTML to a file.
func (r Runs) SaveHTML(path string) error {
	file, err := os.Create(path)
	if err == nil {
		err = errors.Join(r.WriteHTML(file), file.Close())
	}
	return hint.CannotWrite("page", err)
}

// WriteHTML writes the runs as one page that needs no other file, and whose policy forbids scripts and requests.
func (r Runs) WriteHTML(w io.Writer) error {
	p := page{Title: screen.Plain(filepath.Base(r[0].path)), Style: pageStyle}
	if len(r) > 1 {
		p.Title = phrase.Count(len(r), "run")
		p.Overview = &overview{Headline: r.headline(), Findings: strings.Join(r.findings(), " "), Runs: r.headlines()}
	}
	for _, t := range r {
		name := p.Title // A page is passed around, and its reader has no use for the directory.
		if len(r) > 1 || t.setup.Shard != nil {
			name = t.label()
		}
		p.Runs = append(p.Runs, newPageRun(t, name))
	}
	out := bufio.NewWriter(w)
	err := template.Must(template.New("page").Parse(pageTemplate)).Execute(out, p)
	return cmp.Or(err, out.Flush())
}

func newPageRun(t *Timeline, name string) pageRun {
	const mostFailures = 10
	advice, failures := t.advise(), t.failures()
	run := pageRun{
		Headline: t.headline(), Name: name, Start: t.start, Flaky: describeFlaky(t.flaky),
		Bound: advice.bound, Remedies: advice.remedies, Groups: groupsOf(t), Graphs: graphsOf(t),
	}
	if last := len(run.Groups) - 1; len(t.jobs) > screenful {
		run.Groups, run.All = run.Groups[:last], run.Groups[last:]
	}
	for _, job := range failures[:min(len(failures), mostFailures)] {
		failure := pageFailure{oneLine(job.name), job.outcome(), screen.Plain(job.cmd), t.excerptOf(job)}
		run.Failures = append(run.Failures, failure)
	}
	run.MoreFailures = len(failures) - len(run.Failures)
	step := axisStep(t.length)
	for n := range t.length/step + 1 {
		if share := t.share(n * step); share < 0.93 { // A label further right would not fit.
			run.Axis = append(run.Axis, axisMark{percent(share), n * step})
		}
	}
	return run
}

const graphColumns = 600

// graphsOf leaves out what was not measured. A log has one figure for each attempt, not its course.
func graphsOf(t *Timeline) (graphs []graph) {
	add := func(title, remark string, peak float64, averages []float64) {
		if peak <= 0 {
			return
		}
		g := graph{Title: title, Remark: remark}
		for _, average := range averages {
			g.Tops = append(g.Tops, math.Round(100-100*average/peak))
		}
		graphs = append(graphs, g)
	}
	use := t.slotUse(graphColumns)
	add("Slots in use", use.String(), float64(use.peak), use.columns)
	most, cores := t.cpuUse(graphColumns)
	add("CPU", fmt.Sprintf("%.1f cores at most, with each job's time spread evenly", most), most, cores)
	peak, memory := t.memoryUse(graphColumns)
	add("Memory", phrase.Size(int64(peak))+" at most, with each job at its peak", peak, memory)
	return graphs
}

// axisStep is the shortest round step that needs at most eight marks.
func axisStep(length time.Duration) time.Duration {
	for _, unit := range []time.Duration{time.Millisecond, time.Second, time.Minute, time.Hour} {
		for _, n := range []time.Duration{1, 2, 5, 10, 20, 50, 100, 200, 500} {
			if length/8 < n*unit && (n <= 20 || unit == time.Millisecond) {
				return n * unit
			}
		}
	}
	return (length / 8).Truncate(time.Hour)
}

// groupsOf puts short lists of the jobs that matter most before a long list of all.
func groupsOf(t *Timeline) (groups []group) {
	const short = 10
	add := func(title, remark string, jobs []*track, shown int) {
		var all rows
		for _, job := range jobs {
			all = append(all, newRow(t, job))
		}
		if shown = min(shown, len(all)); shown > 0 {
			groups = append(groups, group{title, remark, all[:shown], all[shown:]})
		}
	}
	if len(t.jobs) <= screenful {
		add("Jobs", "critical path: "+t.criticalSummary(), t.jobs, screenful)
		return groups
	}
	add("Failed", "", t.failures(), short)
	add("Critical path", t.criticalSummary(), t.critical, short)
	add("Longest", "", longest(t.jobs, short), short)
	add("All jobs", "in the order they started", t.jobs, len(t.jobs))
	return groups
}

func newRow(t *Timeline, job *track) row {
	r := row{Name: screen.Plain(job.name), Outcome: job.outcome(), Critical: job.critical, Failed: job.failed()}
	r.Tip = r.Name + "\n$ " + screen.Plain(job.cmd) + "\n" + r.Outcome
	if ran, waited := job.spent(); len(job.attempts) > 0 {
		r.Ran, r.Waited = brief(ran), brief(waited)
	}
	cpu, memory := job.usage()
	if cpu > 0 {
		r.CPU = brief(cpu)
	}
	if memory > 0 {
		r.Memory = phrase.Size(memory)
	}
	for _, p := range job.phases() {
		const thinnest = 0.0005
		if width := t.share(p.to - p.from); width >= thinnest || p.kind.running() {
			r.Bars = append(r.Bars, bar{phaseStyles[p.kind].class, percent(t.share(p.from)), percent(width)})
		}
	}
	return r
}

func percent(share float64) string { return strconv.FormatFloat(100*share, 'f', 2, 64) }
