package display

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/screen"
)

// names prepares a job's title, or a line of its command or output, to be shown
// among taskq's own text.
type names struct {
	// inCI is set where a word may be a secret that must not be cut.
	inCI bool
	// mask hides the secrets that are known.
	mask func(string) string
	// stream is set when a job must be named without knowing the others.
	stream bool
	// distinct has a title for each job whose own it shares with another command.
	distinct map[*job.Job]string
}

func (n *names) title(j *job.Job) string {
	const widest = 200
	title, found := n.distinct[j]
	if !found {
		title = n.ownTitle(j)
	}
	return n.shorten(strings.ReplaceAll(screen.Escape(n.mask(title)), "\t", " "), widest)
}

func (n *names) ownTitle(j *job.Job) string {
	title := j.Title()
	if n.inCI && j.Name == "" {
		title = hint.WholeTitle(title, j.Cmd)
	}
	if n.stream && j.Line > 0 && j.Name == "" && j.Label == "" && strings.HasSuffix(title, "…") {
		title += fmt.Sprintf(" (line %d)", j.Line)
	}
	return title
}

// list names the first jobs of a total.
func (n *names) list(jobs []*job.Job, total int) string {
	var titles []string
	for _, j := range jobs {
		titles = append(titles, n.title(j))
	}
	return listOf(titles, total)
}

// widest has a limit, so that one long title does not push all lines aside.
func (n *names) widest(jobs []*job.Job) (width int) {
	const limit = 24
	for _, j := range jobs {
		if width = max(width, ansi.StringWidth(n.title(j))); width >= limit {
			return limit
		}
	}
	return width
}

// tellApart finds titles for the unnamed jobs whose commands begin alike.
func (n *names) tellApart(jobs []*job.Job) {
	alike := map[string][]*job.Job{}
	for _, j := range jobs {
		if j.Name != "" {
			continue
		}
		if title := n.ownTitle(j); strings.Contains(title, "…") {
			alike[title] = append(alike[title], j)
		}
	}
	n.distinct = map[*job.Job]string{}
	for title, group := range alike {
		n.showDifferences(title, group)
	}
}

// showDifferences titles each job of a group by the start of its command and
// the place where the commands part. A number settles what that leaves equal.
func (n *names) showDifferences(title string, group []*job.Job) {
	const startWidth, differenceWidth, mostContext = 14, 24, 12
	first := group[0].Cmd
	common, same := len(first), true
	for _, j := range group {
		common, same = commonPrefix(first[:common], j.Cmd), same && j.Cmd == first
	}
	if same {
		return
	}
	from := len(strings.TrimRightFunc(first[:common], func(r rune) bool { return !unicode.IsSpace(r) }))
	if !n.inCI {
		from = max(from, common-mostContext)
	}
	start := strings.TrimSuffix(n.shorten(oneLine(first[:from]), startWidth), "…")
	_, suffix, _ := strings.Cut(title, "…") // the values of a matrix
	counts := map[string]int{}
	for _, j := range group {
		difference := n.shorten(oneLine(strings.ToValidUTF8(j.Cmd[from:], "")), differenceWidth)
		n.distinct[j] = start + "…" + difference + suffix
		counts[n.distinct[j]]++
	}
	for i, j := range group {
		if counts[n.distinct[j]] > 1 {
			n.distinct[j] += fmt.Sprintf(" #%d", i+1)
		}
	}
}

func commonPrefix(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// command returns a job's command, or the start of a long one.
func (n *names) command(j *job.Job) string {
	const most = 8
	lines := strings.SplitN(strings.TrimSpace(n.mask(j.Cmd)), "\n", most+1)
	if len(lines) > most {
		lines[most] = "…"
	}
	for i, line := range lines {
		lines[i] = n.quote(screen.Escape(line))
	}
	return "  $ " + strings.Join(lines, "\n  > ") + "\n"
}

// quote returns a line, or the start of a long one.
func (n *names) quote(line string) string {
	const widest = 400
	return n.shorten(n.mask(line), widest)
}

func (n *names) shorten(text string, columns int) string {
	if len(text) <= columns {
		return text
	}
	short := ansi.Truncate(text, columns, "…")
	if !n.inCI || short == text {
		return short
	}
	start := strings.TrimSuffix(short, "…")
	return hint.WholeWords(start, strings.TrimPrefix(text, start)) + "…"
}
