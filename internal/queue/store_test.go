package queue_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/runner"
)

func TestAnyBytesSurvive(t *testing.T) {
	onBothStores(t, func(p *pool) {
		var every []byte
		for b := range 255 {
			every = append(every, byte(b+1))
		}
		text := string(every) + `\x41 \" é` + "\u2028\ufffd"
		spec := queue.Spec{
			Command: queue.Command{
				Cmd: text, Argv: []string{text, "", "\x00"}, Env: []string{text}, Dir: text, Shell: text,
			},
		}
		p.add(text, spec)
		claimed := p.start("w")
		if string(claimed.Name) != text || !reflect.DeepEqual(claimed.Spec, spec) {
			p.Fatalf("got %+v", claimed)
		}
		written := []queue.Chunk{{End: 255, Data: every}, {End: 256, Stderr: true, Data: []byte{0}}}
		must(p.Write(p.Context(), claimed, written))
		if got := must(p.Store.Output(p.Context(), text, allOutput)); !reflect.DeepEqual(got, written) {
			p.Fatalf("got %+v", got)
		}
	})
}

func TestTheReadyQueueIsFirstInFirstOut(t *testing.T) {
	onBothStores(t, func(p *pool) {
		must(p.Add(p.Context(), []string{"z", "10", "9"}, make([]queue.Spec, 3)))
		p.add("a", queue.Spec{})
		p.wantNames("listed", must(p.Jobs(p.Context())), "z", "10", "9", "a")
		p.wantNames("the first worker's", p.take("one", 3), "z", "10", "9")
		p.wantNames("the second's", p.take("two", 3), "a")
		p.wantNames("left", p.take("two", 3))
		p.wantNames("held", must(p.Held(p.Context(), "two")), "a")
	})
}

func TestJobsDueTogetherKeepTheirOrder(t *testing.T) {
	onBothStores(t, func(p *pool) {
		later := queue.Spec{When: queue.When{Delay: 20 * time.Millisecond}}
		must(p.Add(p.Context(), []string{"z", "10", "9"}, []queue.Spec{later, later, later}))
		time.Sleep(30 * time.Millisecond)
		if _, _, err := p.Advance(p.Context()); err != nil {
			p.Fatal(err)
		}
		p.wantNames("taken", p.take("w", 3), "z", "10", "9")
	})
}

func TestNothingIsDueEarly(t *testing.T) {
	onBothStores(t, func(p *pool) {
		added := p.add("later", queue.Spec{When: queue.When{Delay: time.Hour}})
		due, next, err := p.Due(p.Context(), 10)
		if late := next.Sub(added.Due); err != nil || len(due) > 0 || late < 0 || late > time.Microsecond {
			p.Fatalf("due %v, next %v, error %v; want only %v", due, next, err, added.Due)
		}
		p.wantNames("taken", p.take("w", 1))
	})
}

func TestCommitIsAllOrNothing(t *testing.T) {
	onBothStores(t, func(p *pool) {
		p.add("old", queue.Spec{})
		fresh := func(name string) queue.Change {
			return queue.Change{Name: name, Revision: "r", Data: []byte("{}"), Move: queue.Back}
		}
		equal(p, "a conflict", errors.Is(p.Commit(p.Context(), fresh("new"), fresh("old")), queue.ErrConflict), true)
		p.wantNames("listed", must(p.Jobs(p.Context())), "old")
	})
}

// resending is a store whose every commit arrives twice, as after a lost answer.
type resending struct {
	queue.Store
	between func()
}

func (s resending) Commit(ctx context.Context, changes ...queue.Change) error {
	if err := s.Store.Commit(ctx, changes...); err != nil {
		return err
	}
	s.between()
	return s.Store.Commit(ctx, changes...)
}

func TestAResentCommitActsOnce(t *testing.T) {
	onBothStores(t, func(p *pool) {
		p.Store = resending{p.Store, func() {}}
		p.add("job", queue.Spec{})
		claimed := p.start("w")
		p.wantNames("a second entry", p.take("w", 1))
		must(p.Finish(p.Context(), claimed, []queue.Chunk{{End: 1, Data: []byte("x")}},
			queue.Result{Status: runner.OK}))
		equal(p, "chunks", len(must(p.Store.Output(p.Context(), "job", allOutput))), 1)
		must(p.Remove(p.Context(), []string{"job"}))
	})
}

func TestAResentAddDoesNotRunAgainAJobThatRanMeanwhile(t *testing.T) {
	onBothStores(t, func(p *pool) {
		submitter := queue.Queue{Store: resending{p.Store, func() { p.finish(p.start("w"), runner.OK) }}}
		must(submitter.Add(p.Context(), []string{"job"}, []queue.Spec{{}}))
		p.wantState("job", "ok")
	})
}

func TestEachJobGoesToOneWorker(t *testing.T) {
	onBothStores(t, func(p *pool) {
		const jobs = 60
		var names []string
		for i := range jobs {
			names = append(names, fmt.Sprint(i))
		}
		must(p.Add(p.Context(), names, make([]queue.Spec, jobs)))
		var workers sync.WaitGroup
		claims := make(chan queue.Text, 10*jobs)
		for _, worker := range []string{"a", "b", "c"} {
			own := open(p.T, p.address, "default")
			workers.Go(func() {
				for taken := own.take(worker, 4); len(taken) > 0; taken = own.take(worker, 4) {
					for _, record := range must(own.Claim(p.Context(), worker, taken)) {
						claims <- record.Name
					}
				}
			})
		}
		workers.Wait()
		equal(p, "claims", len(claims), jobs)
		for _, name := range names {
			p.wantState(name, queue.Running)
		}
	})
}

func TestADeadWorkersJobGoesFirstAndItsResultIsRefused(t *testing.T) {
	onBothStores(t, func(p *pool) {
		must(p.Add(p.Context(), []string{"lost", "waiting"}, make([]queue.Spec, 2)))
		stale := p.start("dead")
		p.wantNames("reclaimed from the living", must(p.Reclaim(p.Context())))
		p.die("dead")
		p.wantNames("taken by the dead", must(p.Start(p.Context(), "dead", 1)))
		equal(p, "workers", len(must(p.Workers(p.Context()))), 0)
		p.wantNames("reclaimed", must(p.Reclaim(p.Context())), "lost")

		again := p.start("alive")
		equal(p, "first in line", again.Name, "lost")
		_, err := p.Finish(p.Context(), stale, nil, queue.Result{Status: runner.Failed})
		equal(p, "the stale result's error", err, queue.ErrNotOwner)
		equal(p, "state", p.finish(again, runner.OK).State, "ok")
	})
}

func TestThePulseTellsWhatNeedsAttention(t *testing.T) {
	onBothStores(t, func(p *pool) {
		var created time.Time
		pulse := func() queue.Pulse {
			got := must(p.Beat(p.Context(), queue.Worker{Name: "w", Lease: time.Hour}))
			created = cmp.Or(created, got.Created)
			equal(p, "created once", !created.IsZero() && got.Created.Equal(created), true)
			got.Created = time.Time{}
			return got
		}
		equal(p, "idle", pulse(), queue.Pulse{})
		p.add("job", queue.Spec{})
		equal(p, "after add", pulse(), queue.Pulse{Waiting: true})
		p.start("other")
		p.die("other")
		equal(p, "after a death", pulse(), queue.Pulse{Dead: true})
		must(p.Reclaim(p.Context()))
		must(p.Reclaim(p.Context()))
		equal(p, "after reclaiming", pulse(), queue.Pulse{Waiting: true})
		claimed := p.start("w")
		equal(p, "running", pulse(), queue.Pulse{Holding: true})
		expires := p.finish(claimed, runner.OK).Expires
		equal(p, "next is the expiry", pulse().Next.Sub(expires).Abs() <= time.Microsecond, true)
	})
}

func TestUnfinishedCountsOneOffJobs(t *testing.T) {
	onBothStores(t, func(p *pool) {
		left := func() int { return must(p.Awaited(p.Context())) }
		p.add("now", queue.Spec{})
		p.add("later", queue.Spec{When: queue.When{Delay: time.Hour}})
		p.add("repeat", queue.Spec{When: queue.When{Every: time.Hour}})
		equal(p, "added", left(), 2)
		p.finish(p.start("w"), runner.Failed)
		equal(p, "one finished", left(), 1)
		must(p.Pause(p.Context(), []string{"later"}))
		equal(p, "one paused", left(), 0)
	})
}

func TestOnlyTheLastOutputIsKept(t *testing.T) {
	onBothStores(t, func(p *pool) {
		p.add("job", queue.Spec{})
		record := p.start("w")
		const half = queue.OutputCap / 2
		for _, letter := range []string{"a", "b", "c"} {
			chunk := queue.Chunk{End: record.Output.End + half, Data: bytes.Repeat([]byte(letter), half)}
			record = must(p.Write(p.Context(), record, []queue.Chunk{chunk}))
		}
		var text strings.Builder
		var dropped int64
		equal(p, "error",
			p.Copy(p.Context(), record, &queue.Reader{Stdout: &text, Dropped: func(n int64) { dropped += n }}), nil)
		equal(p, "dropped", dropped, half)
		equal(p, "the rest is whole", text.String() == strings.Repeat("b", half)+strings.Repeat("c", half), true)
		must(p.Remove(p.Context(), []string{"job"}))
		equal(p, "chunks after rm", len(must(p.Store.Output(p.Context(), "job", allOutput))), 0)
	})
}

func TestPoolsAreApart(t *testing.T) {
	onBothStores(t, func(p *pool) {
		p.add("job", queue.Spec{})
		other := open(p.T, p.address, "other")
		other.wantNames("taken", other.take("w", 1))
		other.wantNames("listed", must(other.Jobs(p.Context())))
		equal(p, "workers", len(must(p.Workers(p.Context()))), 0)
		_, err := other.Remove(p.Context(), []string{"job"})
		equal(p, "rm is refused", errors.Is(err, queue.ErrRefused), true)
	})
}

func TestWatchHearsAnotherConnection(t *testing.T) {
	onBothStores(t, func(p *pool) {
		news := queue.NewBell()
		defer must(p.Watch(p.Context(), func(queue.Topic, string) { news.Ring() }, queue.TopicReady))()
		open(p.T, p.address, "default").add("job", queue.Spec{})
		select {
		case <-news:
		case <-time.After(30 * time.Second):
			p.Fatal("no news")
		}
	})
}

func TestAResentResultIsKnownForTheOneThatWasRecorded(t *testing.T) {
	onBothStores(t, func(p *pool) {
		p.add("ends", queue.Spec{})
		p.add("tries again", queue.Spec{Retries: 1, Backoff: time.Hour})
		p.add("replaced", queue.Spec{})
		ends, triesAgain, replaced := p.start("w"), p.start("w"), p.start("w")
		p.add("replaced", queue.Spec{})
		for _, claimed := range []*queue.Record{ends, triesAgain, replaced} {
			first := p.finish(claimed, runner.Failed)
			again, err := p.Finish(p.Context(), claimed, nil, queue.Result{Status: runner.Failed})
			equal(p, "the error for "+string(claimed.Name), err, nil)
			equal(p, "revision", again.Revision, first.Revision)
			sameRun := func(a, b queue.Entry) bool { return a.Attempt.Run == b.Attempt.Run && a.Status == b.Status }
			equal(p, "the same has ended", slices.EqualFunc(again.JustEnded, first.JustEnded, sameRun), true)
		}
	})
}
