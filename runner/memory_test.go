package runner

import (
	"context"
	"testing"
)

func TestAServiceForgetsTheDependantsThatHaveEnded(t *testing.T) {
	ended := make(chan struct{})
	execute := func(ctx context.Context, attempt Attempt[string]) Result {
		if attempt.Value == "service" {
			attempt.Ready()
			<-ctx.Done()
		}
		return Result{Status: OK}
	}
	r := New(execute, Options[string]{Observe: func(event Event[string]) {
		if event.Final && event.Value == "job" {
			ended <- struct{}{}
		}
	}})
	add := func(task Task[string]) {
		if err := r.Add(task); err != nil {
			t.Error(err)
		}
	}
	add(Task[string]{Value: "service", Name: "db", Service: true})
	go func() {
		defer r.Close()
		for range 100 {
			add(Task[string]{Value: "job", Needs: []string{"db"}})
			<-ended
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if kept := len(r.named["db"].dependants); kept > 2 {
			t.Errorf("the service holds on to %d dependants", kept)
		}
	}()
	if counts := r.Run(t.Context()); counts.OK != 101 {
		t.Errorf("got %+v", counts)
	}
}
