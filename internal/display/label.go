package display

import (
	"bytes"
	"cmp"
	"sync"
	"time"

	"github.com/fatih/color"
)

// labeller is the state of a stream whose lines get a prefix.
type labeller struct {
	tag string // made on first use
	// midLine is set when the latest text did not end its line.
	midLine bool
	screen  screenLine
	// batch gathers many lines for one write: one for each is ten times slower.
	batch *[]byte
}

const (
	fullBatch       = 256 << 10
	timestampLayout = "15:04:05.000"
)

var batches = sync.Pool{New: func() any { return new([]byte) }}

// labelled is false for output that is not lines, which a label would corrupt.
func (w *streamWriter) labelled() bool { return w.output.options.labels() && !w.records.data }

// prefix is for the lines that arrive now.
func (w *streamWriter) prefix() string {
	o, l := w.output, &w.labels
	if o.options.Tag && l.tag == "" {
		l.tag = o.palettes[w.stream].job(w.capture.id, pad(o.names.title(w.capture.job), o.nameWidth)+" |") + " "
	}
	if !o.options.Timestamps {
		return l.tag
	}
	return o.palettes[w.stream].paint(color.Faint, time.Now().Format(timestampLayout)) + " " + l.tag
}

func (w *streamWriter) label(lines []byte) {
	o, l, prefix := w.output, &w.labels, w.prefix()
	terminal := o.console.terminal[w.stream]
	commands := o.workflow != nil && bytes.Contains(lines, []byte("::"))
	for len(lines) > 0 {
		if l.batch == nil {
			l.batch = batches.Get().(*[]byte)
		}
		text := *l.batch
		if !terminal && !commands && !l.midLine {
			text, lines = fillWithLines(text, prefix, lines)
		}
		if len(lines) > 0 {
			line := lines[:cmp.Or(bytes.IndexByte(lines, '\n')+1, len(lines))]
			text, lines = w.appendLabelled(text, prefix, line), lines[len(line):]
		}
		*l.batch = text
		if len(text) >= fullBatch {
			w.flushLabelled()
		}
	}
}

// appendLabelled takes any line, or part of one.
func (w *streamWriter) appendLabelled(text []byte, prefix string, line []byte) []byte {
	o, l := w.output, &w.labels
	if !l.midLine && (o.workflow == nil || !o.workflow.BeginsWithCommand(line)) {
		text = append(text, prefix...)
	}
	l.midLine = line[len(line)-1] != '\n'
	if o.console.terminal[w.stream] {
		return l.screen.appendConfined(text, line, prefix)
	}
	return append(text, line...)
}

// fillWithLines appends whole lines, each after prefix, until text is a full
// batch, and returns the lines that are left. Heavy output spends its time here.
func fillWithLines(text []byte, prefix string, lines []byte) (filled, rest []byte) {
	for len(text) < fullBatch {
		end := bytes.IndexByte(lines, '\n') + 1
		if end == 0 {
			break
		}
		text, lines = append(append(text, prefix...), lines[:end]...), lines[end:]
	}
	return text, lines
}

func (w *streamWriter) flushLabelled() {
	batch := w.labels.batch
	if batch == nil {
		return
	}
	if len(*batch) > 0 {
		w.send(*batch)
	}
	*batch, w.labels.batch = (*batch)[:0], nil
	batches.Put(batch)
}
