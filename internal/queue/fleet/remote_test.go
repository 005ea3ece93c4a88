package fleet_test

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/dev/redistest"
)

const mixed = `
- {name: one, cmd: 'echo 1; printf "no newline \377"'}
- {name: two, cmd: 'echo 2 >&2; exit 3'}
- {name: three, cmd: 'seq 3'}`

func TestLocalAndRemoteRunsAgree(t *testing.T) {
	runs := []struct {
		name, jobfile, args string
		status              int
	}{
		{"prefix", mixed, "run jobs.yaml", 1},
		{"lines", mixed, "run jobs.yaml -o lines", 1},
		{"group", mixed, "run jobs.yaml -o group", 1},
		{"ordered", mixed, "run jobs.yaml -k", 1},
		{"failed", mixed, "run jobs.yaml -o failed", 1},
		{"raw", mixed, "run jobs.yaml -o raw", 1},
		{"github", mixed, "run jobs.yaml --ci github", 1},
		{"gitlab", mixed, "run jobs.yaml --ci gitlab", 1},
		{"fail fast", mixed, "run jobs.yaml --fail-fast", 1},
		{"needs", "[{name: b, cmd: echo b, needs: a}, {name: a, cmd: echo a}, " +
			"{name: c, cmd: 'false', needs: b}, {cmd: echo d, needs: c}]", "run jobs.yaml", 1},
		{"delay", "[{cmd: echo late, delay: 300ms}, echo early]", "run jobs.yaml -q", 0},
		{"retries", `[{name: flaky, cmd: 'echo $TASKQ_JOB_NAME $TASKQ_ATTEMPT; [ $TASKQ_ATTEMPT = 3 ]', ` +
			`retries: 2, backoff: 10ms}]`, "run jobs.yaml", 0},
		{"timeout", "[{cmd: exec sleep 300, timeout: 200ms}]", "run jobs.yaml", 1},
		{"allowed", "[{cmd: exit 9, allow_failure: true}]", "run jobs.yaml", 0},
		{"cannot start", "[no-such-program, {cmd: pwd, dir: /nowhere}, kill -9 $$]", "run jobs.yaml", 1},
		{"settings", "[{cmd: 'echo $A $n; pwd', env: {A: b}, dir: /, shell: sh -u, matrix: {n: [1, 2]}}]",
			"run jobs.yaml", 0},
		{"much output", "[seq 700000]", "run jobs.yaml -k", 0},
		{"each", "", "each printf %s:%s\\n {%} {} ::: \xff it's $x", 0},
	}
	times := regexp.MustCompile(`[ \d.]+(µs|ms|s)\b|:\d{10}:taskq_\d+|(time|timestamp)="[^"]*"`)
	slowest := regexp.MustCompile(`(?m)^.*slowest: .*\n`) // Only a run that takes long has this line.
	onBothStores(t, func(f *fleet) {
		onTheWorker := ", on " + f.worker("-j1").name()
		for _, run := range runs {
			f.write("jobs.yaml", run.jobfile)
			seen := func(flags ...string) string {
				f.write("junit.xml", "") // or the local run's report would pass for the remote run's
				args := slices.Insert(strings.Fields(run.args), 1, append(flags, "-j1", "--junit=junit.xml")...)
				p := f.start(args...).want(run.status, "")
				// A job's line may overtake taskq's own on the other stream, so they are apart.
				return p.printed() + "\nstderr:\n" + slowest.ReplaceAllString(p.said(), "") + f.read("junit.xml")
			}
			local, remote := seen(), strings.ReplaceAll(seen("--remote"), onTheWorker, "")
			if len(local) < 1<<20 {
				local, remote = times.ReplaceAllString(local, "T"), times.ReplaceAllString(remote, "T")
			} else {
				local, _, _ = strings.Cut(local, "stderr:")
				remote, _, _ = strings.Cut(remote, "stderr:")
			}
			if local != remote {
				f.Errorf("%s: local:\n%.3000s\nremote:\n%.3000s", run.name, local, remote)
			}
		}
	})
}

func TestARemoteJobIsShownByItsNameAndAsStartedOnlyOnAWorker(t *testing.T) {
	f := onRedis(t)
	f.write("jobs.yaml", "[{name: build, cmd: exit 3}]")
	run := f.start("run", "--remote", "jobs.yaml")
	f.await("the job to be listed", func() bool { return strings.Contains(f.listing(), "\nbuild@run-") })
	if strings.Contains(run.said(), "start  build") {
		t.Errorf("while the job was queued, it said:\n%s", run.said())
	}
	run.want(1, ", on "+f.worker().name()+")").want(1, "start  build")
}

func TestARemoteJobWithoutANameIsShownByItsCommand(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		run := f.start("run", "--remote", "-c", "exit 3")
		f.await("the job to be listed", func() bool { return strings.Contains(f.listing(), "\nexit 3@run-") })
		f.worker().awaitSaying(`"exit 3@run-`)
		run.want(1, "exit 3")
	})
}

func TestARemoteBlockKeepsTheOrderOfItsStreams(t *testing.T) {
	f := onRedis(t)
	f.worker()
	p := f.startWith(func(c *exec.Cmd) { c.Stderr = c.Stdout },
		"run", "--remote", "-qk", "-c", "echo 1; echo 2 >&2; echo 3")
	if got := p.want(0, "").printed(); got != "1\n2\n3\n" {
		t.Errorf("got %q", got)
	}
}

func TestARemoteRunIsLoggedResumedAndLeavesNoKeys(t *testing.T) {
	f := onRedis(t)
	worker := f.worker()
	keys := func() []string {
		return slices.Sorted(slices.Values(redistest.Client(t, f.address).Keys(t.Context(), "*").Val()))
	}
	before := keys()
	args := []string{"run", "--remote", "--log=log", "--resume", "-o", "lines", "-c", "echo first", "-c", "cat mended"}
	f.start(args...).want(1, "")
	f.write("mended", "second\n")
	got := f.run(args...) // Its stdout is a new file, which gets the earlier output too.
	if got != "first\nsecond\n" || strings.Count(f.read("log"), `"worker":"`+worker.name()) != 3 {
		t.Errorf("the second run printed %q, and the log is:\n%s", got, f.read("log"))
	}
	if after := keys(); !slices.Equal(before, after) {
		t.Errorf("keys before: %q; after: %q", before, after)
	}
}

func TestARemoteRunWaitsForWorkersAndUsesAllTheirSlots(t *testing.T) {
	f := onRedis(t)
	run := f.start("each", "--remote", "echo {} >>met; until [ $(wc -l <met) -eq 6 ]; do sleep 0.05; done",
		":::", "1", "2", "3", "4", "5", "6")
	run.awaitSaying("no worker is alive")
	f.workers(2, "-j3")
	run.want(0, "")
}

func TestCtrlCCancelsRemoteJobsWithTheSameSignal(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		f.worker("-j1")
		run := f.start("run", "--remote", "-j2", "-o", "lines", "--grace=1m",
			"-c", "trap 'echo got INT; exit' INT; echo live; "+sleeper,
			"-c", "sleep 1; touch late", "--rate=1/s")
		pid := f.awaitFile("pid")
		f.await("live output and a waiting job", func() bool { return run.printed() == "live\n" && len(f.jobs()) == 2 })
		run.signal(syscall.SIGINT)
		if got := run.want(130, "").printed(); got != "live\ngot INT\n" || f.lives(pid) || len(f.jobs()) > 0 {
			f.Errorf("printed %q; the job lives: %t; left: %v", got, f.lives(pid), f.jobs())
		}
	})
}

func TestAVanishedSubmittersJobsAreCancelled(t *testing.T) {
	f := onRedis(t)
	f.worker()
	run := f.start("run", "--remote", "-c", sleeper)
	pid := f.awaitFile("pid")
	run.kill()
	f.awaitEnd(pid)
	if left := f.jobs(); len(left) > 0 {
		t.Errorf("left: %v", left)
	}
}

func TestASlowReaderHoldsUpTheJobAndNotRedis(t *testing.T) {
	t.Parallel()
	f := newFleet(t, redistest.Start(t).URL())
	f.worker()
	reader, writer, err := os.Pipe()
	f.check(err)
	defer reader.Close()
	const bytes = 30_000_000
	run := f.startWith(func(c *exec.Cmd) { c.Stdout = writer },
		"run", "--remote", "-o", "raw", "-c", "echo >began; head -c 30000000 /dev/zero; echo >done")
	writer.Close()
	f.awaitFile("began")
	time.Sleep(13 * time.Second) // past the submitter's lease, which it must keep meanwhile
	client, stored := redistest.Client(t, f.address), int64(0)
	for _, key := range client.Keys(t.Context(), "*").Val() {
		stored += client.MemoryUsage(t.Context(), key, 0).Val()
	}
	if stored < 1<<19 || stored > 3<<20 || f.read("done") != "" {
		t.Errorf("%d bytes are stored; the job is done: %t", stored, f.read("done") != "")
	}
	if n, err := io.Copy(io.Discard, reader); n != bytes || err != nil {
		t.Errorf("read %d bytes: %v", n, err)
	}
	run.want(0, "")
}

func TestARemoteJobOutlivesItsWorkerUnlessItMayNotRerun(t *testing.T) {
	f := onRedis(t)
	first := f.worker("-j2", lease())
	f.write("jobs.yaml", `
- {name: again, cmd: 'echo >a; [ $TASKQ_ATTEMPT = 2 ] || sleep 300'}
- {name: once, cmd: 'echo >b; sleep 300', rerun: false}`)
	run := f.start("run", "--remote", "jobs.yaml")
	f.awaitFile("a")
	f.awaitFile("b")
	f.worker()
	first.kill()
	run.want(1, "1 ok, 1 failed").want(1, "may not be rerun").want(1, `"again" starts again`)
}

func TestARemoteRunSitsOutAShortOutageAndFailsInALongOne(t *testing.T) {
	server, f := durableRedis(t)
	f.worker()
	run := f.start("run", "--remote", "-j1", "-o", "lines",
		"-c", "for n in $(seq 40); do echo $n; sleep 0.05; done", "-c", sleeper)
	f.await("output", func() bool { return run.printed() != "" })
	server.Kill()
	time.Sleep(time.Second)
	server.Restart()
	f.awaitFile("pid")
	server.Kill()
	if got := strings.Fields(run.want(3, "cannot reach the queue").printed()); len(got) != 40 || got[39] != "40" {
		t.Errorf("got %q", got)
	}
}

func TestADrainingWorkerStaysUntilARemoteRunIsOver(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		f.write("jobs.yaml", "[{name: first, cmd: 'true'}, {cmd: 'true', needs: first, delay: 300ms}]")
		run := f.start("run", "--remote", "jobs.yaml")
		run.awaitSaying("no worker is alive")
		f.run("worker", "--drain")
		run.want(0, "2 ok")
	})
}
