package runner_test

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/taskq/taskq/runner"
)

func TestAServiceOutlivesAllThatNeedIt(t *testing.T) {
	slowToStop := work{takes: time.Hour, stops: second}
	stack := func(database work, others ...task) []task {
		return append([]task{
			{Name: "db", Service: true, Value: database},
			{Name: "app", Service: true, Needs: []string{"db"}, Value: slowToStop},
			{Name: "test", Needs: []string{"app"}, Value: slowToStop},
		}, others...)
	}
	for _, test := range []struct {
		name    string
		options options
		tasks   []task
		want    string
	}{
		{"at an interrupt", options{}, stack(slowToStop),
			"test 0-11 cancelled, app 0-12 ok, db 0-13 ok"},
		{"under fail-fast", options{FailFast: true}, stack(slowToStop, task{Name: "bad", Value: fails(1)}),
			"bad 0-1 failed, test 0-2 cancelled, app 0-3 ok, db 0-4 ok"},
		{"at an interrupt after too many failures", options{MaxFailures: 1},
			stack(slowToStop, task{Name: "bad", Value: fails(1)}),
			"bad 0-1 failed, test 0-11 cancelled, app 0-12 ok, db 0-13 ok"},
		{"when its own service fails", options{}, stack(takes(2)),
			"db 0-2 failed, test 0-3 cancelled, app 0-4 cancelled"},
	} {
		if got := simulate(t, test.options, 10*second, test.tasks...).ends(); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", test.name, got, test.want)
		}
	}
}

func TestLongChainOfServicesIsCancelledWhole(t *testing.T) {
	const length = 20_000
	tasks := []task{{Name: "0", Service: true, Value: work{takes: time.Hour, ready: time.Hour}}}
	for i := range length {
		tasks = append(tasks, task{Name: strconv.Itoa(i + 1), Service: true, Needs: []string{strconv.Itoa(i)}})
	}
	tasks = append(tasks, task{Name: "bad", Value: fails(1)}, task{Needs: []string{"bad", strconv.Itoa(length)}})
	want := runner.Counts{OK: 1, Failed: 1, Skipped: 1, Cancelled: length}
	if got := simulate(t, options{}, time.Minute, tasks...).counts; got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAServiceServesIndirectDependantsToo(t *testing.T) {
	for want, database := range map[string]work{
		"migrate 0-1 ok, seed 1-2 ok, test 2-7 ok, db 0-7 ok":            {takes: time.Hour},
		"migrate 0-1 ok, seed 1-2 ok, db 0-3 failed, test 2-3 cancelled": takes(3),
		"migrate 0-1 ok, db 0-1.5 failed, test 1.5 skipped (db failed), " +
			"seed 1-1.5 cancelled": {takes: 3 * second / 2},
	} {
		h := simulate(t, options{}, time.Minute,
			task{Name: "test", Needs: []string{"seed"}, Value: takes(5)},
			task{Name: "seed", Needs: []string{"migrate"}, Value: takes(1)},
			task{Name: "migrate", Needs: []string{"db"}, Value: takes(1)},
			task{Name: "db", Service: true, Value: database})
		if got := h.ends(); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

func TestNoDependantStartsWhileItsServiceIsDown(t *testing.T) {
	// The service is ready at 1, crashes at 3, starts again at 5 and is ready at 6.
	execute := func(ctx context.Context, a runner.Attempt[work]) runner.Result {
		if a.Value.name == "db" && a.Number > 1 {
			a.Value.takes = time.Hour
		}
		return perform(ctx, a)
	}
	database := task{Name: "db", Service: true, Retries: 1, Backoff: 2 * second, Value: takes(3)}
	database.Value.ready = second
	for why, test := range map[string]task{
		"a slot":         {Needs: []string{"db"}},
		"its delay":      {Needs: []string{"db"}, Delay: 3 * second},
		"a need between": {Needs: []string{"first"}},
		"a priority":     {Needs: []string{"db"}, Priority: -1},
	} {
		test.Name = "test"
		first := task{Name: "first", Needs: []string{"db"}, Value: takes(3)}
		h := simulateWith(t, execute, options{Limit: 1}, time.Minute, database, first, test)
		if got, want := h.ends(), "db 0-3 failed, first 1-4 ok, test 6-6 ok, db 5-6 ok"; got != want {
			t.Errorf("after waiting for %s:\n got %s\nwant %s", why, got, want)
		}
	}
}

func TestAServiceStaysUpBehindOneThatEndsEarly(t *testing.T) {
	for status, api := range map[runner.Status]task{
		runner.Skipped: {Conditional: true},
		runner.Failed:  {AllowFailure: true},
	} {
		execute := func(ctx context.Context, a runner.Attempt[work]) runner.Result {
			if a.Value.name == "api" {
				return runner.Result{Status: status}
			}
			return perform(ctx, a)
		}
		api.Name, api.Service, api.Needs = "api", true, []string{"db"}
		h := simulateWith(t, execute, options{}, time.Minute,
			task{Name: "db", Service: true, Value: work{takes: time.Hour}}, api,
			task{Name: "test", Needs: []string{"api"}, Value: takes(5)})
		if got, want := h.ends(), "api 0-0 "+string(status)+", test 0-5 ok, db 0-5 ok"; got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}
