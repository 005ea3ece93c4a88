package queue_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/runner"
)

func TestARepeatThatMissedATickIsLateUntilItSucceeds(t *testing.T) {
	onBothStores(t, func(p *pool) {
		clock := p.setBack()
		late := func() string { return fmt.Sprint(must(p.Summary(p.Context(), queue.OverdueAfter)).Late) }
		p.add("job", everyMinute)
		p.finish(p.start("w"), runner.OK)
		clock.now = clock.now.Add(2*time.Minute - 1)
		equal(p, "with a tick overdue", late(), "[]")
		clock.now = clock.now.Add(1)
		equal(p, "with a tick missed", late(), "[job]")
		alarmed, _, err := p.Advance(p.Context())
		equal(p, "error", err, nil)
		equal(p, "the alarm", alarmed[0].JustEnded[1].Status, queue.Late)
		equal(p, "alarms at its end", len(p.finish(p.start("w"), runner.Failed).JustEnded), 1)
		equal(p, "after a failure", late(), "[job]")
		p.pass(time.Minute)
		p.finish(p.start("w"), runner.OK)
		equal(p, "after a success", late(), "[]")
	})
}

func TestARepeatIsLateIfATickFindsItsRunStillWithoutAWorker(t *testing.T) {
	onBothStores(t, func(p *pool) {
		clock := p.setBack()
		late := func() string { return fmt.Sprint(must(p.Summary(p.Context(), queue.OverdueAfter)).Late) }
		p.add("job", everyMinute)
		p.pass(time.Minute)
		equal(p, "with a worker that is only busy", late(), "[]")
		clock.now = clock.now.Add(time.Minute + queue.OverdueAfter)
		equal(p, "with no worker", late(), "[job]")
		alarmed, _, err := p.Advance(p.Context())
		equal(p, "error", err, nil)
		equal(p, "the alarm", alarmed[0].JustEnded[len(alarmed[0].JustEnded)-1].Status, queue.Late)
		p.finish(p.start("w"), runner.OK)
		equal(p, "after a success", late(), "[]")
	})
}

// failingScan is a store that goes away in the middle of an Advance.
type failingScan struct{ queue.Store }

func (failingScan) Scan(context.Context, ...queue.State) ([]queue.Stored, error) {
	return nil, errors.New("away")
}

func TestAnAdoptedHookIsReturnedBesideALaterError(t *testing.T) {
	onBothStores(t, func(p *pool) {
		clock := p.setBack()
		equal(p, "error", p.StoreEnvironment(p.Context(), []string{"A=1"}), nil)
		p.add("job", queue.Spec{})
		p.Hooks = &queue.Hooks{Worker: "first", Has: []queue.Hook{queue.OnFailure}}
		p.finish(p.start("first"), runner.Failed)
		clock.now = clock.now.Add(2 * time.Hour)
		second := p.Queue
		second.Store, second.Hooks = failingScan{p.Store}, &queue.Hooks{Worker: "second", Has: p.Hooks.Has}
		adopted, _, err := second.Advance(p.Context())
		equal(p, "failed", err != nil, true)
		p.wantNames("adopted", adopted, "job")
	})
}

func TestTheHookOfADeadWorkerGoesToOneOther(t *testing.T) {
	onBothStores(t, func(p *pool) {
		p.setBack()
		as := func(worker string) {
			p.take(worker, 0)
			p.Hooks = &queue.Hooks{Worker: worker, Has: []queue.Hook{queue.OnFailure}}
		}
		adopted := func() []*queue.Record {
			records, _, err := p.Advance(p.Context())
			equal(p, "error", err, nil)
			return records
		}
		p.add("job", queue.Spec{})
		as("first")
		p.finish(p.start("first"), runner.Failed)
		as("second")
		p.wantNames("while the first lives", adopted())
		p.die("first")
		hooks := adopted()
		p.wantNames("after its death", hooks, "job")
		p.wantNames("once more", adopted())
		drained := func() bool {
			drained, _, err := p.Drained(p.Context(), nil)
			return must(drained, err)
		}
		equal(p, "drained before", drained(), false)
		p.Hooks.Has = []queue.Hook{queue.OnEnd}
		equal(p, "drained for a worker that has no such hook", drained(), true)
		p.Hooks.Has = []queue.Hook{queue.OnFailure}
		equal(p, "error", p.HookDone(p.Context(), hooks[0], p.Hooks.Calls(hooks[0])[0]), nil)
		equal(p, "drained", drained(), true)
	})
}

func TestAnEnvironmentIsStoredOnceAndGoesWithItsLastJob(t *testing.T) {
	onBothStores(t, func(p *pool) {
		p.setBack()
		pairs := []string{"A=\xff"}
		name := queue.EnvironmentName(pairs)
		for _, job := range []string{"a", "b"} {
			equal(p, "error", p.StoreEnvironment(p.Context(), pairs), nil)
			p.add(job, queue.Spec{Environment: name})
		}
		p.pass(2 * time.Hour)
		equal(p, "items", len(p.items()), 3)
		equal(p, "its pair", must(p.Environment(p.Context(), name))[0], pairs[0])
		must(p.Remove(p.Context(), []string{"a", "b"}))
		p.pass(2 * time.Hour)
		equal(p, "items in the end", len(p.items()), 0)
	})
}
