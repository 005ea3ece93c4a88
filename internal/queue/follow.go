package queue

import (
	"context"
	"io"
	"time"
)

const (
	// lookAgain makes up for notifications that were lost.
	lookAgain = time.Second
	// lookAtMost keeps a busy queue from being asked after each of its jobs.
	lookAtMost = 10 * time.Millisecond
	// outageTimeout is how long Follow sits out an outage.
	outageTimeout = time.Minute
)

// Follow calls look at once and after each notification on the topics, until it is done.
func (q Queue) Follow(ctx context.Context, topics []Topic, look func() (done bool, err error)) error {
	notified := NewBell()
	stop, err := q.Watch(ctx, func(Topic, string) { notified.Ring() }, topics...)
	if err != nil {
		return err
	}
	defer stop()
	for {
		var done bool
		outage, cancel := context.WithTimeout(ctx, outageTimeout)
		err := Persist(outage, func() (err error) {
			done, err = look()
			return err
		})
		cancel()
		if done || err != nil {
			return err
		}
		time.Sleep(lookAtMost)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-notified:
		case <-time.After(lookAgain):
		}
	}
}

// Reader copies a job's output, going on from where it last stopped.
type Reader struct {
	Stdout, Stderr io.Writer
	// Dropped, if set, is told of output that is no longer stored.
	Dropped func(bytes int64)
	// Recover, if set, is first asked for such output, and passes what it has to take.
	Recover func(missing Span, take func(Chunk))
	// Offset is how far it has come.
	Offset int64
	// Err is the first error of a writer. Nothing more is written after it.
	Err error
}

// Copy gives the reader what the job has written since it was added or retried,
// as far as the record knows it.
func (q Queue) Copy(ctx context.Context, record *Record, to *Reader) error {
	to.Offset = max(to.Offset, record.Output.Base)
	stored := Span{record.Output.Start, record.Output.End}
	if record.Output.Ends > 0 {
		stored.From = min(stored.From, record.Output.Base)
	}
	return q.copy(ctx, record, stored, to)
}

// CopyRun gives the reader the output of one run in the job's history.
func (q Queue) CopyRun(ctx context.Context, record *Record, run Entry, to *Reader) error {
	to.Offset = max(to.Offset, run.Output.From)
	return q.copy(ctx, record, run.storedOutput(), to)
}

// Chunks returns all that is stored of a short span of a job's output.
func (q Queue) Chunks(ctx context.Context, name string, span Span) (all []Chunk, _ error) {
	for span.size() > 0 {
		chunks, err := q.Output(ctx, name, span)
		if err != nil {
			return nil, err
		}
		if len(chunks) == 0 {
			break
		}
		all, span.From = append(all, chunks...), chunks[len(chunks)-1].End
	}
	return all, nil
}

func (q Queue) copy(ctx context.Context, record *Record, stored Span, to *Reader) error {
	for to.Offset < stored.To {
		chunks, err := q.Output(ctx, string(record.Name), Span{max(to.Offset, stored.From), stored.To})
		if err != nil {
			return err
		}
		if len(chunks) == 0 { // They have been dropped since the record was read.
			to.take(Chunk{End: stored.To})
		}
		for _, chunk := range chunks {
			to.take(chunk)
		}
	}
	return nil
}

func (r *Reader) take(chunk Chunk) {
	if missing := (Span{r.Offset, chunk.End - int64(len(chunk.Data))}); missing.size() > 0 && r.Recover != nil {
		r.Recover(missing, r.write)
	}
	r.write(chunk)
}

func (r *Reader) write(chunk Chunk) {
	if gap := chunk.End - int64(len(chunk.Data)) - r.Offset; gap > 0 && r.Dropped != nil {
		r.Dropped(gap)
	}
	writer := r.Stdout
	if chunk.Stderr && r.Stderr != nil {
		writer = r.Stderr
	}
	r.Offset = chunk.End
	if r.Err == nil && len(chunk.Data) > 0 {
		_, r.Err = writer.Write(chunk.Data)
	}
}

// Bell wakes one goroutine. Rings that it has not answered count as one.
type Bell chan struct{}

// NewBell returns a silent bell.
func NewBell() Bell { return make(Bell, 1) }

// Ring never blocks.
func (b Bell) Ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}
