package fleet_test

import (
	"syscall"
	"testing"
)

const tellsStatus = "echo $TASKQ_JOB_NAME $TASKQ_STATUS"

func (f *fleet) wantHooks(want string, flags ...string) {
	f.Helper()
	if got := f.run(append([]string{"worker", "--drain"}, flags...)...); got != want {
		f.Errorf("%q printed %q, want %q", flags, got, want)
	}
}

func TestAWorkerAdoptsOnlyTheHooksThatItHas(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		f.run("add", "--name=job", "false")
		worker := f.worker("--lease=2s", "--on-failure=echo >began; sleep 300", "--on-end=true")
		f.awaitFile("began")
		worker.kill()
		f.wantHooks("job failed\n", "--on-end", tellsStatus)
		f.wantHooks("job failed\n", "--on-end=echo again", "--on-failure", tellsStatus)
		f.wantHooks("", "--on-end=echo again", "--on-failure=echo again")
	})
}

func TestAJobThatIsCancelledAfterItsWorkerDiedGetsItsHook(t *testing.T) {
	f := onFile(t)
	f.run("add", "--name=job", sleeper)
	worker := f.worker("--on-end=true")
	f.awaitFile("pid")
	worker.kill()
	f.await("no worker", func() bool { return f.run("workers") == "" })
	f.run("cancel", "job")
	f.wantHooks("job cancelled\n", "--on-end", tellsStatus)
}

func TestAWorkerWithoutHooksLeavesAnAlarmToOneThatHasThem(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		f.run("add", "--name=job", "--late=1ns", "true")
		f.wantHooks("")
		f.wantHooks("job late\n", "--on-failure", tellsStatus)
		f.wantHooks("", "--on-failure", tellsStatus)
	})
}

func TestAJobThatIsCancelledBetweenItsAttemptsGetsItsHook(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		f.run("add", "--name=job", "--retries=1", "--backoff=1h", "false")
		f.run("add", "--name=unstarted", "--delay=1h", "true")
		f.worker().awaitSaying("exit 1")
		f.run("cancel", "job", "unstarted")
		f.wantHooks("job cancelled\n", "--on-end", tellsStatus)
	})
}

func TestAHookThatEndsWithTheLeaseIsRunAgain(t *testing.T) {
	f := onRedis(t)
	f.run("add", "--name=job", "false")
	worker := f.worker("--lease=2s", "--on-failure", "if [ -e pid ]; then echo >again; else "+sleeper+"; fi")
	pid := f.awaitFile("pid")
	worker.signal(syscall.SIGSTOP)
	f.awaitEnd(pid)
	worker.signal(syscall.SIGCONT)
	f.awaitFile("again")
}
