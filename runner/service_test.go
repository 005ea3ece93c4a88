package runner_test

import (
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
