package runner

import (
	"context"
	"sync"
	"testing"
)

func TestEndsAreRecordedWhileTheObserverBlocks(t *testing.T) {
	const tasks = 4
	var executing, recorded sync.WaitGroup
	executing.Add(tasks)
	recorded.Add(tasks)
	blocked := make(chan struct{})
	block := sync.OnceFunc(func() { close(blocked) })
	execute := func(_ context.Context, a Attempt[int]) Result {
		executing.Done()
		executing.Wait()
		if a.ID > 0 {
			<-blocked
		}
		return Result{Status: OK}
	}
	r := New(execute, Options[int]{
		Observe: func(e Event[int]) {
			if e.Kind == Ended {
				block()
				recorded.Wait()
			}
		},
		Record: func(e Event[int]) {
			if e.Kind == Ended {
				recorded.Done()
			}
		},
	})
	if err := r.Add(make([]Task[int], tasks)...); err != nil {
		t.Fatal(err)
	}
	r.Close()
	if counts := r.Run(t.Context()); counts.OK != tasks {
		t.Errorf("got %+v", counts)
	}
}
