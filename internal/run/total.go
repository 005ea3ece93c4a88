package run

import (
	"sync"
	"sync/atomic"

	"github.com/taskq/taskq/internal/job"
)

// countAhead lets the bar know the total of a stream that is too long to hold,
// by going through its preview while the jobs run.
func (s *session) countAhead() (stop func()) {
	stream, preview := s.config.Stream, s.config.Preview
	if preview == nil || !s.output.ShowsBar() {
		return func() {}
	}
	var read atomic.Int64
	s.config.Stream = func(yield func(job.Job, error) bool) {
		for j, err := range stream {
			read.Add(1)
			if !yield(j, err) {
				return
			}
		}
	}
	var over atomic.Bool
	var counting sync.WaitGroup
	counting.Go(func() {
		total := 0
		for _, err := range preview {
			if over.Load() {
				return
			}
			if err != nil { // The run will end at the same place, and report it.
				break
			}
			total++
		}
		s.output.ExpectUnread(func() int { return total - int(read.Load()) })
	})
	return func() {
		over.Store(true)
		counting.Wait()
	}
}
