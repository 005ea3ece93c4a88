package runner_test

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/taskq/taskq/runner"
)

const seeds = 300

func tenths(random *rand.Rand, most int) time.Duration {
	return time.Duration(random.IntN(most+1)) * second / 10
}

func TestBoundOrderAndNeverEarly(t *testing.T) {
	for seed := range uint64(seeds) {
		random := rand.New(rand.NewPCG(seed, 1))
		limit, tasks := 1+random.IntN(5), make([]task, 1+random.IntN(40))
		for i := range tasks {
			tasks[i] = task{Value: work{takes: tenths(random, 10)},
				Delay: tenths(random, 20) * time.Duration(random.IntN(2))}
		}
		h := simulate(t, options{Limit: limit}, time.Hour, tasks...)

		slots, previous, freed := map[int]bool{}, -1, h.began
		for _, e := range h.events {
			if e.Kind == runner.Ended {
				delete(slots, e.Slot)
				freed = e.End
			}
			if e.Kind != runner.Started {
				continue
			}
			delay := tasks[e.ID].Delay
			switch due := h.began.Add(delay); {
			case e.Slot < 1 || e.Slot > limit || slots[e.Slot]:
				t.Fatalf("seed %d: task %d took slot %d of %d beside %v", seed, e.ID, e.Slot, limit, slots)
			case e.Start.Before(due):
				t.Fatalf("seed %d: task %d started early", seed, e.ID)
			case e.Start.After(due) && !e.Start.Equal(freed):
				t.Fatalf("seed %d: task %d waited beside a free slot", seed, e.ID)
			case previous >= 0 && (delay < tasks[previous].Delay || delay == tasks[previous].Delay && e.ID < previous):
				t.Fatalf("seed %d: task %d started after task %d", seed, e.ID, previous)
			}
			slots[e.Slot], previous = true, e.ID
		}
		if h.counts != (runner.Counts{OK: len(tasks)}) {
			t.Fatalf("seed %d: %+v of %d tasks", seed, h.counts, len(tasks))
		}
	}
}

// randomGraph has no cycle, though a task may come before its needs.
func randomGraph(random *rand.Rand) []task {
	tasks := make([]task, 1+random.IntN(30))
	order := random.Perm(len(tasks))
	for rank, i := range order {
		tasks[i] = task{
			Name: strconv.Itoa(i), Value: work{takes: tenths(random, 10), fails: max(0, random.IntN(8)-4)},
			Delay: tenths(random, 3), Retries: random.IntN(3), Backoff: tenths(random, 5),
			AllowFailure: random.IntN(8) == 0,
		}
		for range min(rank, random.IntN(4)) {
			tasks[i].Needs = append(tasks[i].Needs, strconv.Itoa(order[random.IntN(rank)]))
		}
	}
	return tasks
}

// expectedStatus is the rule that the runner must agree with.
func expectedStatus(tasks []task, id int) runner.Status {
	for _, name := range tasks[id].Needs {
		need, _ := strconv.Atoi(name)
		status := expectedStatus(tasks, need)
		if status == runner.Skipped || status == runner.Failed && !tasks[need].AllowFailure {
			return runner.Skipped
		}
	}
	if tasks[id].Value.fails > tasks[id].Retries {
		return runner.Failed
	}
	return runner.OK
}

func TestGraphsEndOnceAndAfterTheirNeeds(t *testing.T) {
	for seed := range uint64(seeds) {
		random := rand.New(rand.NewPCG(seed, 2))
		tasks := randomGraph(random)
		// A deadlock would last until the interrupt, and end as cancelled.
		h := simulate(t, options{Limit: int(seed % 3)}, time.Hour, tasks...)
		for id, status := range finalStatuses(t, seed, tasks, h) {
			if want := expectedStatus(tasks, id); status != want {
				t.Fatalf("seed %d: task %d is %s, want %s", seed, id, status, want)
			}
		}
	}
}

func TestHaltedGraphsEndOnce(t *testing.T) {
	for seed := range uint64(seeds) {
		random := rand.New(rand.NewPCG(seed, 3))
		tasks, interrupt := randomGraph(random), tenths(random, 80)+time.Millisecond
		rules := options{Limit: random.IntN(4), FailFast: seed%4 == 0, MaxFailures: random.IntN(3),
			Spacing: tenths(random, 1)}
		h := simulate(t, rules, interrupt, tasks...)
		finalStatuses(t, seed, tasks, h)
		for _, e := range h.events {
			if e.Start.Sub(h.began) > interrupt {
				t.Fatalf("seed %d: task %d started after the interrupt", seed, e.ID)
			}
		}
	}
}

// finalStatuses checks that each task ends once, and starts after its needs.
func finalStatuses(t *testing.T, seed uint64, tasks []task, h history) map[int]runner.Status {
	t.Helper()
	final := map[int]runner.Status{}
	for _, e := range h.events {
		if final[e.ID] != "" {
			t.Fatalf("seed %d: task %d has an event after its end", seed, e.ID)
		}
		for _, name := range tasks[e.ID].Needs {
			if need, _ := strconv.Atoi(name); e.Kind == runner.Started && final[need] == "" {
				t.Fatalf("seed %d: task %d started before task %d ended", seed, e.ID, need)
			}
		}
		if e.Final {
			final[e.ID] = e.Status
		}
	}
	if c := h.counts; len(final) != len(tasks) || c.OK+c.Failed+c.Allowed+c.Skipped+c.Cancelled != len(tasks) {
		t.Fatalf("seed %d: %d of %d tasks ended: %+v", seed, len(final), len(tasks), c)
	}
	return final
}
