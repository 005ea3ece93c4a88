package run

import (
	"iter"
	"sync"
	"sync/atomic"

	"github.com/taskq/taskq/internal/job"
)

// counted returns the stream, and lets the bar know its total as early as can be:
// from its preview while the jobs run or, for a pipe, as soon as its end is read.
func (f *feeder) counted() (stream iter.Seq2[job.Job, error], stop func()) {
	in, output := f.run.Input, f.run.output
	if in.Preview == nil {
		return f.backlog.ReadAhead(in.Stream, output.ExpectUnread), func() {}
	}
	jobs := f.backlog.ReadAhead(in.Stream, func(func() int) {})
	if !output.ShowsBar() {
		return jobs, func() {}
	}
	var read atomic.Int64
	var over atomic.Bool
	var counting sync.WaitGroup
	counting.Go(func() {
		total := 0
		for _, err := range in.Preview {
			if over.Load() {
				return
			}
			if err != nil { // The run will end at the same place, and report it.
				break
			}
			total++
		}
		output.ExpectUnread(func() int { return total - int(read.Load()) })
	})
	stream = func(yield func(job.Job, error) bool) {
		for j, err := range jobs {
			read.Add(1)
			if !yield(j, err) {
				return
			}
		}
	}
	return stream, func() {
		over.Store(true)
		counting.Wait()
	}
}
