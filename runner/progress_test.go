package runner_test

import (
	"testing"
	"time"

	"github.com/taskq/taskq/runner"
)

func TestProgressHoldsUntilARestart(t *testing.T) {
	at := func(progress runner.Progress, task stepTask) stepTask {
		task.Progress = progress
		return task
	}
	for name, test := range map[string]struct {
		tasks []stepTask
		want  string // The first task is restarted after ten seconds.
	}{
		"done": {[]stepTask{at(runner.Done, job("a", 1)), job("b", 1, "a")}, "000-1 b, 010-11 a"},
		"done, after a need that runs": {
			[]stepTask{job("a", 1), at(runner.Done, job("b", 1, "a"))}, "000-1 a, 010-11 a"},
		"left out": {[]stepTask{at(runner.LeftOut, job("a", 1)), job("b", 1, "a")}, "000-1 b, 010-11 a"},
		"stopped":  {[]stepTask{at(runner.Stopped, service("db")), job("b", 1, "db")}, "010-101 db, 010-11 b"},
		"held":     {[]stepTask{at(runner.Held, job("b", 1, "a")), job("a", 1)}, "000-1 a, 010-11 b"},
		"up": {[]stepTask{at(runner.Up, service("api", "build")), job("build", 20)},
			"000-11 api, 000-20 build, 020-101 api"},
		"up, through a failure": {[]stepTask{failing(job("build", 1), 2), at(runner.Up, service("api", "build"))},
			"000-1 build, 000-101 api, 010-11 build"},
	} {
		story, _ := steer(t, runner.Options[*step]{KeepOpen: true}, test.tasks, func(r *runner.Runner[*step]) {
			time.Sleep(10 * second)
			r.Restart(0)
		})
		if story != test.want {
			t.Errorf("%s: got %s, want %s", name, story, test.want)
		}
	}
}
