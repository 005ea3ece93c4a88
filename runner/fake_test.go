package runner_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/taskq/taskq/runner"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const second = time.Second

// work is what a task does on the fake clock.
type work struct {
	name  string
	takes time.Duration
	fails int // so many attempts
	ready time.Duration
	stops time.Duration // how long it takes to stop
}

type (
	task    = runner.Task[work]
	event   = runner.Event[work]
	options = runner.Options[work]
)

// after is time.After without a timer for no time. Go 1.26 fires such a timer of a
// fake clock in place, and its race detector crashes if two threads do that at once.
func after(wait time.Duration) <-chan time.Time {
	if wait > 0 {
		return time.After(wait)
	}
	now := make(chan time.Time)
	close(now)
	return now
}

func perform(ctx context.Context, attempt runner.Attempt[work]) runner.Result {
	if attempt.Value.ready > 0 {
		defer time.AfterFunc(attempt.Value.ready, attempt.Ready).Stop()
	} else {
		go attempt.Ready()
	}
	select {
	case <-ctx.Done():
		time.Sleep(attempt.Value.stops)
		return runner.Result{Status: runner.Cancelled, Reason: context.Cause(ctx).Error()}
	case <-after(attempt.Value.takes):
	}
	if attempt.Number <= attempt.Value.fails {
		return runner.Result{Status: runner.Failed, Exit: 1, Reason: "exit 1"}
	}
	return runner.Result{Status: runner.OK}
}

type history struct {
	began  time.Time
	events []event
	counts runner.Counts
}

// simulate runs tasks on a fake clock, and interrupts them after a time.
func simulate(t *testing.T, rules options, interrupt time.Duration, tasks ...task) history {
	t.Helper()
	return simulateWith(t, perform, rules, interrupt, tasks...)
}

func simulateWith(
	t *testing.T, executor runner.Executor[work], rules options, interrupt time.Duration, tasks ...task,
) (h history) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		h.began = time.Now()
		rules.Observe = func(e event) { h.events = append(h.events, e) }
		run := runner.New(executor, rules)
		for i := range tasks {
			tasks[i].Value.name = tasks[i].Name
		}
		if err := run.Add(tasks...); err != nil {
			t.Fatal(err)
		}
		run.Close()
		ctx, cancel := context.WithTimeoutCause(t.Context(), interrupt, fmt.Errorf("interrupted"))
		defer cancel()
		h.counts = run.Run(ctx)
	})
	return h
}

// ends writes each ending as "name start-end status", in seconds.
func (h history) ends() string {
	var lines []string
	for _, e := range h.events {
		switch end := e.End.Sub(h.began).Seconds(); {
		case e.Kind == runner.TickSkipped:
			lines = append(lines, fmt.Sprint(e.Value.name, " ", end, " tick skipped"))
		case e.Kind != runner.Ended:
		case e.Attempt == 0:
			lines = append(lines, fmt.Sprintf("%s %v %s (%s)", e.Value.name, end, e.Status, e.Reason))
		default:
			lines = append(lines, fmt.Sprintf("%s %v-%v %s", e.Value.name, e.Start.Sub(h.began).Seconds(), end,
				e.Status))
		}
	}
	return strings.Join(lines, ", ")
}
