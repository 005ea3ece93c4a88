package display

import (
	"bytes"
	"io"
	"strings"
	"sync"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/excerpt"

	"github.com/taskq/taskq/internal/display/console"

	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/screen"
)

const tailSize = 8 << 10

// tail is the end of an attempt's output, both streams together.
type tail struct {
	mu   sync.Mutex
	text []byte
	last console.Stream
	cut  bool
	// errors is what excerpt has kept of the lines before text, of which it has seen so many bytes.
	errors string
	seen   int
}

func (t *tail) add(s console.Stream, data []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s != t.last && len(t.text) > 0 && t.text[len(t.text)-1] != '\n' {
		t.text = append(t.text, '\n')
	}
	t.last = s
	if len(t.text)+len(data) > 2*tailSize {
		t.keepErrors(data)
		data = data[max(0, len(data)-tailSize):]
		t.text = append(t.text[:0], t.text[max(0, len(t.text)+len(data)-tailSize):]...)
		t.cut = true
	}
	t.text = append(t.text, data...)
}

// keepErrors reads the lines that data is about to push out. It stops after the first
// megabytes of a job, so that heavy output pays nothing for it.
func (t *tail) keepErrors(data []byte) {
	const mostSeen = 2 << 20
	if t.seen > mostSeen || !excerpt.MayNameError(t.text) && !excerpt.MayNameError(data) {
		t.seen += len(data) + len(t.text) - tailSize
		if t.errors != "" && !strings.HasSuffix(t.errors, excerpt.Gap+"\n") {
			t.errors += excerpt.Gap + "\n"
		}
		return
	}
	// Only whole lines are kept, as a part of one could hold a part of a secret.
	all := string(t.text) + string(data)
	end := len(all) - tailSize
	end += strings.IndexByte(all[end:], '\n') + 1
	lines := all[:strings.LastIndexByte(all[:end], '\n')+1]
	if t.cut {
		_, lines, _ = strings.Cut(lines, "\n")
	}
	t.errors, t.seen = strings.Join(excerpt.Errors(t.errors+lines), "\n")+"\n", t.seen+end
}

// masked returns the text with no secret in it, nor the end of one that the
// cut went through.
func (t *tail) masked(o *Output) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, rest, _ := bytes.Cut(t.text, []byte("\n")); t.cut && len(rest) > 0 {
		return o.mask(t.errors + string(rest))
	}
	text := o.mask(string(t.text))
	if !t.cut {
		return text
	}
	longest := 0
	if o.workflow != nil {
		longest = o.workflow.LongestSecret()
	}
	if o.secrets != nil {
		text, longest = o.Redact(text), o.secrets.LongestSecret()
	}
	text = text[min(len(text), longest):]
	if o.names.inCI {
		text = hint.AfterCut(text)
	}
	return o.mask(t.errors) + "…" + text
}

// TailWriter returns where the started attempt of a job puts output that is to be shown only with a failure.
func (o *Output) TailWriter(id int) io.Writer { return &o.activity.find(id).tail }

func (t *tail) Write(data []byte) (int, error) {
	t.add(stdout, data)
	return len(data), nil
}

// Failure is what a failed attempt left to go by.
type Failure struct {
	// Tail is the end of its output, after any earlier lines that name an error.
	Tail     string
	services []serviceLog
}

// serviceLog is the end of the output of a service that a job needs.
type serviceLog struct {
	job   *job.Job
	lines []string
}

// failureOf also takes the logs of the services that the job needs, directly or not, as they stand now.
func (o *Output) failureOf(a *attempt, n *job.Node) Failure {
	const serviceLines = 10
	f := Failure{Tail: a.tail.masked(o)}
	if len(o.services) == 0 {
		return f
	}
	for need := range n.AllNeeds() {
		if t := o.services[need.ID]; t != nil {
			if lines := excerpt.Last(t.masked(o), serviceLines); len(lines) > 0 {
				f.services = append(f.services, serviceLog{need.Job, lines})
			}
		}
	}
	return f
}

// ServiceLogs returns the end of each service's log under a heading, to follow Tail in a report.
func (f Failure) ServiceLogs() string {
	var text strings.Builder
	for _, log := range f.services {
		text.WriteString("\n\nservice " + log.job.Title() + ":\n" + strings.Join(log.lines, "\n"))
	}
	return text.String()
}

// quote returns the excerpt and the services' logs. The mark before each line keeps a
// workflow command among them from being acted on a second time.
func (f Failure) quote(names *names, mark string) string {
	var text strings.Builder
	add := func(lines []string) {
		for _, line := range lines {
			text.WriteString(mark + names.quote(screen.Escape(line)) + "\n")
		}
	}
	add(excerpt.Of(f.Tail))
	for _, log := range f.services {
		text.WriteString("  service " + names.title(log.job) + ":\n")
		add(log.lines)
	}
	return text.String()
}
