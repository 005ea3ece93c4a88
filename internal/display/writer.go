package display

import (
	"bytes"
	"fmt"
)

// streamWriter takes one stream of one attempt. It cuts the stream into
// records, labels them if asked to, and sends them to a block or the console.
type streamWriter struct {
	output  *Output
	capture *capture
	stream  stream
	author  author
	records recordBuffer
	labels  labeller

	// cutOpen is set while what was sent may end inside a record.
	cutOpen bool
	// holdsConsole is set while one record takes several writes.
	holdsConsole bool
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
		pass, whole := held.makeRoom(&w.output.spill)
		if pass > 0 || !whole {
			w.release(pass)
			w.flushLabelled()
			w.cutOpen = !whole
		}
	}
	return len(chunk), nil
}

// completeWith passes on all that is held, and then lines. Only the first of
// them is copied.
func (w *streamWriter) completeWith(lines []byte) {
	held := &w.records
	if len(held.memory) > 0 || !held.spilled.empty() {
		first := bytes.IndexByte(lines, '\n') + 1
		if held.sawNUL { // Then only the last newline is known to end a record.
			first = len(lines)
		}
		held.memory, lines = append(held.memory, lines[:first]...), lines[first:]
		w.release(len(held.memory))
	}
	w.sift(lines)
	w.flushLabelled()
	w.cutOpen = false
}

// finish passes on the last record, which may have no end.
func (w *streamWriter) finish() {
	held := &w.records
	held.data = held.data || held.holdsNUL
	if held.data && w.output.options.labels() && w.output.options.Mode != Prefix {
		const why = " wrote output that is not lines, so it has no labels"
		w.output.WarnOnce(why, w.output.names.title(w.capture.job)+why)
	}
	if len(held.memory) == 0 && held.spilled.empty() {
		return
	}
	// On a terminal an open line would keep the status frame from showing.
	liveOnTerminal := w.capture.block == nil && w.output.console.terminal[w.stream]
	if liveOnTerminal || w.labelled() {
		held.memory = append(held.memory, '\n')
	}
	w.release(len(held.memory))
	w.flushLabelled()
}

// release passes on what is held on disk, and so many bytes from memory.
func (w *streamWriter) release(count int) {
	o, held := w.output, &w.records
	defer held.drop(count)
	if held.spilled.empty() {
		w.sift(held.memory[:count])
		return
	}
	if w.capture.block == nil {
		o.console.Lock()
		w.holdsConsole = true
		defer func() {
			w.holdsConsole = false
			o.console.Unlock()
		}()
	}
	o.readBack(&held.spilled, w.show, nil)
	held.spilledSize = 0
	w.show(held.memory[:count])
	w.flushLabelled()
}

// sift lets a mask overtake held output, since it must reach GitHub before any
// job can print the secret. The stdout of a block is data, and keeps its order.
func (w *streamWriter) sift(text []byte) {
	o := w.output
	if o.workflow == nil || w.records.binary {
		w.show(text)
		return
	}
	o.workflow.Sift(text, w.show, func(command []byte) {
		if w.capture.job.Stdin != nil && w.stream == stdout && o.options.Mode != Failed {
			w.show(command)
			return
		}
		w.flushLabelled()
		o.console.printCommand(w.stream, w.author, string(bytes.TrimSuffix(command, []byte("\n")))+"\n")
	})
}

func (w *streamWriter) show(text []byte) {
	if len(text) == 0 {
		return
	}
	w.capture.tail.add(w.stream, text)
	switch {
	case w.labelled():
		w.label(text)
	case w.output.console.terminal[w.stream]:
		w.send(w.labels.screen.keepStyleWithin(text))
	default:
		w.send(text)
	}
}

func (w *streamWriter) send(text []byte) {
	o, by := w.output, w.author
	by.verbatim = w.records.sawNUL || w.records.binary
	if b := w.capture.block; b != nil {
		by.id = b.author
		if o.hold(b, w.stream, by, text) {
			return
		}
	}
	if !w.holdsConsole {
		o.console.Lock()
		defer o.console.Unlock()
	}
	if w.cutOpen && o.console.lineOf(w.stream).by.id != by.id {
		o.noteMixed(w.capture)
	}
	o.console.put(w.stream, by, text)
	o.console.drawFrame()
}

// noteMixed needs the console's lock. The warning waits for the end of the run,
// where it cannot land inside a record itself.
func (o *Output) noteMixed(c *capture) {
	if o.mixed == "" {
		o.mixed = fmt.Sprintf("%s wrote a line or binary output too long to hold back, and other output came between its parts "+
			"(use --output group, with room in TMPDIR)", o.names.title(c.job))
	}
}
