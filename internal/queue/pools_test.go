package queue_test

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/console"
	"github.com/taskq/taskq/runner"
)

func TestTheSummaryFollowsTheJobs(t *testing.T) {
	onBothStores(t, func(p *pool) {
		clock := p.setBack()
		for i := range queue.RecentFailures + 1 {
			p.add("failing", queue.Spec{})
			must(p.Finish(p.Context(), p.start("w"), nil, queue.Result{Status: runner.Failed, Exit: i}))
		}
		p.add("running", queue.Spec{})
		p.start("w")
		oldest := p.add("low", queue.Spec{Priority: -1}).Added
		p.pass(time.Second)
		p.add("high", queue.Spec{Priority: 1})
		due := p.add("late", queue.Spec{When: queue.When{Delay: time.Second}}).Due
		p.add("later", queue.Spec{When: queue.When{Delay: time.Minute}})
		clock.now = clock.now.Add(time.Minute)

		s := must(p.Summary(p.Context(), 10*time.Second))
		equal(p, "counts", fmt.Sprint(s.Counts), "map[failed:1 ready:2 running:1 scheduled:2]")
		equal(p, "waiting since", s.WaitingSince, oldest)
		equal(p, "next due", s.NextDue.UTC(), due)
		equal(p, "overdue", s.Overdue, 1)
		equal(p, "failures, and the newest", [2]int{len(s.Failures), s.Failures[0].Exit},
			[2]int{queue.RecentFailures, queue.RecentFailures})
	})
}

func TestAPausedPoolGivesOutNoJobs(t *testing.T) {
	onBothStores(t, func(p *pool) {
		equal(p, "error", p.SetPaused(p.Context(), true), nil)
		p.add("job", queue.Spec{})
		p.wantNames("taken", p.take("w", 1))
		equal(p, "paused", must(p.Summary(p.Context(), 0)).Paused, true)
		other := open(p.T, p.address, "other")
		other.add("job", queue.Spec{})
		other.start("w")
		var listing strings.Builder
		c := console.Console{Queue: must(console.Open(p.Context(), p.address, "default")), Stdout: &listing}
		equal(p, "error", errors.Join(c.ListPools(p.Context(), false), c.Queue.Close()), nil)
		equal(p, "pools", strings.Join(strings.Fields(listing.String())[6:], " "),
			"default 1 1 0 1 paused other 1 0 1 1 healthy")
		equal(p, "error", p.SetPaused(p.Context(), false), nil)
		p.wantNames("taken afterwards", p.take("w", 1), "job")
	})
}

func TestBlobsLastAsLongAsTheirOwnersLease(t *testing.T) {
	onBothStores(t, func(p *pool) {
		blob := func(owner, hash string) string { return string(must(p.Blob(p.Context(), owner, hash))) }
		for _, put := range [][2]string{{"a", "1"}, {"a", "2"}, {"b", "1"}} {
			equal(p, "error", p.PutBlob(p.Context(), put[0], put[1], []byte(put[0]+"\x00"+put[1]), time.Hour), nil)
		}
		equal(p, "error", p.DropBlobs(p.Context(), "a", "1"), nil)
		equal(p, "after a drop", blob("a", "1")+blob("a", "2"), "a\x002")
		equal(p, "error", p.KeepBlobs(p.Context(), "a", 0), nil)
		equal(p, "after the lease", blob("a", "2")+blob("b", "1"), "b\x001")
	})
}

func TestATallyHasTheFirstJobOfEachPriority(t *testing.T) {
	onBothStores(t, func(p *pool) {
		for _, priority := range []int{queue.MostPriority, 1, 0, -1, -queue.MostPriority} {
			name, spec := strconv.Itoa(priority), queue.Spec{Priority: priority}
			must(p.Add(p.Context(), []string{name, name + " later"}, []queue.Spec{spec, spec}))
		}
		var heads []string
		for _, head := range must(p.Tally(p.Context(), time.Time{})).Heads {
			heads = append(heads, head.Name)
		}
		slices.Sort(heads)
		equal(p, "heads", strings.Join(heads, " "), "-1 -100 0 1 100")
	})
}
