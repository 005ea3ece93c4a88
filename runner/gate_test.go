package runner_test

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/taskq/taskq/runner"
)

func uses(names ...string) (all []runner.Use) {
	for _, name := range names {
		all = append(all, runner.Use{Resource: name, Units: 1})
	}
	return all
}

func TestOrderSlotsAndResources(t *testing.T) {
	one, resources := takes(1), map[string]int{"db": 1, "port": 1, "gpu": 2}
	for _, test := range []struct {
		name  string
		limit int
		tasks []task
		want  string
	}{
		{"priority, then rank, then the order given", 1,
			[]task{{Name: "low", Priority: -1, Rank: 9}, {Name: "a"}, {Name: "b"}, {Name: "long", Rank: 5},
				{Name: "high", Priority: 1}},
			"high 0-0 ok, long 0-0 ok, a 0-0 ok, b 0-0 ok, low 0-0 ok"},
		{"needs inherit a priority, and are never lowered", 1,
			[]task{{Name: "other", Priority: 1}, {Name: "root", Priority: -5},
				{Name: "middle", Needs: []string{"root"}},
				{Name: "top", Priority: 2, Needs: []string{"middle"}},
				{Name: "low", Priority: -9, Needs: []string{"other"}}, {Name: "plain"}},
			"root 0-0 ok, middle 0-0 ok, top 0-0 ok, other 0-0 ok, plain 0-0 ok, low 0-0 ok"},
		{"a task with no work takes no slot, and no turn from its dependant", 1,
			[]task{{Name: "a", Value: one}, {Name: "b", Value: one}, {Name: "all", Empty: true, Delay: second / 2},
				{Name: "urgent", Needs: []string{"all"}, Priority: 1}},
			"all 0.5-0.5 ok, a 0-1 ok, urgent 1-1 ok, b 1-2 ok"},
		{"nothing passes a wide task", 3,
			[]task{{Name: "a", Value: takes(2)}, {Name: "wide", Slots: 9, Value: one}, {Name: "b", Value: one}},
			"a 0-2 ok, wide 2-3 ok, b 3-4 ok"},
		{"a task that waits for a resource holds no slot", 2,
			[]task{{Name: "a", Uses: uses("db"), Value: takes(3)},
				{Name: "wide", Slots: 2, Uses: uses("db"), Value: one}, {Name: "b", Value: one}},
			"b 0-1 ok, a 0-3 ok, wide 3-4 ok"},
		{"nor does it hold its other resources", 0,
			[]task{{Name: "a", Uses: uses("port"), Value: takes(3)},
				{Name: "both", Uses: uses("db", "port"), Value: one}, {Name: "b", Uses: uses("db"), Value: one}},
			"b 0-1 ok, a 0-3 ok, both 3-4 ok"},
		{"nothing passes one that wants more units", 0,
			[]task{{Name: "a", Uses: uses("gpu"), Value: one},
				{Name: "two", Uses: []runner.Use{{Resource: "gpu", Units: 2}}, Value: one},
				{Name: "b", Uses: uses("gpu"), Value: one}},
			"a 0-1 ok, two 1-2 ok, b 2-3 ok"},
		{"a backoff holds no resource", 0,
			[]task{{Name: "a", Uses: uses("db"), Value: fails(1), Retries: 1, Backoff: 5 * second},
				{Name: "b", Uses: uses("db"), Value: one}},
			"a 0-1 failed, b 1-2 ok, a 6-7 ok"},
	} {
		got := simulate(t, options{Limit: test.limit, Resources: resources}, time.Hour, test.tasks...).ends()
		if got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", test.name, got, test.want)
		}
	}
}

func TestALaterTaskRaisesANeedThatIsAlreadyReady(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var order []string
		run := runner.New(perform, options{Limit: 1, Observe: func(e event) {
			if e.Kind == runner.Started {
				order = append(order, e.Value.name)
			}
		}})
		for _, name := range []string{"a", "b", "need"} {
			_ = run.Add(task{Name: name, Value: work{name: name}})
		}
		_ = run.Add(task{Priority: 1, Needs: []string{"need"}, Value: work{name: "urgent"}})
		run.Close()
		run.Run(t.Context())
		if got := strings.Join(order, " "); got != "need urgent a b" {
			t.Error(got)
		}
	})
}

func TestAddRefusesUsesThatCannotBeMet(t *testing.T) {
	for want, bad := range map[string]task{
		"does not exist": {Uses: uses("gpu")},
		"which has 1":    {Uses: []runner.Use{{Resource: "db", Units: 2}}},
		"twice":          {Uses: uses("db", "db")},
		"is a service":   {Uses: uses("db"), Service: true},
	} {
		run := runner.New(perform, options{Resources: map[string]int{"db": 1}})
		if err := run.Add(bad); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func randomUses(random *rand.Rand, resources map[string]int) (all []runner.Use) {
	for _, i := range random.Perm(len(resources))[:random.IntN(len(resources)+1)] {
		name := strconv.Itoa(i)
		all = append(all, runner.Use{Resource: name, Units: 1 + random.IntN(resources[name])})
	}
	return all
}

func randomResources(random *rand.Rand) map[string]int {
	return map[string]int{"0": 1, "1": 1 + random.IntN(2), "2": 1 + random.IntN(4)}
}

// pool is a set of tokens that nobody else takes from.
type pool struct{ size, held, idle int }

func (p *pool) Hold(n int, _ func()) int {
	p.held = min(n, p.size)
	return p.held
}

func (p *pool) Idle() { p.idle++ }

func TestNoLimitIsPassedAndNothingDeadlocks(t *testing.T) {
	for seed := range uint64(seeds) {
		random := rand.New(rand.NewPCG(seed, 5))
		tasks, limit, resources := randomGraph(random), 1+random.IntN(6), randomResources(random)
		for i := range tasks {
			e := &tasks[i]
			e.Priority, e.Rank, e.Slots, e.Uses = random.IntN(3)-1, random.Int64N(2), random.IntN(4),
				randomUses(random, resources)
		}
		rules, tokens := options{Limit: limit, Resources: resources, Spacing: tenths(random, 1)}, &pool{size: limit - 1}
		if seed%3 == 0 {
			rules.Limit, rules.Tokens = 0, tokens
		}
		type unit struct {
			resource string
			number   int
		}
		var mu sync.Mutex
		slots, held := 0, map[unit]bool{}
		account := func(a runner.Attempt[work], sign int) {
			mu.Lock()
			defer mu.Unlock()
			slots += sign * min(max(tasks[a.ID].Slots, 1), limit)
			for _, use := range tasks[a.ID].Uses {
				for _, number := range a.Units[use.Resource] {
					if u := (unit{use.Resource, number}); held[u] == (sign > 0) || number >= resources[u.resource] {
						t.Errorf("seed %d: task %d was given %v", seed, a.ID, u)
					}
					held[unit{use.Resource, number}] = sign > 0
				}
				if len(a.Units[use.Resource]) != use.Units {
					t.Errorf("seed %d: task %d was given %v for %v", seed, a.ID, a.Units, use)
				}
			}
			if slots > limit {
				t.Errorf("seed %d: %d slots of %d are in use", seed, slots, limit)
			}
		}
		h := simulateWith(t, func(ctx context.Context, a runner.Attempt[work]) runner.Result {
			account(a, +1)
			defer account(a, -1)
			return perform(ctx, a)
		}, rules, time.Hour, tasks...)
		for id, status := range finalStatuses(t, seed, tasks, h) {
			if want := expectedStatus(tasks, id); status != want || tokens.held != 0 {
				t.Fatalf("seed %d: task %d is %s, want %s; %d tokens were kept", seed, id, status, want, tokens.held)
			}
		}
		// An interrupt takes tasks out of every queue.
		finalStatuses(t, seed, tasks, simulate(t, rules, tenths(random, 30), tasks...))
	}
}

func TestNoTaskStarvesBehindLaterOnes(t *testing.T) {
	const later, mostPassing = 300, 100
	for seed := range uint64(seeds / 3) {
		random := rand.New(rand.NewPCG(seed, 6))
		resources, tasks := randomResources(random), make([]task, 3+1+later)
		for i := range tasks {
			tasks[i] = task{Value: work{takes: second + tenths(random, 10)}, Uses: uses(strconv.Itoa(i % 3))}
		}
		const greedy = 3
		tasks[greedy].Slots, tasks[greedy].Uses = random.IntN(9), randomUses(random, resources)
		h := simulate(t, options{Limit: random.IntN(8), Resources: resources}, time.Hour, tasks...)
		passing := 0
		for _, e := range h.events[:slices.IndexFunc(h.events, func(e event) bool { return e.ID == greedy })] {
			if e.Kind == runner.Started {
				passing++
			}
		}
		if passing > mostPassing || h.counts.OK != len(tasks) {
			t.Fatalf("seed %d: %d tasks started before one that uses %v; %+v", seed, passing, tasks[greedy].Uses,
				h.counts)
		}
	}
}

func TestHeadroomHoldsBackAllButOne(t *testing.T) {
	var began time.Time
	headroom := func() int {
		if began.IsZero() {
			began = time.Now()
		}
		if time.Since(began) < 2*second {
			return 0
		}
		return 1
	}
	tasks := []task{{Name: "a", Value: takes(1)}, {Name: "b", Value: takes(5)}, {Name: "c", Value: takes(5)},
		{Name: "d", Value: takes(5)}}
	const want = "a 0-1 ok, b 1-6 ok, c 2-7 ok, d 2.25-7.25 ok"
	if got := simulate(t, options{Headroom: headroom}, time.Hour, tasks...).ends(); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestChangeLimitNeverGoesBelowOne(t *testing.T) {
	for _, test := range []struct{ limit, by, want int }{{2, 1, 3}, {2, -1, 1}, {1, -1, 1}, {0, 1, 0}, {0, -1, 1}} {
		got := runner.New(perform, options{Limit: test.limit}).ChangeLimit(test.by)
		if got != test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
}

func TestAResourceGrowsAndShrinksDuringARun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running atomic.Int32
		end := make(chan struct{})
		r := runner.New(func(context.Context, runner.Attempt[int]) runner.Result {
			running.Add(1)
			defer running.Add(-1)
			<-end
			return runner.Result{Status: runner.OK}
		}, runner.Options[int]{})
		wantRunning := func(want int32) {
			t.Helper()
			synctest.Wait()
			if got := running.Load(); got != want {
				t.Errorf("%d tasks are running, want %d", got, want)
			}
		}
		r.SetResource("pool", 1)
		for range 6 {
			if err := r.Add(runner.Task[int]{Uses: []runner.Use{{Resource: "pool", Units: 1}}}); err != nil {
				t.Fatal(err)
			}
		}
		r.Close()
		go r.Run(t.Context())
		wantRunning(1)
		r.SetResource("pool", 3)
		wantRunning(3)
		r.SetResource("pool", 2)
		end <- struct{}{}
		wantRunning(2)
		end <- struct{}{}
		wantRunning(2)
		close(end)
		wantRunning(0)
	})
}

func TestGatesThatOpenWithTimeWorkTogether(t *testing.T) {
	rules := options{Spacing: second / 10, Headroom: func() int { return 2 }}
	tasks := []task{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}, {Name: "e"}}
	for i := range tasks {
		tasks[i].Value = takes(1)
	}
	const want = "a 0-1 ok, b 0.1-1.1 ok, c 0.25-1.25 ok, d 0.35-1.35 ok, e 0.5-1.5 ok"
	if got := simulate(t, rules, time.Hour, tasks...).ends(); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestAWideTaskKeepsItsTokensAndMakesDoAlone(t *testing.T) {
	tokens := &pool{size: 2}
	var whileWaiting int
	execute := func(ctx context.Context, a runner.Attempt[work]) runner.Result {
		if a.ID == 0 {
			whileWaiting = tokens.held
		}
		return perform(ctx, a)
	}
	h := simulateWith(t, execute, options{Tokens: tokens}, time.Hour,
		task{Name: "a", Value: takes(1)}, task{Name: "wide", Slots: 9, Value: takes(1)}, task{Name: "b"})
	const want = "a 0-1 ok, wide 1-2 ok, b 2-2 ok"
	if got := h.ends(); got != want || whileWaiting != 2 || tokens.idle != 3 {
		t.Errorf("got %s, with %d tokens kept and %d calls of Idle", got, whileWaiting, tokens.idle)
	}
}

func TestATaskWithTooFewTokensTakesOnlyTheSlotsThatItHasThemFor(t *testing.T) {
	tokens := &growingPool{size: 1}
	h := simulate(t, options{Tokens: tokens}, time.Hour, task{Name: "wide", Slots: 9, Value: takes(1)}, task{Name: "b"})
	if got, want := h.ends(), "b 0-0 ok, wide 0-1 ok"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// growingPool gains a token whenever it is asked, as when other programs end.
type growingPool struct{ size int }

func (p *growingPool) Hold(n int, _ func()) int {
	p.size++
	return min(n, p.size)
}

func (*growingPool) Idle() {}

func TestRoomIsTheLeastThatAnyGateAllows(t *testing.T) {
	gpus := runner.Use{Resource: "gpu", Units: 2}
	for want, rules := range map[int]options{
		6: {},
		5: {Limit: 5},
		4: {Limit: 5, Measure: estimate(4)},
		3: {Limit: 5, Headroom: func() int { return 3 }},
		1: {Spacing: second},
	} {
		rules.Resources = map[string]int{"gpu": 13}
		if got := runner.New(perform, rules).Room(64, runner.Task[work]{Uses: []runner.Use{gpus}}); got != want {
			t.Errorf("room for %d, want %d", got, want)
		}
	}
}

func TestSpacingMakesUpOnlyForASlightlyLateStart(t *testing.T) {
	for lasts, want := range map[time.Duration]string{
		11 * time.Millisecond: "a 0-0.011 ok, b 0.011-0.011 ok, c 0.02-0.02 ok",
		15 * time.Millisecond: "a 0-0.015 ok, b 0.015-0.015 ok, c 0.025-0.025 ok",
	} {
		tasks := []task{{Name: "a", Value: work{takes: lasts}}, {Name: "b"}, {Name: "c"}}
		if got := simulate(t, options{Limit: 1, Spacing: second / 100}, time.Hour, tasks...).ends(); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

func TestMemoryReservations(t *testing.T) {
	job := func(name string, memory int64) task { return task{Name: name, Memory: memory, Value: takes(1)} }
	service := task{Name: "db", Service: true, Memory: 8, Value: work{takes: time.Hour}}
	retried := task{Name: "a", Memory: 6, Value: fails(1), Retries: 1, Backoff: 5 * second}
	for _, test := range []struct {
		tasks []task
		want  string
		waits int
	}{
		{[]task{job("a", 5), {Name: "b", Memory: 5, Value: takes(2)}}, "a 0-1 ok, b 0-2 ok", 0},
		{[]task{job("a", 6), job("b", 6), job("c", 6)}, "a 0-1 ok, b 1-2 ok, c 2-3 ok", 1},
		{[]task{job("a", 1), job("huge", 99), job("b", 1)}, "a 0-1 ok, huge 1-2 ok, b 2-3 ok", 1},
		{[]task{service, job("a", 3), job("b", 1)}, "a 0-1 ok, b 1-2 ok, db 0-2 ok", 1},
		{[]task{retried, job("b", 6)}, "a 0-1 failed, b 1-2 ok, a 6-7 ok", 1},
	} {
		waits := 0
		rules := options{MemoryLimit: func() int64 { return 10 }, OnMemoryWait: func(int64) { waits++ }}
		if got := simulate(t, rules, time.Hour, test.tasks...).ends(); got != test.want || waits != test.waits {
			t.Errorf("told of %d waits:\n got %s\nwant %s", waits, got, test.want)
		}
	}
}
