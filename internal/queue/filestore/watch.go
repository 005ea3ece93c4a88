package filestore

import (
	"bytes"
	"context"
	"os"
	"sync"
	"time"

	"github.com/taskq/taskq/internal/queue"
)

const pollEvery = 70 * time.Millisecond

// Watch implements queue.Store. Every commit rewrites one of the file's first
// two pages, and looking at them needs no lock. The modification time would be
// too coarse.
func (s *Store) Watch(_ context.Context, notify func(queue.Topic, string), _ ...queue.Topic) (stop func(), err error) {
	file, err := os.Open(s.path)
	if err == nil {
		splitCachedHead(file)
	} else if !s.absent.Load() {
		return nil, s.unusable(err)
	}
	last, current := make([]byte, 2*os.Getpagesize()), make([]byte, 2*os.Getpagesize())
	_, _ = file.ReadAt(last, 0) // a file that cannot be read fails the next step
	stopped := make(chan struct{})
	var poller sync.WaitGroup
	poller.Go(func() {
		for ticks := time.Tick(pollEvery); ; {
			select {
			case <-stopped:
				return
			case <-ticks:
			}
			if s.hasLostWorker() {
				notify(queue.TopicGone, "")
			}
			file = s.reopenIfReplaced(file)
			_, _ = file.ReadAt(current, 0)
			if !bytes.Equal(last, current) {
				last, current = current, last
				notify("", "")
			}
		}
	})
	return func() {
		close(stopped)
		poller.Wait()
		file.Close()
	}, nil
}

// reopenIfReplaced follows the queue into the file that a compaction, or the first change, has made.
func (s *Store) reopenIfReplaced(file *os.File) *os.File {
	if file != nil && !s.wasReplaced(file) {
		return file
	}
	current, err := os.Open(s.path)
	if err != nil {
		return file
	}
	file.Close()
	splitCachedHead(current)
	return current
}
