package runner_test

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/taskq/taskq/runner"
)

const tooFew = "too few processes"

// machine is a system with room for so many processes. It performs work as
// taskq does: each service has a probe, and each job lingers without its slot.
type machine struct {
	run     *runner.Runner[work]
	lingers time.Duration

	mu                     sync.Mutex
	room, processes, peak  int
	limit, slots, overruns int
}

func newMachine(room int, rules options) *machine {
	m := &machine{room: room, limit: rules.Limit}
	m.run = runner.New(m.execute, rules)
	return m
}

func (m *machine) change(f func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	f()
}

// process reports whether body could be run.
func (m *machine) process(ctx context.Context, awaitRoom runner.AwaitRoom, body func()) (started bool) {
	for ctx.Err() == nil {
		m.change(func() {
			started = m.processes < m.room
			if started {
				m.processes++
				m.peak = max(m.peak, m.processes)
			}
		})
		if started {
			defer m.change(func() { m.processes-- })
			body()
			return true
		}
		if !awaitRoom(ctx, tooFew) {
			break
		}
	}
	return false
}

func (m *machine) execute(ctx context.Context, a runner.Attempt[work]) runner.Result {
	result := runner.Result{Status: runner.Failed, Reason: tooFew}
	if a.Slot == 0 {
		m.process(ctx, a.AwaitRoom, func() {
			m.run.RunAuxiliary(ctx, func(awaitRoom runner.AwaitRoom) {
				if m.process(ctx, awaitRoom, func() { time.Sleep(a.Value.ready) }) {
					result.Reason = ""
				}
			})
			if result.Reason == "" {
				a.Ready()
				<-ctx.Done()
				result.Status = runner.Cancelled
			}
		})
		return result
	}
	m.change(func() {
		m.slots++
		if m.limit > 0 && m.slots > m.limit {
			m.overruns++
		}
	})
	vacate := sync.OnceFunc(func() {
		m.change(func() { m.slots-- })
		a.FreeSlot()
	})
	defer vacate()
	m.process(ctx, a.AwaitRoom, func() {
		result = perform(ctx, a)
		if m.lingers > 0 { // Any other job ends its process before it gives up its slot.
			vacate()
			time.Sleep(m.lingers)
		}
	})
	return result
}

// finish runs the tasks, and fails the test if they deadlock.
func (m *machine) finish(t *testing.T, tasks ...task) (runner.Counts, time.Duration) {
	t.Helper()
	if err := m.run.Add(tasks...); err != nil {
		t.Fatal(err)
	}
	m.run.Close()
	began := time.Now()
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	counts := m.run.Run(ctx)
	if ctx.Err() != nil {
		t.Errorf("deadlock: %+v", counts)
	}
	return counts, time.Since(began)
}

func estimate(most int) func(int) (int, string) {
	return func(int) (int, string) { return most, tooFew }
}

func jobs(n int, each work) []task { return slices.Repeat([]task{{Value: each}}, n) }

// servicesAndAJob is so many services, and one job that needs them all.
func servicesAndAJob(n int) []task {
	tasks := []task{{Value: takes(1)}}
	for i := range n {
		tasks = append(tasks, task{Name: strconv.Itoa(i), Service: true, Value: work{ready: time.Millisecond}})
		tasks[0].Needs = append(tasks[0].Needs, strconv.Itoa(i))
	}
	return tasks
}

func TestTheLimitHoldsUnderShortagesServicesAndChanges(t *testing.T) {
	for seed := range uint64(seeds) {
		random := rand.New(rand.NewPCG(seed, 4))
		tasks, services := randomGraph(random), 0
		for i := range tasks {
			tasks[i].Value.fails = 0
			if random.IntN(5) == 0 {
				tasks[i].Service, tasks[i].Value.ready = true, tenths(random, 3)
				services++
			}
		}
		if services == len(tasks) { // They would run until they are interrupted.
			continue
		}
		// Even seeds always leave room for one process beside the services.
		least := (services + 1) * int(1-seed%2)
		synctest.Test(t, func(t *testing.T) {
			m := newMachine(least+random.IntN(8), options{
				Limit: random.IntN(6), LimitIsDefault: true, Measure: estimate(max(1, least-1+random.IntN(8))),
			})
			m.lingers = tenths(random, 5)
			var changes sync.WaitGroup
			defer changes.Wait()
			changes.Go(func() {
				for range 20 {
					time.Sleep(tenths(random, 5) + time.Microsecond) // so never as a task starts
					limit := random.IntN(6)
					m.change(func() { m.room, m.limit = least+random.IntN(8), limit })
					m.run.SetDefaultLimit(limit)
				}
			})
			counts, _ := m.finish(t, tasks...)
			ended := counts.OK + counts.Failed + counts.Allowed + counts.Skipped + counts.Cancelled
			if t.Failed() || m.overruns > 0 || ended != len(tasks) || least > 0 && counts.Failed+counts.Allowed > 0 {
				t.Fatalf("seed %d: %d starts over the limit, and %+v of %d tasks", seed, m.overruns, counts, len(tasks))
			}
		})
	}
}

func TestTheEstimateCountsTasksThatGaveUpTheirSlots(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var told []string
		m := newMachine(100, options{Limit: 2, Measure: estimate(6), OnShortage: func(most int, reason string) {
			told = append(told, strconv.Itoa(most)+": "+reason)
		}})
		m.lingers = 10 * second
		m.finish(t, jobs(30, takes(1))...)
		if want := []string{"6: " + tooFew}; m.peak != 6 || m.overruns > 0 || !slices.Equal(told, want) {
			t.Errorf("%d processes at once, %d starts over the limit, told %v", m.peak, m.overruns, told)
		}
	})
}

func TestServicesThatFillTheCapacityCauseNoDeadlock(t *testing.T) {
	type system struct{ room, estimate int }
	for system, succeeds := range map[system]bool{{13, 12}: true, {12, 12}: false, {5, 12}: false, {99, 11}: false} {
		synctest.Test(t, func(t *testing.T) {
			counts, took := newMachine(system.room, options{Measure: estimate(system.estimate)}).finish(t,
				servicesAndAJob(12)...)
			if (counts.OK == 13) != succeeds || took > 3*second {
				t.Errorf("with %+v: %+v after %v", system, counts, took)
			}
		})
	}
}

func TestALoweredLimitRisesAgain(t *testing.T) {
	for name, rules := range map[string]func(m **machine) options{
		"after a failed start": func(**machine) options { return options{Limit: 20} },
		"after a low estimate": func(m **machine) options {
			return options{Limit: 20, Measure: func(int) (most int, _ string) {
				(*m).change(func() { most = (*m).room })
				return most, tooFew
			}}
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			var m *machine
			m = newMachine(5, rules(&m))
			var lowered, risen int
			time.AfterFunc(10*second+time.Millisecond, func() {
				limit := m.run.Limit()
				m.change(func() { lowered, m.room = limit, 100 })
			})
			time.AfterFunc(20*second, func() { m.change(func() { risen = m.processes }) })
			counts, _ := m.finish(t, jobs(40, takes(60))...)
			m.change(func() {
				if lowered != 5 || risen != 20 || m.peak != 20 || counts.OK != 40 {
					t.Errorf("%s: the limit was %d, then %d ran; at most %d, %+v", name, lowered, risen, m.peak, counts)
				}
			})
		})
	}
}

func TestOnlyADefaultLimitIsReplaced(t *testing.T) {
	run := runner.New(perform, options{Limit: 2, LimitIsDefault: true})
	run.SetDefaultLimit(8)
	offered := run.Limit()
	run.ChangeLimit(-5)
	run.SetDefaultLimit(9)
	if offered != 8 || run.Limit() != 3 {
		t.Errorf("the limit was %d, then %d", offered, run.Limit())
	}
}

func TestRoomAndPendingFollowTheSlots(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMachine(100, options{Limit: 8, Measure: estimate(5)})
		time.AfterFunc(second, func() {
			room := m.run.Room(64, runner.Task[work]{})
			_ = m.run.Add(task{Value: takes(9)}, task{Value: takes(9)}, task{Value: work{name: "x"}},
				task{Value: work{name: "y"}})
			pending := m.run.Pending(1)
			after := m.run.Room(64, runner.Task[work]{})
			if room != 2 || after != 0 || len(pending) != 1 || pending[0].name != "x" {
				t.Errorf("room for %d, then %d; pending %v", room, after, pending)
			}
			m.run.Close()
		})
		_ = m.run.Add(jobs(3, takes(9))...)
		m.run.Run(t.Context())
	})
}

func TestNoTaskPassesOneThatCouldNotStart(t *testing.T) {
	execute := func(ctx context.Context, a runner.Attempt[work]) runner.Result {
		if a.ID == 0 && !a.AwaitRoom(ctx, tooFew) {
			t.Error("it gave up at the first try")
		}
		return perform(ctx, a)
	}
	h := simulateWith(t, execute, options{}, time.Hour, task{Name: "a"}, task{Name: "b", Delay: time.Millisecond})
	if got, want := h.ends(), "a 0-0.05 ok, b 0.05-0.05 ok"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
