package display

import (
	"bytes"
	"cmp"
	"sync"
	"time"

	"github.com/taskq/taskq/internal/display/spool"

	"github.com/fatih/color"

	"github.com/taskq/taskq/internal/display/console"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/screen"
)

// fullBatch is how many bytes of labelled lines go in one write. A write for each line is ten times slower.
const fullBatch = 256 << 10

var batches = sync.Pool{New: func() any { return new([]byte) }}

// streamWriter takes one stream of one attempt. It cuts the stream into
// records, labels them if asked to, and sends them to a block or the console.
type streamWriter struct {
	output  *Output
	attempt *attempt
	stream  console.Stream
	author  console.Author
	block   *block // nil if nothing is held back
	// tentative, if set, holds all output until it is known that no retry will replace it.
	tentative *spool.Spool
	records   recordBuffer
	screen    screenLine

	tag   string  // made on first use
	batch *[]byte // nil unless labelled lines wait to be sent
	// midLine is set when the latest labelled text did not end its line.
	midLine bool
	// midRecord is set while what was sent may end inside a record.
	midRecord bool
	// holdsConsole is set while one record takes several writes.
	holdsConsole bool
}

func (w *streamWriter) init(o *Output, a *attempt, s console.Stream) {
	w.output, w.attempt, w.stream, w.author = o, a, s, o.console.NewAuthor()
	if a.block != nil && o.console.Shared { // The block has the two streams in their order of arrival.
		w.stream = stdout
	}
	if w.stream == stdout || o.options.Mode != together {
		w.block = a.block
	}
	w.records.linesOnly, w.records.spilled = o.console.Terminal[s], o.store.New()
	// A block keeps the parts of a long record together by itself, but a label depends on how the record ends.
	if w.block == nil && !o.options.Covered || o.options.labels() {
		w.records.diskLimit = longestOnDisk
	}
}

// Write never fails: the console reports its own errors.
func (w *streamWriter) Write(chunk []byte) (int, error) {
	held := &w.records
	end := held.recordEnd(chunk)
	if end > 0 {
		w.completeWith(chunk[:end])
	}
	held.memory = append(held.memory, chunk[end:]...)
	if len(held.memory) > longestInMemory {
		if pass, whole := held.makeRoom(); pass > 0 || !whole {
			w.release(pass)
			w.flush()
			w.midRecord = !whole
		}
	}
	return len(chunk), nil
}

// completeWith passes on all that is held, and then lines. Only the first of them is copied.
func (w *streamWriter) completeWith(lines []byte) {
	if held := &w.records; !held.empty() {
		first := bytes.IndexByte(lines, '\n') + 1
		if held.sawNUL { // Then only the last newline is known to end a record.
			first = len(lines)
		}
		held.memory, lines = append(held.memory, lines[:first]...), lines[first:]
		w.release(len(held.memory))
	}
	w.sift(lines)
	w.flush()
	w.midRecord = false
}

// finish passes on the last record, which may have no end.
func (w *streamWriter) finish() {
	o, held := w.output, &w.records
	held.data = held.data || held.holdsNUL
	if held.data && o.options.labels() && o.options.Mode != Prefix {
		const why = " wrote output that is not lines, so it has no labels"
		o.WarnOnce(why, o.names.title(w.attempt.job)+why)
	}
	if held.empty() {
		return
	}
	// On a terminal an open line would keep the status frame from showing.
	if w.labelled() || w.block == nil && o.console.Terminal[w.stream] {
		held.memory = append(held.memory, '\n')
	}
	w.release(len(held.memory))
	w.flush()
}

// release passes on what is held on disk, and so many bytes from memory.
func (w *streamWriter) release(count int) {
	o, held := w.output, &w.records
	defer held.drop(count)
	if held.spilled.Empty() {
		w.sift(held.memory[:count])
		return
	}
	w.inOnePiece(func() {
		o.checkRead(held.spilled.Drain(w.show, nil))
		w.show(held.memory[:count])
		w.flush()
	})
	held.spilledSize = 0
}

// settle follows finish. It passes on or drops what was tentative.
func (w *streamWriter) settle(keep bool) {
	held := w.tentative
	w.tentative, w.midRecord = nil, false
	switch {
	case held == nil || held.Empty():
	case keep:
		w.inOnePiece(func() { w.output.checkRead(held.Drain(w.send, nil)) })
	default:
		held.Discard()
	}
}

// inOnePiece lets no other output come between what write sends. A block does that by itself.
func (w *streamWriter) inOnePiece(write func()) {
	if w.block == nil {
		w.output.console.Lock()
		defer w.output.console.Unlock()
		w.holdsConsole = true
	}
	write()
	w.holdsConsole = false
}

// sift lets an add-mask command overtake held output, since it must reach GitHub before any
// job can print the secret. The stdout of a job that reads a block is data, and keeps its order.
func (w *streamWriter) sift(text []byte) {
	o := w.output
	if o.secrets != nil && !w.records.binary {
		o.secrets.Learn(text)
	}
	if o.workflow == nil || w.records.binary {
		w.show(text)
		return
	}
	o.workflow.Sift(text, w.show, func(command []byte) {
		if w.attempt.job.Stdin != nil && w.stream == stdout && o.options.Mode != Failed {
			w.show(command)
			return
		}
		w.flush()
		o.console.Lock()
		defer o.console.Unlock()
		o.console.PutCommand(w.stream, w.author, string(bytes.TrimSuffix(command, []byte("\n")))+"\n")
	})
}

func (w *streamWriter) show(text []byte) {
	if len(text) == 0 {
		return
	}
	w.attempt.tail.add(w.stream, text)
	switch {
	case w.output.options.Covered: // The full-screen view shows it.
	case w.labelled():
		w.label(text)
	case w.output.console.Terminal[w.stream]:
		w.send(w.screen.keepStyleWithin(text))
	default:
		w.send(text)
	}
}

// labelled is false for output that is not lines, which a label would corrupt.
func (w *streamWriter) labelled() bool { return w.output.options.labels() && !w.records.data }

// label adds lines to the batch, each after its prefix. The first and last may be parts of one.
func (w *streamWriter) label(lines []byte) {
	o := w.output
	if w.tag == "" {
		w.tag = o.tag(w.stream, w.attempt.job, w.attempt.id)
	}
	prefix, terminal := o.timestamp(w.stream)+w.tag, o.console.Terminal[w.stream]
	commands := o.workflow != nil && bytes.Contains(lines, []byte("::"))
	for len(lines) > 0 {
		if w.batch == nil {
			w.batch = batches.Get().(*[]byte)
		}
		text := *w.batch
		if !terminal && !commands && !w.midLine {
			text, lines = fillWithLines(text, prefix, lines)
		}
		if len(lines) > 0 {
			line := lines[:cmp.Or(bytes.IndexByte(lines, '\n')+1, len(lines))]
			if !w.midLine && (!commands || !o.workflow.BeginsWithCommand(line)) {
				text = append(text, prefix...)
			}
			if terminal {
				text = w.screen.appendConfined(text, line, prefix)
			} else {
				text = append(text, line...)
			}
			lines, w.midLine = lines[len(line):], line[len(line)-1] != '\n'
		}
		if *w.batch = text; len(text) >= fullBatch {
			w.flush()
		}
	}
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

// flush sends the batch.
func (w *streamWriter) flush() {
	if batch := w.batch; batch != nil {
		w.send(*batch)
		*batch, w.batch = (*batch)[:0], nil
		batches.Put(batch)
	}
}

func (w *streamWriter) send(text []byte) {
	if w.tentative != nil {
		_, _ = w.tentative.Write(text)
		return
	}
	o, by := w.output, w.author
	by.Verbatim = w.records.sawNUL || w.records.binary
	if b := w.block; b != nil {
		if o.options.Mode == together {
			o.queue.mu.Lock()
			defer o.queue.mu.Unlock()
			o.queue.join(w.attempt)
		}
		if b.hold(w.stream, by.Verbatim, text) {
			return
		}
		by.ID = b.author.ID
	}
	if !w.holdsConsole {
		o.console.Lock()
		defer o.console.Unlock()
	}
	inParts := w.midRecord || w.block != nil && w.block.early && w.stream == stdout
	if inParts && o.console.LastAuthor(w.stream).ID != by.ID {
		const what = " wrote more than could be held back, and other output came between its parts"
		o.mixedUp(w.stream, o.names.title(w.attempt.job)+what, "use --output group, with room in TMPDIR")
	}
	o.console.Put(w.stream, by, text)
}

// tag is the job's part of a line's prefix. Neighbouring jobs get different colours, and none the red of a failure.
func (o *Output) tag(s console.Stream, j *job.Job, id int) string {
	if !o.options.Tag {
		return ""
	}
	colors := [...]color.Attribute{color.FgCyan, color.FgMagenta, color.FgYellow, color.FgBlue, color.FgGreen}
	return o.palettes[s].Paint(screen.Pad(o.names.title(j), o.tagWidth)+" |", colors[id%len(colors)]) + " "
}

// timestamp is the part of a line's prefix that comes before the tag.
func (o *Output) timestamp(s console.Stream) string {
	if !o.options.Timestamps {
		return ""
	}
	return o.palettes[s].Paint(time.Now().Format("15:04:05.000"), color.Faint) + " "
}
