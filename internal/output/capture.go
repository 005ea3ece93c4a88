package output

import (
	"io"
	"time"

	"github.com/taskq/taskq/jobfile"
)

// capture is a running attempt and the way of its output.
type capture struct {
	job     *jobfile.Job
	id      int
	started time.Time
	writers [2]streamWriter
	block   *block // nil in the modes that hold nothing back
	tail    tail
}

// streamWriter takes one stream of one attempt.
type streamWriter struct {
	output  *Output
	capture *capture
	stream  stream
	author  author
	lines   lineBuffer
	prefix  string // made on first use
}

func (o *Output) begin(event Event) {
	c := &capture{job: event.Value, id: event.ID, started: event.Start}
	for s := range c.writers {
		o.lastAuthor++
		c.writers[s] = streamWriter{output: o, capture: c, stream: stream(s), author: o.lastAuthor}
	}
	switch o.options.Mode {
	case Ordered:
		if c.block = o.orderedBlock(event.ID); c.block == nil {
			c.block = &block{author: o.lastAuthor}
		}
	case Group, Failed:
		c.block = &block{author: o.lastAuthor}
	}
	o.board.add(c)
}

// Writers returns where the started attempt of a job writes. A nil errs means
// that both streams go to out, through one pipe.
func (o *Output) Writers(id int) (out, errs io.Writer) {
	if o.options.Mode == Raw {
		return o.options.Stdout, o.options.Stderr
	}
	c := o.board.find(id)
	if c.block != nil && o.console.shared {
		return &c.writers[stdout], nil
	}
	return &c.writers[stdout], &c.writers[stderr]
}

// Write never fails: the console reports its own errors.
func (w *streamWriter) Write(chunk []byte) (int, error) {
	if w.capture.block != nil && !w.output.github {
		w.show(chunk)
	} else {
		w.lines.add(chunk, w.showLines)
	}
	return len(chunk), nil
}

func (w *streamWriter) showLines(lines []byte) {
	if !w.output.github {
		w.show(lines)
		return
	}
	// A mask must reach GitHub before any job can print the secret.
	w.output.secrets.sift(lines, w.show, func(command []byte) {
		w.output.console.print(w.stream, taskq, command)
	})
}

func (w *streamWriter) show(text []byte) {
	o, c := w.output, w.capture
	c.tail.add(w.stream, text)
	switch {
	case c.block != nil:
		o.hold(c.block, w.stream, text)
	case o.options.Mode == Prefix:
		if w.prefix == "" {
			w.prefix = o.palettes[w.stream].job(c.id, pad(title(c.job), o.nameWidth)+" |") + " "
		}
		o.printPrefixed(w.stream, w.author, w.prefix, text)
	default:
		o.console.print(w.stream, w.author, text)
	}
}

// finish passes on the last line, which may have no end.
func (w *streamWriter) finish() {
	if len(w.lines.partial) == 0 {
		return
	}
	// On a terminal an open line would keep the status frame from showing.
	if w.capture.block == nil && w.output.console.terminal[w.stream] {
		w.lines.partial = append(w.lines.partial, '\n')
	}
	w.lines.flush(w.showLines)
}
