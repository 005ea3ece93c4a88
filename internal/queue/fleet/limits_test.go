package fleet_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
)

func TestAWorkerClaimsOnlyWhatItsLimitsAllow(t *testing.T) {
	f := onFile(t)
	for _, name := range []string{"a", "b", "c"} {
		f.run("add", "--name="+name, `echo "$GPU" >$TASKQ_JOB_NAME; until test -e go; do sleep 0.02; done`)
	}
	worker := f.worker("-j", "1", "--resource", "GPU=x,y")
	first := f.awaitFile("a")
	f.wantState("b", "ready")

	worker.signal(syscall.SIGUSR1)
	second := f.awaitFile("b")
	worker.signal(syscall.SIGUSR1)
	worker.awaitSaying("-j is now 3")
	f.wantState("c", "ready")

	f.write("go", "")
	if third := f.awaitFile("c"); first != "x" || second != "y" || third != "x" && third != "y" {
		f.Errorf("the jobs had the units %q, %q and %q", first, second, third)
	}
}

func TestWorkersShareAUnitAndAFilesConcurrency(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		// Units are held against every worker of the machine, so no other test may have this one.
		gpu := "--resource=GPU=" + fmt.Sprint("u", rand.Uint64())
		const alone = "mkdir $L && sleep 0.05 && rmdir $L"
		f.write("jobs.yaml", "concurrency: 1\njobs:\n"+strings.Repeat("- {cmd: '"+alone+"', env: {L: file}}\n", 4))
		f.write("gpu.yaml", strings.Repeat("- {cmd: '"+alone+"', env: {L: gpu}, uses: GPU}\n", 4))
		f.run("add", "--name=stuck", "--uses=TPU=2", "--priority=9", "true")
		f.worker("-j4")
		f.worker("-j4")
		f.run(append([]string{"wait"}, strings.Fields(f.run("add", "-f", "jobs.yaml"))...)...)
		f.worker("-j4", gpu)
		f.worker("-j4", gpu)
		f.run(append([]string{"wait"}, strings.Fields(f.run("add", "-f", "gpu.yaml"))...)...)
		if listing := f.run("ls", "stuck"); !strings.Contains(listing, "no live worker has enough TPU") {
			f.Errorf("got %s", listing)
		}
	})
}

func TestADrainLeavesTheJobsThatNoWorkerCouldRun(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		f.run("add", "--name=stuck", "--uses=TPU", "true")
		f.run("add", "--name=after", "--needs=stuck", "true")
		f.run("add", "--name=later", "--delay=300ms", "true")
		f.start("worker", "--drain").want(0, "leaving 1 job, whose resources no live worker has: stuck")
		f.wantState("later", "ok")
		f.wantState("stuck", "ready")
		f.run("worker", "--drain", "--resource=TPU="+fmt.Sprint("u", rand.Uint64()))
		f.wantState("after", "ok")
	})
}

func TestAWorkerLeavesToOthersAJobForWhichItLacksMemory(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		for _, name := range []string{"a", "b"} {
			f.run("add", "--name="+name, "--memory=700M", "echo $TASKQ_WORKER >$TASKQ_JOB_NAME; sleep 300")
		}
		first := f.worker("-j4", "--memory-limit=1G")
		first.awaitSaying("waiting for memory")
		f.wantState("b", "ready")
		second := f.worker("-j4", "--memory-limit=1G")
		if a, b := f.awaitFile("a"), f.awaitFile("b"); a != first.name() || b != second.name() {
			f.Errorf("the jobs ran on %s and %s", a, b)
		}
	})
}

func TestAUnitThatIsListedTwiceCountsTwice(t *testing.T) {
	f := onFile(t)
	unit := fmt.Sprint("u", rand.Uint64())
	f.run("add", "--name=job", "--uses=GPU=2", "echo $GPU")
	f.run("worker", "--drain", "--resource=GPU="+unit+","+unit)
	if got := f.run("logs", "job"); got != unit+","+unit+"\n" {
		t.Errorf("the job had %q", got)
	}
}

func TestAJobThatItsFileHoldsBackKeepsNoOtherWaiting(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		const waits = "- {cmd: 'until test -e free; do sleep 0.02; done', slots: 3}\n"
		f.write("jobs.yaml", "concurrency: 1\njobs:\n"+waits+waits)
		f.run("add", "-f", "jobs.yaml")
		f.run("add", "touch free")
		f.run("worker", "--drain", "-j4")
	})
}
