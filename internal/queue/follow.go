package queue

import (
	"context"
	"io"
	"time"
)

const (
	// lookAgain makes up for news that was lost.
	lookAgain = time.Second
	// lookAtMost keeps a busy queue from being asked after each of its jobs.
	lookAtMost = 10 * time.Millisecond
	// outagePatience is how long Follow sits out an outage.
	outagePatience = time.Minute
)

// Follow calls look at once and after news on the topics, until it is done.
func (q Queue) Follow(ctx context.Context, topics []Topic, look func() (done bool, err error)) error {
	news := NewBell()
	stop, err := q.Watch(ctx, func(Topic, string) { news.Ring() }, topics...)
	if err != nil {
		return err
	}
	defer stop()
	for {
		var done bool
		patience, cancel := context.WithTimeout(ctx, outagePatience)
		err := Persist(patience, func() (err error) {
			done, err = look()
			return err
		})
		if cancel(); done || err != nil {
			return err
		}
		time.Sleep(lookAtMost)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-news:
		case <-time.After(lookAgain):
		}
	}
}

// Reader copies a job's output, going on from where it last stopped.
type Reader struct {
	Stdout, Stderr io.Writer
	// Dropped, if set, is told of output that is no longer stored.
	Dropped func(bytes int64)
	// Offset is how far it has come.
	Offset int64
	// Err is the first error of a writer. Nothing more is written after it.
	Err error
}

// Copy gives the reader the job's output, at least as far as the record knows it.
func (q Queue) Copy(ctx context.Context, record *Record, to *Reader) error {
	for to.Offset = max(to.Offset, record.OutputBase); to.Offset < record.OutputEnd; {
		chunks, err := q.Output(ctx, string(record.Name), to.Offset)
		if len(chunks) == 0 || err != nil {
			return err
		}
		for _, chunk := range chunks {
			if gap := chunk.End - int64(len(chunk.Data)) - to.Offset; gap > 0 && to.Dropped != nil {
				to.Dropped(gap)
			}
			writer := to.Stdout
			if chunk.Stderr && to.Stderr != nil {
				writer = to.Stderr
			}
			if to.Offset = chunk.End; to.Err == nil {
				_, to.Err = writer.Write(chunk.Data)
			}
		}
	}
	return nil
}
