package fleet_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// listed returns the names that ls prints, with spaces between them.
func (f *fleet) listed(args ...string) string {
	f.Helper()
	var names []string
	for line := range strings.Lines(f.run(append([]string{"ls"}, args...)...)) {
		names = append(names, strings.Fields(line)[0])
	}
	return strings.TrimPrefix(strings.Join(names, " "), "NAME ")
}

func (f *fleet) wantListed(want string, args ...string) {
	f.Helper()
	if got := f.listed(args...); got != want {
		f.Errorf("ls %q lists %q, want %q", args, got, want)
	}
}

func TestJobsAreSelectedByGlobMatrixAndState(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		f.write("jobs.yaml", `
- {name: test, cmd: 'echo $n; exit $n', matrix: {n: [0, 1]}}
- {name: 'a/b', cmd: 'true'}
- {name: 'a*', cmd: 'true'}
- {name: tomorrow, cmd: 'true', every: 1d, delay: 1d}`)
		f.run("add", "-f", "jobs.yaml")
		f.run("worker", "--drain")
		f.wantListed("test:0 test:1", "test")
		f.wantListed("a*", "a*") // An exact name wins.
		f.wantListed("test:1 a/b a*", "[a]*", "*:1", "a/b")
		f.wantListed("test:1 tomorrow", "t*", "--state=failed,scheduled")
		f.start("rm", "a/b", "x*").want(2, `no job matches "x*"`)
		f.start("rm").want(2, "--state")
		f.start("rm", "--state=done").want(2, "choose from")
		f.start("wait", "test").want(1, `"test:1": exit 1`)
		f.start("logs", "-f", "test").want(2, "matches 2")
		logs, history := f.run("logs", "test"), f.run("history", "*:?")
		if logs != "0\n1\n" || strings.Count(history, "\n") != 3 {
			f.Errorf("logs: %q; history:\n%s", logs, history)
		}

		f.start("pause", "t*", "a/b").want(2, "a/b has finished")
		f.start("pause", "test").want(2, "has finished")
		f.wantListed("", "--state=paused")
		f.start("pause", "t*").want(0, "paused 1 job, and left 2 alone")
		f.start("edit", "test", "--timeout=1h").want(0, "edited 2 jobs")
		f.start("retry", "--state=failed").want(0, "retried 1 job")
		f.start("retry", "--state=failed").want(0, "no job is failed")
		f.start("cancel", "test").want(0, "cancelled 1 job\n")
		f.start("cancel", "--state=ready").want(0, "no job is ready")
		f.run("rm", "--state=ok", "--state=paused")
		f.wantListed("test:1")
		f.wantState("test:1", "cancelled")
		f.run("add", "--name=db:dump", "true")
		f.start("rm", "db").want(2, "the glob 'db:*'")
	})
}

func TestAPausedPoolStartsNothingAndLeavesOtherPoolsAlone(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		f.run("add", "--name=own", "--delay=1h", "true")
		f.run("pause", "own")
		f.run("pause", "--all")
		f.worker().awaitSaying("pool default is paused")
		f.start("add", "--name=later", "true").want(0, "pool default is paused")
		wait := f.start("wait", "later")
		wait.awaitSaying("`taskq unpause --all`")
		f.run("add", "--pool=gpu", "true")
		f.run("worker", "--pool=gpu", "--drain")
		got := strings.Join(strings.Fields(f.run("pools")), " ")
		if got != "NAME JOBS READY RUNNING WORKERS STATE default 2 1 0 1 paused gpu 1 0 0 0 healthy" {
			f.Errorf("pools: %s", got)
		}
		remote := f.start("run", "--remote", "-c", "true")
		remote.awaitSaying("pool default is paused")
		f.start("unpause", "--all").want(0, "1 job paused one by one")
		remote.want(0, "")
		wait.want(0, "")
		f.wantState("own", "paused")
	})
}

func TestPruningRemovesOnlyWhatTheFileHasLost(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		const kept = "- {name: kept, cmd: 'true', cron: '@yearly'}\n"
		f.write("jobs.yaml", kept+"- {name: changed, cmd: 'true', cron: '@yearly'}\n"+
			"- {name: lost, cmd: 'true'}\n- {name: moved, cmd: 'true'}\n")
		f.write("other.yaml", "[{name: moved, cmd: 'true'}]")
		f.run("add", "-f", "jobs.yaml")
		f.run("add", "-f", "other.yaml", "--force")
		f.run("add", "--name=single", "true")

		f.write("jobs.yaml", "[{name: bad, cmd: 'true', at: 2001-01-01}]")
		f.start("add", "-f", "jobs.yaml", "--prune").want(2, "bad")
		f.start("add", "-f", "jobs.yaml", "--dry-run").want(2, "bad")
		f.start("add", "-f", "-", "--prune").want(2, "stdin")
		f.write("jobs.yaml", kept+"- {name: changed, cmd: 'false', cron: '@monthly'}\n- {name: new, cmd: 'true'}\n")
		got := f.run("add", "-f", "jobs.yaml", "--prune", "--dry-run")
		if got != "keep    kept\nreplace changed (cmd, cron)\nadd     new\nremove  lost\n" {
			f.Errorf("the dry run printed:\n%s", got)
		}
		f.wantListed("kept changed lost moved single")
		f.start("add", "-f", filepath.Join(f.dir, "jobs.yaml"), "--prune").want(0, `removed "lost"`)
		f.wantListed("kept moved single changed new")
		for _, empty := range []string{"", "# The nightly jobs\n"} {
			f.write("jobs.yaml", empty)
			f.start("add", "-f", "jobs.yaml", "--prune").want(2, "has no jobs")
		}
		f.write("jobs.yaml", "jobs: []")
		f.start("add", "-f", "jobs.yaml", "--prune").want(2, "kept").want(2, "add --allow-empty")
		f.start("add", "-f", "jobs.yaml", "--prune", "--dry-run").want(2, "add --allow-empty")
		f.start("add", "-f", "jobs.yaml", "--allow-empty").want(2, "only for --prune")
		f.wantListed("kept moved single changed new")
		f.run("add", "-f", "jobs.yaml", "--prune", "--allow-empty")
		f.wantListed("moved single")
		f.run("add", "-f", "jobs.yaml", "--prune") // There is nothing left to lose.
	})
}

func TestACrontabIsDeployedAndRunsInTheHomeDirectory(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		home := filepath.Join(f.dir, "home")
		f.check(os.Mkdir(home, 0o700))
		deploy := func(lines ...string) *process {
			f.write("crontab", "MAILTO=ops\nWHO=world\n"+strings.Join(lines, "\n"))
			return f.startWith(func(c *exec.Cmd) { c.Env = append(c.Env, "HOME="+home) },
				"add", "-f", "crontab", "--format=crontab", "--prune")
		}
		const greet, other = `@yearly read word; echo $word $WHO in ${PWD##*/}%hello`, "0 0 29 2 * true"
		names := strings.Fields(deploy(greet, other).want(0, "crontab:1: MAILTO").printed())
		f.run("pause", names[1])
		deploy(other, greet).want(0, "")
		f.wantState(names[1], "paused")
		f.run("retry", names[0])
		f.worker()
		f.await("the job's output", func() bool { return f.run("logs", names[0]) == "hello world in home\n" })
		if got := slices.Sorted(maps.Keys(f.jobs())); !slices.Equal(got, names) {
			f.Errorf("added %q, and has %q", names, got)
		}
	})
}

func TestBothHooksGetTheEndOfTheOutput(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		f.run("add", "--name=short", "echo fine")
		f.run("add", "--name=long", "seq 50000; exit 3")
		f.run("worker", "--drain", "--on-failure", "cat >failure",
			"--on-end", `{ echo "$TASKQ_RUN $TASKQ_STATUS $TASKQ_EXIT $TASKQ_REASON"; tail -n1; } >"$TASKQ_JOB_NAME"`)
		short, long := f.read("short"), f.read("long")
		if short != "1 ok 0 \nfine\n" || long != "1 failed 3 exit 3\n50000\n" {
			f.Errorf("--on-end saw %q and %q", short, long)
		}
		// 64 KiB hold 10,922 whole lines of six bytes.
		if seen := f.read("failure"); !strings.HasPrefix(seen, "39079\n") || len(seen) != 6*10922 {
			f.Errorf("--on-failure saw %d bytes, from %.20q", len(seen), seen)
		}
	})
}

func TestOnEndRunsForASkippedTickAndSeesOnlyItsOwnRun(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		f.worker("-j1", "--on-end", `echo "$TASKQ_STATUS:$TASKQ_RUN:$(cat)" >>ends`)
		f.run("add", "--every=200ms", "--times=2", "until grep -qs skipped:: ends; do sleep 0.02; done; echo output")
		f.await("the second run", func() bool { return strings.Contains(f.read("ends"), "ok:2:") })
		if ends := strings.ReplaceAll(f.read("ends"), "skipped::\n", ""); ends != "ok:1:output\nok:2:output\n" {
			f.Errorf("got %q", ends)
		}
	})
}
