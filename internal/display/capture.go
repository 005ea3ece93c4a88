package display

import (
	"io"
	"time"

	"github.com/taskq/taskq/internal/job"
)

// capture is a running attempt and the way of its output.
type capture struct {
	job     *job.Job
	id      int
	started time.Time
	// queued is set until a worker has started the attempt.
	queued  bool
	writers [2]streamWriter
	block   *block // nil in the modes that hold nothing back
	// tentative, if set, comes before the writer of stdout.
	tentative *tentative
	tail      tail
}

func (o *Output) begin(event Event) {
	c := &capture{job: event.Value.Job, id: event.ID, started: event.Start, queued: event.Queued}
	if o.options.Mode == Ordered {
		c.block = o.orderedBlock(event.ID)
	}
	if c.block == nil && o.options.Mode.holdsBack() {
		c.block = &block{author: o.newAuthor()}
	}
	for s := range c.writers {
		w := &c.writers[s]
		w.output, w.capture, w.stream, w.author.id = o, c, stream(s), o.newAuthor()
		if c.block != nil && o.console.shared { // The block has the two streams in their order of arrival.
			w.stream = stdout
		}
		w.records.linesOnly = o.console.terminal[s]
		// A block keeps the parts of a long record together by itself, but a
		// label depends on how the record ends.
		if c.block == nil || o.options.labels() {
			w.records.diskLimit = longestOnDisk
		}
	}
	if o.isTentative(event) {
		c.tentative = &tentative{output: o}
	}
	o.board.add(c)
}

func (o *Output) newAuthor() authorID {
	o.lastAuthor++
	return o.lastAuthor
}

// Writers returns where the started attempt of a job writes. A nil errs means
// that both streams go to out, through one pipe.
func (o *Output) Writers(id int) (out, errs io.Writer) {
	c := o.board.find(id)
	if o.options.Covered {
		return tailWriter{&c.tail}, tailWriter{&c.tail}
	}
	if o.options.Mode == Raw {
		return o.rawWriters(c.job)
	}
	if c.tentative != nil {
		return c.tentative, &c.writers[stderr]
	}
	if c.block != nil && o.console.shared && o.options.Saved == nil {
		return &c.writers[stdout], nil
	}
	return &c.writers[stdout], &c.writers[stderr]
}

// Title names a job as the rest of the output does.
func (o *Output) Title(j *job.Job) string { return o.names.title(j) }
