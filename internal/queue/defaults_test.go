package queue_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/dev/redistest"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/console"
	"github.com/taskq/taskq/runner"
)

func TestTheFirstAddRefusesAServerThatCanLoseJobs(t *testing.T) {
	t.Parallel()
	url := redistest.Start(t, "appendonly no").URL()
	p, server := open(t, url, "default"), redistest.Client(t, url)
	p.take("w", 0) // A worker creates the pool.
	add := func(address, pool string) string {
		c := console.Console{
			Queue: must(console.Open(t.Context(), address, pool)), Stdout: io.Discard, Stderr: io.Discard,
		}
		defer c.Queue.Close()
		return fmt.Sprint(c.Add(t.Context(), must(console.BatchOfCommand("", "true", nil, console.Change{}))))
	}
	equal(p, "without persistence", strings.Contains(add(url, "default"), "appendonly no"), true)
	equal(p, "accepted", add(url+"?durable=no", "default"), "<nil>")
	equal(p, "in a pool that holds jobs", add(url, "default"), "<nil>")
	must(server.ConfigSet(t.Context(), "appendonly", "yes").Result())
	must(server.ConfigSet(t.Context(), "maxmemory-policy", "allkeys-lru").Result())
	equal(p, "with eviction", strings.Contains(add(url, "other"), "allkeys-lru"), true)
	must(server.ConfigSet(t.Context(), "maxmemory-policy", "volatile-lru").Result())
	equal(p, "with eviction of other keys", add(url, "other"), "<nil>")
}

func TestTheManualsRulesLetAUserThroughASentinel(t *testing.T) {
	t.Parallel()
	rules := regexp.MustCompile("`(&\\*[^`]*)`").FindSubmatch(must(os.ReadFile("../../docs/operating.md")))[1]
	master := strings.Replace(redistest.Start(t).Addr, ":", " ", 1)
	sentinel := redistest.StartSentinel(t, "sentinel monitor jobs "+master+" 1", "user jobs on >secret "+string(rules))
	p := open(t, "redis://jobs:secret@"+sentinel.Addr+"?master_name=jobs", "default")
	equal(p, "state", p.add("job", queue.Spec{}).State, queue.Ready)
}

// expiring is a store in which the clock jumps, and a job succeeds, while a wait looks on.
type expiring struct {
	queue.Store
	meanwhile func()
}

func (s expiring) Awaited(ctx context.Context) (int, error) {
	s.meanwhile()
	return s.Store.Awaited(ctx)
}

func TestAWaitCountsAFailureThatExpiresMeanwhile(t *testing.T) {
	onBothStores(t, func(p *pool) {
		p.setBack()
		p.add("brief", queue.Spec{Keep: time.Millisecond})
		p.finish(p.start("w"), runner.Failed)
		p.pass(time.Second)
		store := expiring{p.Store, func() { p.pass(time.Minute) }}
		c := console.Console{Queue: console.Connection{Queue: queue.Queue{Store: store}}, Stderr: io.Discard}
		equal(p, "failed", must(c.Wait(p.Context(), nil)), true)
		equal(p, "the job", p.get("brief"), nil)
	})
}

func TestASkippedJobStaysAsLongAsARetryCanBringItBack(t *testing.T) {
	onBothStores(t, func(p *pool) {
		p.setBack()
		middle := queue.Spec{Needs: []queue.Text{"a"}, Keep: time.Minute}
		must(p.Add(p.Context(), []string{"a", "b", "c"}, []queue.Spec{{}, middle, needing("b")}))
		p.finish(p.start("w"), runner.Failed)
		p.advance()
		p.pass(time.Hour)
		must(p.Retry(p.Context(), []string{"a"}))
		equal(p, "after a retry", p.counts(), "map[ready:1 waiting:2]")
		p.finish(p.start("w"), runner.Failed)
		p.advance()
		p.pass(time.Hour)
		p.pass(queue.DefaultKeep)
		p.advance()
		p.pass(queue.DefaultKeep)
		equal(p, "in the end", p.counts(), "map[]")
	})
}

func TestAChangedRepeatKeepsItsPhaseAfterItsDate(t *testing.T) {
	p, pass := withClock(t, noon)
	spec := queue.Spec{When: queue.When{At: "2003-01-01 12:30", TZ: "UTC", Every: time.Hour}}
	first := p.add("job", spec).Next()
	pass(40 * time.Minute)
	p.finish(p.start("w"), runner.OK)
	spec.Cmd = "new"
	equal(p, "with another command", p.add("job", spec).Next().Sub(first), time.Hour)
	spec.When.Every = 2 * time.Hour
	equal(p, "with another interval", p.add("job", spec).Next().Sub(first), 2*time.Hour)
}

func TestNoJobRunsUneditedDuringAnEditOfMany(t *testing.T) {
	onBothStores(t, func(p *pool) {
		must(p.Add(p.Context(), countdown(11), make([]queue.Spec, 11)))
		store := p.raced()
		store.early = true
		must(queue.Queue{Store: store}.Edit(p.Context(), countdown(11), func(s *queue.Spec) (bool, error) {
			s.Cmd = "new"
			return false, nil
		}))
		equal(p, "ran", store.work(2), "11 v2, 10 v2")
	})
}

func TestAPriorityRunsDownALongChainInFewSteps(t *testing.T) {
	t.Parallel()
	p := open(t, filepath.Join(t.TempDir(), "queue.db"), "default")
	names, specs := countdown(300), make([]queue.Spec, 300)
	for i := 1; i < len(names); i++ {
		specs[i] = needing(queue.Text(names[i-1]))
	}
	must(p.Add(p.Context(), names, specs))
	urgent := queue.Spec{Needs: []queue.Text{"1"}, Priority: 7}
	must(queue.Queue{
		Store: &killable{Store: p.Store, steps: 2},
	}.Add(p.Context(), []string{"end"}, []queue.Spec{urgent}))
	equal(p, "the priority of the first", p.get("300").Priority(), 7)
}
