package runner_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/taskq/taskq/runner"
)

// step is a task for runs that are steered from outside.
type step struct {
	name string
	// lasts is the length of each attempt in turn; the last one repeats.
	lasts    []time.Duration
	failures int // of the first executions
	// windDown is how long it takes to stop.
	windDown time.Duration

	executions int
	running    bool
}

type stepTask = runner.Task[*step]

func job(name string, lasts time.Duration, needs ...string) stepTask {
	return stepTask{Name: name, Needs: needs, Value: &step{name: name, lasts: []time.Duration{lasts * second}}}
}

func service(name string, needs ...string) stepTask {
	t := job(name, 1000, needs...)
	t.Service, t.Value.windDown = true, second
	return t
}

func failing(t stepTask, failures int, lasts ...time.Duration) stepTask {
	t.Value.failures, t.Value.lasts = failures, slices.Concat(lasts, t.Value.lasts)
	return t
}

// steer runs the tasks for 100 s, and returns their attempts in the order in which they began.
func steer(
	t *testing.T, o runner.Options[*step], tasks []stepTask, act func(*runner.Runner[*step]),
) (story string, counts runner.Counts) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var attempts []string
		began := time.Now()
		execute := func(ctx context.Context, a runner.Attempt[*step]) runner.Result {
			s, start, status := a.Value, time.Since(began), runner.OK
			mu.Lock()
			if s.running {
				t.Errorf("%s overlaps itself", s.name)
			}
			lasts := s.lasts[min(s.executions, len(s.lasts)-1)]
			if s.executions < s.failures {
				status = runner.Failed
			}
			s.running, s.executions = true, s.executions+1
			mu.Unlock()
			a.Ready()
			select {
			case <-after(lasts):
			case <-ctx.Done():
				time.Sleep(s.windDown)
				status = runner.Cancelled
			}
			mu.Lock()
			defer mu.Unlock()
			s.running = false
			attempts = append(attempts, fmt.Sprintf("%03.0f-%.0f %s", start.Seconds(), time.Since(began).Seconds(),
				s.name))
			return runner.Result{Status: status}
		}
		r := runner.New(execute, o)
		if err := r.Add(tasks...); err != nil {
			t.Fatal(err)
		}
		r.SetGoals(func(s *step) bool { return s.name == "goal" })
		r.Close()
		ctx, cancel := context.WithTimeout(t.Context(), 100*second)
		defer cancel()
		var hand sync.WaitGroup
		hand.Go(func() { act(r) })
		counts = r.Run(ctx)
		hand.Wait()
		slices.Sort(attempts)
		story = strings.Join(attempts, ", ")
	})
	return story, counts
}

func TestRestartAndStop(t *testing.T) {
	type run = *runner.Runner[*step]
	for _, test := range []struct {
		name   string
		tasks  []stepTask
		atTen  func(run)
		want   string
		counts runner.Counts
	}{
		{"a restarted service stops no other", []stepTask{service("db"), service("api", "db")},
			func(r run) { r.Restart(0) }, "000-101 api, 000-11 db, 011-102 db", runner.Counts{OK: 2}},
		{"restarted together, they stop and start in order", []stepTask{service("db"), service("api", "db")},
			func(r run) { r.Restart(0, 1) }, "000-11 api, 000-12 db, 012-101 api, 012-102 db", runner.Counts{OK: 2}},
		{"a dependant waits again", []stepTask{job("build", 5), service("api", "build")},
			func(r run) { r.Restart(1, 0) }, "000-5 build, 005-11 api, 010-15 build, 015-101 api",
			runner.Counts{OK: 2}},
		{"what a failure skipped runs again", []stepTask{failing(job("a", 1), 1), job("b", 1, "a"), job("c", 1, "b")},
			func(r run) { r.Restart(0) }, "000-1 a, 010-11 a, 011-12 b, 012-13 c", runner.Counts{OK: 3}},
		{"a crashed service brings back its users",
			[]stepTask{failing(service("db"), 1, 3*second), service("api", "db")},
			func(r run) { r.Restart(0) }, "000-3 db, 000-4 api, 010-101 api, 010-102 db", runner.Counts{OK: 2}},
		{"a task whose need has failed is skipped again", []stepTask{failing(job("a", 1), 1), job("b", 1, "a")},
			func(r run) { r.Restart(1) }, "000-1 a", runner.Counts{Failed: 1, Skipped: 1}},
		{"a stop overtakes a restart", []stepTask{job("a", 1), service("api", "a")},
			func(r run) { r.Restart(0); r.Stop(0) }, "000-1 a, 001-101 api, 010-10 a",
			runner.Counts{OK: 1, Cancelled: 1}},
		{"a stopped service stops no other", []stepTask{service("db"), service("api", "db")},
			func(r run) { r.Stop(0) }, "000-101 api, 000-11 db", runner.Counts{OK: 2}},
		{"what needs a stopped job waits for its restart", []stepTask{job("a", 20), job("b", 1, "a")},
			func(r run) { r.Stop(0); time.Sleep(10 * second); r.Restart(0) }, "000-10 a, 020-40 a, 040-41 b",
			runner.Counts{OK: 2}},
	} {
		story, counts := steer(t, runner.Options[*step]{KeepOpen: true}, test.tasks, func(r run) {
			time.Sleep(10 * second)
			test.atTen(r)
		})
		if story != test.want || counts != test.counts {
			t.Errorf("%s:\n got %s, %+v\nwant %s, %+v", test.name, story, counts, test.want, test.counts)
		}
	}
}

func TestAfterAnyRestartsAndStopsAFinalRestartRunsEverything(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		tasks, all := make([]stepTask, 6), []int{0, 1, 2, 3, 4, 5}
		for i := range tasks {
			var needs []string
			for _, need := range random.Perm(i)[:random.IntN(min(i, 2)+1)] {
				needs = append(needs, fmt.Sprint(need))
			}
			tasks[i] = job(fmt.Sprint(i), 2, needs...)
			if random.IntN(3) == 0 {
				tasks[i] = service(fmt.Sprint(i), needs...)
			}
			if random.IntN(3) == 0 {
				tasks[i] = failing(tasks[i], 1, second)
			}
			tasks[i].Priority = int(seed % 2)
		}
		story, counts := steer(t, runner.Options[*step]{KeepOpen: true, Limit: 2}, tasks,
			func(r *runner.Runner[*step]) {
				for range 20 {
					time.Sleep(time.Duration(random.IntN(3)) * second / 2)
					[]func(...int){r.Restart, r.Restart, r.Stop}[random.IntN(3)](random.Perm(6)[:1+random.IntN(3)]...)
				}
				for range 5 { // Each round may meet a first failure that is still to come.
					r.Restart(all...)
					time.Sleep(14 * second)
				}
			})
		if counts != (runner.Counts{OK: len(tasks)}) {
			t.Fatalf("seed %d: %+v after %s", seed, counts, story)
		}
	}
}

func TestServicesLastAsLongAsAGoal(t *testing.T) {
	for want, migrate := range map[string]stepTask{
		"000-102 db, 000-2 migrate, 002-101 goal": job("migrate", 2, "db"),
		"000-2 migrate, 000-3 db":                 failing(job("migrate", 2, "db"), 1),
	} {
		tasks := []stepTask{service("db"), migrate, service("goal", "migrate")}
		if story, _ := steer(t, runner.Options[*step]{}, tasks, func(*runner.Runner[*step]) {}); story != want {
			t.Errorf("got %s, want %s", story, want)
		}
	}
}

func TestAServicesPauseStartsOverOnceItHasBeenUpForTenSeconds(t *testing.T) {
	api := failing(service("api"), 5, second, second, 9*second, 10*second, second)
	api.Retries, api.Backoff = 4, second
	story, counts := steer(t, runner.Options[*step]{}, []stepTask{api}, func(*runner.Runner[*step]) {})
	if want := "000-1 api, 002-3 api, 005-14 api, 018-28 api, 029-30 api"; story != want || counts.Failed != 1 {
		t.Errorf("got %s and %+v, want %s and a failure", story, counts, want)
	}
}

func TestAServiceThatNothingNeedsEndsWithTheLastGoal(t *testing.T) {
	tasks := []stepTask{service("db"), failing(service("goal"), 1, 2*second)}
	story, _ := steer(t, runner.Options[*step]{}, tasks, func(*runner.Runner[*step]) {})
	if story != "000-2 goal, 000-3 db" {
		t.Errorf("got %s", story)
	}
}
