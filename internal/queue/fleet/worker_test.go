package fleet_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/dev/redistest"
)

func TestAFailingTickDoesNotStopLaterOnes(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		f.workers(3, "--on-failure", `echo "$TASKQ_JOB_NAME $TASKQ_EXIT" >>failures`)
		f.run("add", "--name=job", "--every=1s", "--times=4", `echo tick >>ticks; [ $(wc -l <ticks) -ne 2 ]`)
		f.start("wait", "job").want(1, "1 of its runs")
		job := f.wantState("job", "ok")
		ticks, failures := f.read("ticks"), f.awaitFile("failures")
		if ticks != strings.Repeat("tick\n", 4) || failures != "job 1" || job.Runs != 4 {
			f.Errorf("ticks %q, failures %q, %+v", ticks, failures, job)
		}
	})
}

func TestAKilledWorkersJobEndsAndStaysRemoved(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		worker := f.worker(lease())
		f.run("add", "--name=job", sleeper)
		pid := f.awaitFile("pid")
		worker.kill()
		f.awaitEnd(pid)
		f.run("rm", "job")
		f.poll("the lease to end", time.Second/4, func() bool { return f.run("workers") == "" })
		f.run("add", "--name=later", "--delay=500ms", "true")
		f.run("worker", "--drain")
		if jobs := f.jobs(); len(jobs) != 1 || f.awaitFile("pid") != pid {
			f.Errorf("the job came back: %+v", jobs)
		}
	})
}

func TestNoRerunFailsAKilledWorkersJob(t *testing.T) {
	f := onRedis(t)
	worker := f.worker(lease())
	f.run("add", "--no-rerun", sleeper)
	f.awaitFile("pid")
	worker.kill()
	f.worker("--on-failure", `echo "$TASKQ_REASON" >failure`)
	f.start("wait").want(1, "may not be rerun")
	f.awaitFile("failure")
}

func TestCancelAndRmStopARunningJob(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		f.worker()
		f.run("add", "--name=job", "--retries=3", sleeper)
		pid := f.awaitFile("pid")
		f.run("cancel", "job")
		f.start("wait", "job").want(1, "cancelled")
		f.awaitEnd(pid)

		f.write("pid", "")
		f.run("retry", "job")
		pid = f.awaitFile("pid")
		f.run("rm", "job")
		f.awaitEnd(pid)
	})
}

func TestOnTermAWorkerFinishesWhatItCanAndHandsBackTheRest(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		f.run("add", "--name=quick", "echo >quick; until [ -e release ]; do sleep 0.02; done")
		f.run("add", "--name=slow", "trap 'echo >bye; exit 0' TERM; "+sleeper)
		f.run("add", "--name=waiting", "true")
		worker := f.worker("-j2", "--grace=3s", "--drain-timeout=3s")
		f.awaitFile("quick")
		pid := f.awaitFile("pid")
		worker.signal(syscall.SIGTERM)
		worker.awaitSaying("shutting down")
		f.write("release", "")
		worker.want(143, "handed back")
		f.wantState("quick", "ok")
		f.wantState("slow", "ready")
		f.wantState("waiting", "ready")
		if f.lives(pid) || f.read("bye") == "" || f.run("workers") != "" {
			f.Errorf("the job lives: %t; its trap wrote %q; workers: %s", f.lives(pid), f.read("bye"), f.run("workers"))
		}
	})
}

func TestASecondCtrlCKillsAndHandsBack(t *testing.T) {
	f := onRedis(t)
	worker := f.worker("--grace=1h")
	f.run("add", "--name=job", "trap '' TERM; "+sleeper)
	pid := f.awaitFile("pid")
	worker.signal(syscall.SIGTERM)
	worker.awaitSaying("shutting down")
	time.Sleep(500 * time.Millisecond) // One that came at once would count as a wrapper's repeat of the first.
	worker.signal(syscall.SIGINT)
	worker.want(143, "handed back")
	f.awaitEnd(pid)
	f.wantState("job", "ready")
}

func TestAWorkerClaimsOnlyForAFreeSlot(t *testing.T) {
	f := onRedis(t)
	f.worker("-j1")
	f.run("add", sleeper)
	f.awaitFile("pid")
	f.run("add", "--name=next", "true")
	f.start("worker")
	f.run("wait", "next")
}

func TestLogsFollowARunningJob(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		f.worker()
		f.run("add", "--name=job", "echo one; until [ -e release ]; do sleep 0.02; done; echo two >&2")
		logs := f.start("logs", "-f", "job")
		f.await("live output", func() bool { return logs.printed() == "one\n" })
		f.write("release", "")
		logs.want(0, "two\n")
	})
}

func TestAJobGetsTheWorkersEnvironment(t *testing.T) {
	f := onRedis(t)
	f.check(os.Mkdir(filepath.Join(f.dir, "elsewhere"), 0o700))
	f.startWith(func(c *exec.Cmd) { c.Env = append(c.Env, "SUBMITTER=secret") },
		"add", "--name=job", "--env=OWN=\xff",
		"printf '%s|' \"${SUBMITTER:-}\" \"$WORKER\" \"$OWN\" \"${PWD##*/}\" \xfe").
		want(0, "no worker")
	f.startWith(func(c *exec.Cmd) { c.Env, c.Dir = append(c.Env, "WORKER=w"), filepath.Join(f.dir, "elsewhere") },
		"worker", "--drain").want(0, "")
	if got := f.run("logs", "job"); got != "|w|\xff|elsewhere|\xfe|" {
		t.Errorf("got %q", got)
	}
}

func TestAHookCanUseAQueueThatHasAPassword(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "redis://:hunter2@"+redistest.Start(t, "requirepass hunter2").Addr)
	f.run("add", `echo "$TASKQ_QUEUE"; exit 1`)
	got := f.run("worker", "--drain", "--on-failure", f.taskq+` logs "$TASKQ_JOB_NAME"`)
	if !strings.HasPrefix(got, "redis://127.0.0.1:") {
		t.Errorf("the hook printed %q", got)
	}
}

func TestAWorkerWarnsOfAnEvictionPolicy(t *testing.T) {
	t.Parallel()
	newFleet(t, redistest.Start(t, "maxmemory-policy allkeys-lru").URL()).worker().
		awaitSaying("warning: the server's maxmemory-policy is allkeys-lru")
	said := newFleet(t, redistest.Start(t).URL()).start("worker", "--drain").want(0, "").said()
	if strings.Contains(said, "warning") {
		t.Errorf("with noeviction, it said:\n%s", said)
	}
}

func TestOnFailureRunsForAJobThatAShutdownFails(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		worker := f.worker("--drain-timeout=100ms", "--on-failure", `echo "$TASKQ_JOB_NAME" >failures`)
		f.run("add", "--name=job", "--no-rerun", sleeper)
		f.awaitFile("pid")
		worker.signal(syscall.SIGTERM)
		worker.awaitSaying("may not be rerun")
		if failures := f.awaitFile("failures"); failures != "job" {
			f.Errorf("failures %q", failures)
		}
	})
}
