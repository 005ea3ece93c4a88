package worker

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/outputfiles"
)

const (
	chunkSize = 64 << 10
	// A remote job's output is sent when there is this much, and its writes
	// wait until that is done.
	batchSize = 256 << 10
	// stepSize bounds the output in one step, which has to end in time on a slow network too.
	stepSize = 2 * batchSize
	// floodDelay is between two steps while output comes faster than the store would keep it.
	// Each would only replace the one before.
	floodDelay = time.Second
	// How long output is gathered: briefly for a reader who is known to be there.
	remoteDelay, storedDelay = 10 * time.Millisecond, 100 * time.Millisecond
)

// output carries one attempt's output to the store. A remote job waits for its
// reader. Any other never waits, even in an outage, and loses what is over the cap.
type output struct {
	worker *Worker
	remote bool
	name   queue.Text
	// files is nil unless the output also goes there.
	files *outputfiles.Writer
	// beginning is the offset up to which the store keeps the start of the run.
	beginning int64
	// record is the latest that the sender has seen.
	record  *queue.Record
	sender  sync.WaitGroup
	more    queue.Bell
	full    queue.Bell
	closing chan struct{}

	mu       sync.Mutex
	room     sync.Cond
	pending  []queue.Chunk
	spare    []byte // The memory of a dropped chunk, so that a flood of output makes no garbage.
	size     int    // The number of bytes in pending.
	end      int64  // The offset after the last byte written.
	started  bool   // The sender starts with the first write.
	flooded  bool   // Some was dropped since the last delay began.
	unwanted bool   // The attempt is not this worker's any more.
}

func newOutput(ctx context.Context, w *Worker, claimed *queue.Record) *output {
	o := &output{worker: w, record: claimed, remote: claimed.Spec.Remote != nil, end: claimed.Output.End}
	o.room.L = &o.mu
	o.name, o.beginning = claimed.Name, claimed.History.OutputEnd+w.queue.OutputEnds
	if dir := w.options.OutputFiles; dir != nil && !o.remote {
		o.openFiles(ctx, dir)
	}
	return o
}

// openFiles begins with what earlier attempts wrote, if that was too short to get a
// file. This attempt could push it out of the store.
func (o *output) openFiles(ctx context.Context, dir *outputfiles.Dir) {
	run, start := o.record.History.OutputEnd, o.end
	var earlier []queue.Chunk
	if run < start && start-run <= outputfiles.ShortOutput {
		o.checkFiles(queue.Persist(ctx, func() (err error) {
			earlier, err = o.worker.queue.Chunks(ctx, string(o.name), queue.Span{From: run, To: o.end})
			return err
		}))
	}
	for _, chunk := range earlier {
		start -= int64(len(chunk.Data))
	}
	o.files = dir.NewWriter(string(o.name), run, start, cmp.Or(o.worker.options.MaxOutput, outputfiles.DefaultRunLimit))
	for _, chunk := range earlier {
		o.checkFiles(o.files.Add(chunk.Stderr, chunk.Data))
	}
}

func (o *output) streams() proc.Streams {
	if o.remote && o.record.Spec.Remote.OnePipe {
		return proc.Streams{Stdout: stream{o, false}}
	}
	return proc.Streams{Stdout: stream{o, false}, Stderr: stream{o, true}}
}

type stream struct {
	*output
	stderr bool
}

func (s stream) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.started {
		s.started, s.more, s.full, s.closing = true, queue.NewBell(), queue.NewBell(), make(chan struct{})
		s.sender.Go(s.send)
	}
	for s.remote && s.size >= batchSize && !s.unwanted {
		s.full.Ring()
		s.room.Wait()
	}
	if s.unwanted || len(data) == 0 {
		return len(data), nil
	}
	if s.files != nil {
		s.checkFiles(s.files.Add(s.stderr, data))
	}
	n := len(s.pending)
	if n == 0 || s.pending[n-1].Stderr != s.stderr || len(s.pending[n-1].Data)+len(data) > chunkSize {
		s.pending = append(s.pending, queue.Chunk{Stderr: s.stderr, Data: s.spare})
		s.spare = nil
	}
	s.size, s.end = s.size+len(data), s.end+int64(len(data))
	last := &s.pending[len(s.pending)-1]
	last.Data, last.End = append(last.Data, data...), s.end
	if !s.remote && int64(s.size) > cmp.Or(s.worker.queue.OutputEnds, queue.OutputCap) {
		s.dropMiddle()
	}
	s.more.Ring()
	return len(data), nil
}

// dropMiddle drops what the store would not keep of the unsent output.
func (o *output) dropMiddle() {
	first, rest := 0, o.size
	for ; first < len(o.pending) && o.pending[first].End <= o.beginning; first++ {
		rest -= len(o.pending[first].Data)
	}
	kept, next := cmp.Or(o.worker.queue.OutputEnds, queue.OutputCap), first
	for ; next < len(o.pending) && int64(rest-len(o.pending[next].Data)) >= kept; next++ {
		rest, o.size = rest-len(o.pending[next].Data), o.size-len(o.pending[next].Data)
		o.spare, o.flooded = o.pending[next].Data[:0], true
	}
	o.pending = slices.Delete(o.pending, first, next)
}

func (o *output) checkFiles(err error) {
	if err != nil {
		o.worker.logf("%q: cannot keep its whole output: %v", o.name, err)
	}
}

func (o *output) takePending() []queue.Chunk {
	o.mu.Lock()
	defer o.mu.Unlock()
	chunks := o.pending
	o.pending, o.size = nil, 0
	o.room.Broadcast()
	return chunks
}

// close returns the last of the unsent output, to go with the result.
func (o *output) close() (latest *queue.Record, rest []queue.Chunk) {
	if o.started {
		close(o.closing)
		o.sender.Wait()
	}
	if o.files != nil {
		o.closeFiles()
	}
	rest, _ = o.storeAllButLast(o.takePending())
	return o.record, rest
}

// closeFiles deletes what the job wrote after it was removed. Until the attempt
// is reported, no other job can take its name.
func (o *output) closeFiles() {
	if o.files.Close(); !o.files.HasFiles() {
		return
	}
	w := o.worker
	if found, err := w.queue.Get(w.retrying, string(o.name)); w.check(err) && found[0] == nil {
		w.options.OutputFiles.Drop(&queue.Change{Name: string(o.name)})
	}
}

// delay is how long to gather output.
func (o *output) delay() time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case o.remote:
		return remoteDelay
	case o.flooded:
		o.flooded = false
		return floodDelay
	}
	return storedDelay
}

func (o *output) send() {
	for {
		select {
		case <-o.closing:
			return
		case <-o.more:
		}
		select {
		case <-o.closing:
			return
		case <-o.full:
		case <-time.After(o.delay()):
		}
		if !o.awaitReader() || !o.store(o.takePending()) {
			o.mu.Lock()
			o.unwanted = true
			o.room.Broadcast()
			o.mu.Unlock()
			return
		}
	}
}

// store reports false if no more is wanted.
func (o *output) store(chunks []queue.Chunk) bool {
	last, wanted := o.storeAllButLast(chunks)
	return wanted && o.storeStep(last)
}

// storeAllButLast stores the chunks in steps, and returns those of the last step.
func (o *output) storeAllButLast(chunks []queue.Chunk) (last []queue.Chunk, wanted bool) {
	from, size := 0, 0
	for i, chunk := range chunks {
		if size += len(chunk.Data); size > stepSize {
			if !o.storeStep(chunks[from:i]) {
				return nil, false
			}
			from, size = i, len(chunk.Data)
		}
	}
	return chunks[from:], true
}

func (o *output) storeStep(chunks []queue.Chunk) bool {
	w := o.worker
	return len(chunks) == 0 || queue.Persist(w.retrying, func() error {
		after, err := w.queue.Write(w.retrying, o.record, chunks)
		if w.check(err) {
			o.record = new(*after) // The original lies in a draft, which holds its output and all earlier drafts.
		}
		return err
	}) == nil
}

// awaitReader keeps a remote job's unread output near the cap. It reports false
// if no more is wanted.
func (o *output) awaitReader() bool {
	w := o.worker
	for pause := 500 * time.Microsecond; o.remote; pause = min(2*pause, 250*time.Millisecond) {
		unread := o.record.Output.End - o.record.Output.Start
		if unread < queue.OutputCap {
			break
		}
		select {
		case <-w.stopping.Done():
			// A job that has exited leaves less than this in its pipes. One that
			// writes more is being stopped, and will run again.
			return unread < 4*queue.OutputCap
		case <-time.After(pause):
		}
		if found, err := w.queue.Get(w.retrying, string(o.record.Name)); err == nil {
			if !found[0].SameAttempt(o.record) {
				return false
			}
			o.record = found[0]
		}
	}
	return true
}
