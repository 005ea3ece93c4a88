package queue_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/runner"
)

func needing(names ...queue.Text) queue.Spec { return queue.Spec{Needs: names} }

func (p *pool) counts() string { return fmt.Sprint(must(p.Summary(p.Context(), 0)).Counts) }

// settleAsAWorker stands for one that comes after the process which made a change has died.
func (p *pool) settleAsAWorker() {
	other := open(p.T, p.address, "default")
	pulse := must(other.Beat(p.Context(), queue.Worker{Name: "other", Lease: time.Hour}))
	for !pulse.Next.IsZero() && !pulse.Next.After(other.Now()) {
		var err error
		_, pulse.Next, err = other.Advance(p.Context())
		equal(p, "error", err, nil)
	}
}

// eager is a store with a worker that takes all it can after each step, as if any freeze had lapsed.
type eager struct {
	queue.Store
	worker *pool
	taken  []*queue.Record
}

func (*eager) Freeze(context.Context, string, time.Duration) error { return nil }

func (s *eager) Commit(ctx context.Context, changes ...queue.Change) error {
	err := s.Store.Commit(ctx, changes...)
	s.worker.advance()
	s.taken = append(s.taken, s.worker.take("w", 10)...)
	return err
}

func TestARetryOfSeveralStepsStartsNoJobBeforeItsNeed(t *testing.T) {
	onBothStores(t, func(p *pool) {
		// By name, a step lies between the need and each of its dependants.
		p.add("need", queue.Spec{})
		p.add("!ran", needing("need"))
		p.finish(p.start("w"), runner.OK)
		p.advance()
		p.finish(p.start("w"), runner.OK)
		names := countdown(500)
		p.add("!failed", queue.Spec{})
		must(p.Add(p.Context(), names, slices.Repeat([]queue.Spec{needing("!failed")}, len(names))))
		p.finish(p.start("w"), runner.Failed)
		p.settleAsAWorker()

		store := &eager{Store: p.Store, worker: open(p.T, p.address, "default")}
		_, err := queue.Queue{Store: store}.Retry(p.Context(), append(names, "need", "!ran", "!failed"))
		equal(p, "error", err, nil)
		p.wantNames("taken", store.taken, "!failed", "need")
		equal(p, "jobs", p.counts(), "map[running:2 waiting:501]")
	})
}

func TestAnOutcomeReachesMoreDependantsThanOneStepCan(t *testing.T) {
	onBothStores(t, func(p *pool) {
		const wide = queue.LinksPerStep + 1
		names, specs := []string{"last"}, []queue.Spec{{}}
		for _, name := range countdown(wide) {
			names, specs = append(names, name), append(specs, needing("first"))
			specs[0].Needs = append(specs[0].Needs, queue.Text(name))
		}
		must(p.Add(p.Context(), append(names, "first"), append(specs, queue.Spec{})))
		equal(p, "added", p.counts(), "map[ready:1 waiting:502]")
		p.finish(p.start("w"), runner.TimedOut)
		equal(p, "a wait goes on", must(p.Awaited(p.Context())), 1)
		p.settleAsAWorker()
		equal(p, "after a failure", p.counts(), "map[skipped:502 timeout:1]")
		equal(p, "the cause", p.get("last").Last.Reason, "it needs first, which timed out")
		equal(p, "awaited", must(p.Awaited(p.Context())), 0)

		must(p.Retry(p.Context(), []string{"first", "last"}))
		equal(p, "after a retry", p.counts(), "map[ready:1 waiting:502]")
		p.finish(p.start("w"), runner.OK)
		p.settleAsAWorker()
		equal(p, "after a success", p.counts(), "map[ok:1 ready:501 waiting:1]")
		p.wantNames("taken", p.take("w", 2), "501", "500")
	})
}

func TestACycleIsRefusedThoughItRunsThroughARemovedJob(t *testing.T) {
	onBothStores(t, func(p *pool) {
		must(p.Add(p.Context(), []string{"a", "b", "c"}, []queue.Spec{{}, needing("a"), needing("b")}))
		must(p.Remove(p.Context(), []string{"a"}))
		equal(p, "the cause", p.get("c").Last.Reason, "it needs a, which was removed")
		_, err := p.Add(p.Context(), []string{"a"}, []queue.Spec{needing("c")})
		equal(p, "refused",
			errors.Is(err, queue.ErrRefused) && strings.HasSuffix(err.Error(), "a needs c needs b needs a"), true)
		p.add("a", queue.Spec{})
		p.wantState("c", queue.Waiting)
	})
}

func TestADelayCountsFromTheEndOfTheLastNeed(t *testing.T) {
	onBothStores(t, func(p *pool) {
		p.setBack()
		must(p.Add(p.Context(), []string{"a", "b"},
			[]queue.Spec{{}, {Needs: []queue.Text{"a"}, When: queue.When{Delay: time.Minute}}}))
		p.pass(time.Hour)
		p.finish(p.start("w"), runner.OK)
		p.advance()
		p.pass(time.Minute - 1)
		p.wantState("b", queue.Scheduled)
		p.pass(1)
		p.wantState("b", queue.Ready)
	})
}

func TestTheBacklogDoesNotPassAnUrgentJobWhoseNeedHasJustEnded(t *testing.T) {
	onBothStores(t, func(p *pool) {
		for _, priority := range []int{1, 0, -99} {
			p := open(p.T, p.address, fmt.Sprint(priority))
			low := queue.Spec{Priority: priority - 1}
			must(p.Add(p.Context(), []string{"backlog", "urgent", "need"},
				[]queue.Spec{low, {Needs: []queue.Text{"need"}, Priority: priority}, low}))
			need := p.start("w")
			equal(p, "first", need.Name, "need")
			p.finish(need, runner.OK)
			p.wantNames("taken before the verdict is applied", p.take("w", 2))
			p.advance()
			p.wantNames("taken after", p.take("w", 2), "urgent", "backlog")
		}
	})
}

func TestEachSkipForNeedsIsInTheHistoryOnce(t *testing.T) {
	onBothStores(t, func(p *pool) {
		fail := func() {
			p.finish(p.start("w"), runner.Failed)
			p.advance()
		}
		must(p.Add(p.Context(), []string{"a", "b", "c"}, []queue.Spec{{}, needing("a"), needing("b")}))
		fail()
		equal(p, "after a failure", p.history("c"), "skipped")
		equal(p, "the cause", p.entries("c")[0].Reason, "it needs a, which failed")
		must(p.Retry(p.Context(), []string{"a"}))
		fail()
		must(p.Remove(p.Context(), []string{"a"})) // This changes only the cause.
		p.add("a", queue.Spec{})
		for range 3 {
			p.finish(p.start("w"), runner.OK)
			p.advance()
		}
		equal(p, "in the end", p.history("c"), "skipped, skipped, 1 ok")
		equal(p, "failed runs", p.get("c").FailedRuns(p.Now()), 0)
	})
}
