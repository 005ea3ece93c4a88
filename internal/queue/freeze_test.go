package queue_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/console"
	"github.com/taskq/taskq/runner"
)

// raced is a store with a worker that runs jobs after each change.
type raced struct {
	queue.Store
	worker *pool
	// early gives it a turn before each change too.
	early bool
	ran   []string
}

func (p *pool) raced() *raced { return &raced{Store: p.Store, worker: open(p.T, p.address, "default")} }

func (s *raced) Commit(ctx context.Context, changes ...queue.Change) error {
	if s.early {
		s.work(1)
	}
	defer s.work(3)
	return s.Store.Commit(ctx, changes...)
}

func (s *raced) work(jobs int) string {
	for range jobs {
		s.worker.advance()
		for _, j := range s.worker.take("w", 1) {
			s.ran = append(s.ran, fmt.Sprint(j.Name, " v", j.Version))
			s.worker.finish(j, runner.OK)
		}
	}
	return strings.Join(s.ran, ", ")
}

// apart returns "!first" and "last", with enough delayed jobs between to put them into different steps.
func apart(first, last queue.Spec) ([]string, []queue.Spec) {
	names := slices.Concat([]string{"!first"}, countdown(499), []string{"last"})
	specs := slices.Repeat([]queue.Spec{{When: queue.When{Delay: time.Hour}}}, len(names))
	specs[0], specs[500] = first, last
	return names, specs
}

func TestALargeAddStartsNoOldDependantOnANewNeed(t *testing.T) {
	onBothStores(t, func(p *pool) {
		p.add("!first", queue.Spec{})
		p.add("last", needing("!first"))
		p.finish(p.start("w"), runner.Failed)
		p.settleAsAWorker()
		store := p.raced()
		names, specs := apart(queue.Spec{}, needing("!first"))
		must(queue.Queue{Store: store}.Add(p.Context(), names, specs))
		equal(p, "ran", store.work(3), "!first v2, last v2")
	})
}

func TestALargeAddStartsItsMostUrgentJobFirst(t *testing.T) {
	onBothStores(t, func(p *pool) {
		store := p.raced()
		names, specs := apart(queue.Spec{}, queue.Spec{Priority: 9})
		must(queue.Queue{Store: store}.Add(p.Context(), names, specs))
		equal(p, "ran", store.work(3), "last v1, !first v1")
	})
}

func TestALargeCancelReachesTheDependantsOfItsFirstStep(t *testing.T) {
	onBothStores(t, func(p *pool) {
		names, specs := apart(queue.Spec{When: queue.When{Delay: time.Hour}}, needing("!first"))
		must(p.Add(p.Context(), names, specs))
		must(queue.Queue{Store: p.raced()}.Cancel(p.Context(), names))
		equal(p, "jobs", p.counts(), "map[cancelled:501]")
	})
}

func TestABusyWorkerDelaysNoCancelAndFalsifiesNoCount(t *testing.T) {
	onBothStores(t, func(p *pool) {
		for count, want := range map[int]int{11: 11, 2: 0} {
			must(p.Add(p.Context(), countdown(count), make([]queue.Spec, count)))
			store := p.raced()
			store.early = true
			applied := must(queue.Queue{Store: store}.Apply(p.Context(),
				queue.Selection{Names: countdown(count)}, queue.Queue.Cancel))
			equal(p, "cancelled", len(applied.Changed), want)
			equal(p, "ran", len(store.ran), count-want)
		}
	})
}

func TestPruningStartsNoJobThatItRemoves(t *testing.T) {
	onBothStores(t, func(p *pool) {
		file := filepath.Join(p.TempDir(), "jobs.yaml")
		equal(p, "error", os.WriteFile(file, nil, 0o600), nil)
		deploy := func(store queue.Store, jobs ...job.Job) {
			batch := must(console.BatchOf(func(yield func(job.Job, error) bool) {
				for _, j := range jobs {
					if !yield(j, nil) {
						return
					}
				}
			}))
			equal(p, "error", batch.From(file, false, console.Prune), nil)
			c := console.Console{
				Queue: console.Connection{Queue: queue.Queue{Store: store}}, Stdout: io.Discard, Stderr: io.Discard,
			}
			equal(p, "error", c.Add(p.Context(), batch), nil)
		}
		deploy(p.Store, job.Job{Name: "build"}, job.Job{Name: "dropped", Needs: []string{"build"}})
		store := p.raced()
		deploy(store, job.Job{Name: "build"})
		equal(p, "ran", store.work(3), "build v2")
	})
}

func TestAFreezeEndsWhenEachHolderHasLeftOrLapsed(t *testing.T) {
	onBothStores(t, func(p *pool) {
		p.add("job", queue.Spec{})
		freeze := func(holder string, lease time.Duration) {
			equal(p, "error", p.Freeze(p.Context(), holder, lease), nil)
		}
		freeze("killed", time.Millisecond)
		freeze("first", time.Hour)
		freeze("second", time.Hour)
		freeze("second", 0)
		p.wantNames("taken while one is left", p.take("w", 1))
		time.Sleep(2 * time.Millisecond)
		freeze("first", 0)
		p.wantNames("taken", p.take("w", 1), "job")
	})
}

func TestARefusedCommandEndsItsFreeze(t *testing.T) {
	onBothStores(t, func(p *pool) {
		p.add("job", queue.Spec{})
		_, err := p.Cancel(p.Context(), countdown(11))
		equal(p, "refused", err != nil, true)
		p.wantNames("taken", p.take("w", 1), "job")
	})
}
