package fleet_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const waitsForRelease = "echo $TASKQ_ATTEMPT >>starts; until [ -e release ]; do sleep 0.02; done"

func TestDrillWorkerStoppedOnOneMachine(t *testing.T) {
	f := onFile(t)
	first := f.worker("--lease=1s")
	f.run("add", "--name=job", waitsForRelease)
	f.awaitFile("starts")
	f.worker("--lease=1s")
	lock := f.lockTheFile() // It must not be stopped in the middle of a step.
	first.signal(syscall.SIGSTOP)
	time.Sleep(200 * time.Millisecond)
	lock.Close()
	time.Sleep(3 * time.Second)
	first.signal(syscall.SIGCONT)
	f.write("release", "")
	f.run("wait", "job")
	if job := f.wantState("job", "ok"); f.read("starts") != "1\n" || job.Worker != first.name() {
		t.Errorf("attempts %q, the last on %s", f.read("starts"), job.Worker)
	}
}

func TestDrillWorkerKilledOnOneMachine(t *testing.T) {
	f := onFile(t)
	first := f.worker("--lease=1h")
	f.run("add", "--name=job", waitsForRelease)
	f.awaitFile("starts")
	second := f.worker("--lease=1h")
	first.kill()
	killed := time.Now()
	f.await("a second start", func() bool { return f.read("starts") == "1\n2\n" })
	took := time.Since(killed)
	t.Logf("the job was back after %s", took)
	if *long && took > time.Second {
		t.Error("that is too late")
	}
	second.kill()
	f.await("no worker", func() bool { return f.run("workers") == "" })
	f.run("cancel", "job")
	f.wantState("job", "cancelled")
}

func TestTermWaitsForJobsUntilASecondOne(t *testing.T) {
	f := onFile(t)
	worker := f.worker("--grace=10ms")
	f.run("add", "--name=job", sleeper)
	pid := f.awaitFile("pid")
	worker.signal(syscall.SIGTERM)
	worker.awaitSaying("waiting for 1 running job")
	time.Sleep(500 * time.Millisecond)
	if !f.lives(pid) {
		t.Fatal("the first TERM has stopped the job")
	}
	worker.signal(syscall.SIGTERM)
	worker.want(143, "handed back")
}

func TestAPoolGetsOneDetachedWorker(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		worker := func(flags ...string) *process {
			withHome := func(c *exec.Cmd) { c.Env = append(c.Env, "HOME="+f.dir) }
			return f.startWith(withHome, append([]string{"worker"}, flags...)...)
		}
		defer func() { worker("--stop").status() }()
		worker("--detach", "--metrics=:nonsense").want(3, "did not start")
		a, b := worker("--detach"), worker("--detach")
		if said := a.want(0, "").said() + b.want(0, "").said(); strings.Count(said, "already has a worker") != 1 {
			f.Errorf("they said:\n%s", said)
		}
		f.run("add", "--name=job", waitsForRelease)
		f.awaitFile("starts")
		stop := worker("--stop")
		stop.awaitSaying("waiting for 1 worker")
		f.write("release", "")
		stop.want(0, "")
		f.wantState("job", "ok")
		worker("--stop").want(0, "has no worker")
	})
}

func TestAWorkerIsDetachedBesideOneThatIsShuttingDown(t *testing.T) {
	f := onFile(t)
	defer func() { f.start("worker", "--stop").status() }()
	defer f.write("release", "")
	first := f.worker()
	f.run("add", "--name=job", waitsForRelease)
	f.awaitFile("starts")
	first.signal(syscall.SIGTERM)
	f.await("another worker", func() bool {
		return strings.Contains(f.start("worker", "--detach").want(0, "").said(), "started a worker")
	})
	f.run("add", "--name=next", "true")
	f.run("wait", "next")
	f.start("worker", "--stop").awaitSaying("waiting for 2 workers")
}

func TestARepeatIsKeptWhenItIsAddedAgainWithOtherVariables(t *testing.T) {
	f := onFile(t)
	f.write("jobs.yaml", "[{name: job, cmd: echo $TOKEN, every: 1h}]")
	f.startWith(func(c *exec.Cmd) { c.Env = append(c.Env, "TOKEN=1") }, "add", "-f", "jobs.yaml").want(0, "")
	if plan := f.run("add", "-f", "jobs.yaml", "--dry-run"); !strings.HasPrefix(plan, "keep") {
		t.Errorf("the plan is %q", plan)
	}
}

func numbers(last int) string {
	var text []byte
	for n := range int64(last) {
		text = append(strconv.AppendInt(text, n+1, 10), '\n')
	}
	return string(text)
}

func TestAQueueFileKeepsTheWholeOutput(t *testing.T) {
	f := onFile(t)
	f.run("add", "--name=job", "--retries=1", "--backoff=0",
		"seq 200000; echo $TASKQ_ATTEMPT >&2; [ $TASKQ_ATTEMPT = 2 ]")
	follower := f.start("logs", "-f", "job")
	f.run("worker", "--drain")
	for _, logs := range []*process{follower, f.start("logs", "job"), f.start("logs", "job", "--run=1")} {
		if got := logs.want(0, "1\n2\n").printed(); got != strings.Repeat(numbers(200000), 2) {
			t.Errorf("%q printed %d bytes, and said %q", logs.Args[1:], len(got), logs.said())
		}
	}
	f.run("rm", "job")
	if left, err := os.ReadDir(f.address + ".output"); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestWhatARemovedJobWritesAsItStopsIsNotKept(t *testing.T) {
	f := onFile(t)
	f.run("add", "--name=job", "trap 'seq 300000; exit' TERM; echo >began; sleep 300 & wait")
	worker := f.start("worker", "--drain")
	f.awaitFile("began")
	f.run("rm", "job")
	worker.want(0, "")
	if left, _ := os.ReadDir(f.address + ".output"); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestALogKeepsWhatItsAttemptsWroteBeforeTheirWorkersWereKilled(t *testing.T) {
	f := onFile(t)
	f.run("add", "--name=job", "echo attempt $TASKQ_ATTEMPT; [ $TASKQ_ATTEMPT = 3 ] || sleep 300; seq 500000")
	for _, line := range []string{"attempt 1", "attempt 2"} {
		worker := f.worker()
		f.await(line, func() bool { return strings.Contains(f.run("logs", "job"), line) })
		worker.kill()
	}
	f.run("worker", "--drain")
	logs := f.start("logs", "job").want(0, "")
	if logs.printed() != "attempt 1\nattempt 2\nattempt 3\n"+numbers(500000) {
		t.Errorf("printed %.40q, and said %q", logs.printed(), logs.said())
	}
}

// wantBeginningAndEnd checks the log of a job that printed whole, and that it accounts for every byte.
func (f *fleet) wantBeginningAndEnd(whole string, args ...string) {
	f.Helper()
	logs := f.start(append([]string{"logs"}, args...)...).want(0, "bytes are missing")
	got, said := logs.printed(), logs.said()
	if !strings.HasPrefix(got, whole[:100_000]) || !strings.HasSuffix(got, whole[len(whole)-100_000:]) ||
		!strings.Contains(said, fmt.Sprintf(" %d bytes", len(whole)-len(got))) {
		f.Errorf("printed %d of %d bytes, and said %q", len(got), len(whole), said)
	}
}

func TestPastItsLimitALogKeepsItsBeginningAndEnd(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		f.run("add", "--name=job", "seq 900000")
		f.run("worker", "--drain", "--max-output=3M")
		f.wantBeginningAndEnd(numbers(900000), "job")
		f.run("retry", "job")
		f.run("worker", "--drain", "--max-output=3M")
		f.wantBeginningAndEnd(numbers(900000), "job", "--run=1")
		f.wantBeginningAndEnd(numbers(900000), "job")
	})
}

func TestDrillHugeOutput(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		f.run("add", "--name=job", fmt.Sprint("head -c ", size[int64](20<<20, 5<<30), " /dev/zero"))
		worker := f.worker()
		f.run("wait", "job")
		var peakKB int
		_, status, _ := strings.Cut(f.read(fmt.Sprintf("/proc/%d/status", worker.Process.Pid)), "VmHWM:")
		if _, err := fmt.Sscan(status, &peakKB); err == nil && *long && peakKB > 60_000 {
			f.Errorf("the worker took %d kB", peakKB)
		}
		f.Logf("the worker took %d kB", peakKB)
		var stored int64
		files, _ := filepath.Glob(filepath.Join(f.address+".output", "*", "*"))
		for _, path := range files {
			info, err := os.Stat(path)
			f.check(err)
			stored += info.Size()
		}
		if filepath.IsAbs(f.address) && (stored < size[int64](20<<20, 900<<20) || stored > 1025<<20) {
			f.Errorf("%d bytes are in files", stored)
		}
	})
}
