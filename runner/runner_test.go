package runner_test

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/taskq/taskq/runner"
)

func takes(seconds time.Duration) work { return work{takes: seconds * second} }

func fails(times int) work { return work{takes: second, fails: times} }

func everyTwoSeconds(after time.Time) time.Time { return after.Truncate(2 * second).Add(2 * second) }

func TestRules(t *testing.T) {
	const never = 100 * time.Hour
	database := task{Name: "db", Service: true, Value: work{takes: time.Hour, ready: 2 * second}}
	for _, test := range []struct {
		name      string
		options   options
		interrupt time.Duration
		tasks     []task
		want      string
	}{
		{"the next starts as each one exits", options{Limit: 2}, never,
			[]task{{Name: "a", Value: takes(1)}, {Name: "b", Value: takes(2)}, {Name: "c", Value: takes(2)},
				{Name: "d", Value: takes(2)}, {Name: "e", Value: takes(2)}},
			"a 0-1 ok, b 0-2 ok, c 1-3 ok, d 2-4 ok, e 3-5 ok"},
		{"a delay holds no slot", options{Limit: 1}, never,
			[]task{{Name: "late", Delay: 5 * second}, {Name: "now", Value: takes(1)}},
			"now 0-1 ok, late 5-5 ok"},
		{"a due task joins the back", options{Limit: 1}, never,
			[]task{{Name: "late", Delay: second}, {Name: "a", Value: takes(2)}, {Name: "b", Value: takes(2)}},
			"a 0-2 ok, b 2-4 ok, late 4-4 ok"},
		{"a delay counts from the last need", options{}, never,
			[]task{{Name: "a", Value: takes(1)}, {Name: "b", Value: takes(2)},
				{Name: "c", Needs: []string{"a", "b"}, Delay: second}},
			"a 0-1 ok, b 0-2 ok, c 3-3 ok"},
		{"a skip names the root failure", options{}, never,
			[]task{{Name: "a", Value: fails(1)}, {Name: "b", Needs: []string{"a"}}, {Name: "c", Needs: []string{"b"}}},
			"a 0-1 failed, b 1 skipped (a failed), c 1 skipped (a failed)"},
		{"an allowed failure releases dependants", options{FailFast: true}, never,
			[]task{{Name: "a", Value: fails(1), AllowFailure: true}, {Name: "b", Needs: []string{"a"}}},
			"a 0-1 failed, b 1-1 ok"},
		{"backoff doubles up to five minutes", options{}, never,
			[]task{{Name: "a", Value: fails(3), Retries: 5, Backoff: 100 * second}},
			"a 0-1 failed, a 101-102 failed, a 302-303 failed, a 603-604 ok"},
		{"a longer backoff stays as it is", options{}, never,
			[]task{{Name: "a", Value: fails(9), Retries: 2, Backoff: 1000 * second}},
			"a 0-1 failed, a 1001-1002 failed, a 2002-2003 failed"},
		{"fail-fast stops the others", options{Limit: 2, FailFast: true}, never,
			[]task{{Name: "a", Value: fails(1)}, {Name: "b", Value: takes(9)}, {Name: "c"}},
			"a 0-1 failed, c 1 cancelled (another job failed), b 0-1 cancelled"},
		{"max-failures lets the others finish", options{Limit: 2, MaxFailures: 1}, never,
			[]task{{Name: "a", Value: fails(1)}, {Name: "b", Value: takes(9)}, {Name: "c"}},
			"a 0-1 failed, c 1 cancelled (too many jobs failed), b 0-9 ok"},
		{"spacing includes retries", options{Spacing: 10 * second}, never,
			[]task{{Name: "a", Value: fails(1), Retries: 1}, {Name: "b"}},
			"a 0-1 failed, b 10-10 ok, a 20-21 ok"},
		{"nothing starts after an interrupt", options{Limit: 1}, 3 * second,
			[]task{{Name: "retry", Value: fails(1), Retries: 1, Backoff: 5 * second}, {Name: "a", Value: takes(9)},
				{Name: "b"}, {Name: "late", Delay: 4 * second}},
			"retry 0-1 failed, retry 3 cancelled (interrupted), b 3 cancelled (interrupted), " +
				"late 3 cancelled (interrupted), a 1-3 cancelled"},
		{"a service holds no slot and ends with its last dependant", options{Limit: 1}, never,
			[]task{database, {Name: "test", Needs: []string{"db"}, Value: takes(1)},
				{Name: "other", Delay: 9 * second}},
			"test 2-3 ok, db 0-3 ok, other 9-9 ok"},
		{"a service with no dependant ends with the others", options{}, never,
			[]task{database, {Name: "a", Value: takes(4)}},
			"a 0-4 ok, db 0-4 ok"},
		{"services alone run until interrupted", options{}, 60 * second, []task{database}, "db 0-60 ok"},
		{"a service that ends stops its dependants", options{}, never,
			[]task{{Name: "db", Service: true, Value: takes(2)},
				{Name: "test", Needs: []string{"db"}, Value: takes(9)}},
			"db 0-2 failed, test 0-2 cancelled"},
		{"ticks do not drift, and survive a failure", options{}, never,
			[]task{{Name: "a", Value: fails(1), Repeat: everyTwoSeconds, Times: 3}},
			"a 0-1 failed, a 2-3 failed, a 4-5 failed"},
		{"a tick is skipped while the last one runs", options{}, never,
			[]task{{Name: "a", Value: takes(3), Repeat: everyTwoSeconds, Times: 2}},
			"a 2 tick skipped, a 0-3 ok, a 4-7 ok"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := simulate(t, test.options, test.interrupt, test.tasks...).ends(); got != test.want {
				t.Errorf("\n got %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestAddRefusesWhatCouldNeverFinish(t *testing.T) {
	for want, tasks := range map[string][]task{
		"two tasks are named": {{Name: "a"}, {Name: "a"}},
		"does not exist":      {{Name: "a", Needs: []string{"b"}}},
		"which repeats":       {{Name: "a", Repeat: everyTwoSeconds}, {Needs: []string{"a"}}},
	} {
		run := runner.New(perform, options{})
		err := run.Add(tasks...)
		if err == nil || !strings.Contains(err.Error(), want) || run.Counts() != (runner.Counts{}) {
			t.Errorf("got %v and %+v, want %q and no task added", err, run.Counts(), want)
		}
	}
}

func TestANameIsTakenForLaterBatchesToo(t *testing.T) {
	run := runner.New(perform, options{})
	if first, again := run.Add(task{Name: "a"}), run.Add(task{Name: "a"}); first != nil || again == nil {
		t.Errorf("got %v, and then %v", first, again)
	}
}

func TestTasksAreAddedWhileItRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run := runner.New(perform, options{Limit: 1})
		go func() {
			for _, next := range []task{
				{Name: "good"}, {Name: "bad", Value: fails(1)}, {Needs: []string{"good"}}, {Needs: []string{"bad"}},
			} {
				time.Sleep(time.Minute)
				if err := run.Add(next); err != nil {
					t.Error(err)
				}
			}
			run.Close()
		}()
		if got, want := run.Run(t.Context()), (runner.Counts{OK: 2, Failed: 1, Skipped: 1}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
		if err := run.Add(task{}); !errors.Is(err, runner.ErrClosed) {
			t.Errorf("Add after Close: %v", err)
		}
	})
}

func TestLongChainIsSkippedWhole(t *testing.T) {
	tasks := []task{{Name: "0", Value: fails(1)}}
	for i := range 20_000 {
		tasks = append(tasks, task{Name: strconv.Itoa(i + 1), Needs: []string{strconv.Itoa(i)}})
	}
	got, want := simulate(t, options{}, time.Hour, tasks...).counts, (runner.Counts{Failed: 1, Skipped: 20_000})
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestWorkThatIsLeftOutLetsItsDependantsGoOn(t *testing.T) {
	for _, service := range []bool{false, true} {
		execute := func(_ context.Context, a runner.Attempt[runner.Status]) runner.Result {
			return runner.Result{Status: a.Value}
		}
		r := runner.New(execute, runner.Options[runner.Status]{Limit: 1})
		err := r.Add(
			runner.Task[runner.Status]{Name: "optional", Value: runner.Skipped, Service: service, Retries: 2},
			runner.Task[runner.Status]{Needs: []string{"optional"}, Value: runner.OK},
		)
		if err != nil {
			t.Fatal(err)
		}
		r.Close()
		if got, want := r.Run(t.Context()), (runner.Counts{OK: 1, Skipped: 1}); got != want {
			t.Errorf("service %v: got %+v, want %+v", service, got, want)
		}
	}
}

func TestAQueuedAttemptIsPendingUntilItBegins(t *testing.T) {
	var run *runner.Runner[bool]
	var kinds []runner.Kind
	var counts []runner.Counts
	run = runner.New(func(_ context.Context, a runner.Attempt[bool]) runner.Result {
		counts = append(counts, run.Counts())
		if begins := a.Value; begins {
			a.Begin()
			a.Begin()
			counts = append(counts, run.Counts())
		}
		return runner.Result{Status: runner.OK}
	}, runner.Options[bool]{Limit: 1, Queued: true, Observe: func(e runner.Event[bool]) {
		kinds = append(kinds, e.Kind)
		if e.Queued != (e.Kind == runner.Started) {
			t.Errorf("got %+v", e)
		}
	}})
	if err := run.Add(runner.Task[bool]{Value: false}, runner.Task[bool]{Value: true}); err != nil {
		t.Fatal(err)
	}
	run.Close()
	counts = append(counts, run.Counts())
	final := run.Run(t.Context())
	want := []runner.Counts{{Pending: 2}, {Pending: 2}, {Pending: 1, OK: 1}, {Running: 1, OK: 1}}
	if !slices.Equal(counts, want) || final != (runner.Counts{OK: 2}) {
		t.Errorf("counted %+v, and at the end %+v", counts, final)
	}
	wantKinds := []runner.Kind{runner.Started, runner.Ended, runner.Started, runner.Began, runner.Ended}
	if !slices.Equal(kinds, wantKinds) {
		t.Errorf("got %v", kinds)
	}
}
