package display

import (
	"bytes"
	"strings"
	"sync"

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
}

func (t *tail) add(s console.Stream, data []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s != t.last && len(t.text) > 0 && t.text[len(t.text)-1] != '\n' {
		t.text = append(t.text, '\n')
	}
	t.last = s
	if len(t.text)+len(data) > 2*tailSize {
		data = data[max(0, len(data)-tailSize):]
		t.text = append(t.text[:0], t.text[max(0, len(t.text)+len(data)-tailSize):]...)
		t.cut = true
	}
	t.text = append(t.text, data...)
}

// masked returns the text with no secret in it, nor the end of one that the
// cut went through.
func (t *tail) masked(o *Output) string {
	if _, rest, _ := bytes.Cut(t.text, []byte("\n")); t.cut && len(rest) > 0 {
		return o.mask(string(rest))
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
	return "…" + text
}

// lastLines returns up to count lines of text, as a terminal would leave them.
func lastLines(text string, count int) []string {
	text = strings.TrimRight(text, " \r\n")
	if text == "" {
		return nil
	}
	lines := strings.Split(text, "\n")
	lines = lines[max(0, len(lines)-count):]
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = screen.Escape(screen.Strip(line[strings.LastIndexByte(line, '\r')+1:]))
	}
	return lines
}
