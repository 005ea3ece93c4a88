package fleet_test

import (
	"strings"
	"syscall"
	"testing"
)

// withAlarmInHand returns a worker that has got TERM while it runs a hook in no job's slot.
func (f *fleet) withAlarmInHand(flags ...string) *process {
	f.run("add", "--name=job", "--late=1ns", "--uses=absent", "true")
	worker := f.worker(append(flags, "--on-failure", waitsForRelease)...)
	f.awaitFile("starts")
	worker.signal(syscall.SIGTERM)
	worker.awaitSaying("shutting down")
	return worker
}

func TestTheDrainTimeoutAlsoEndsHooks(t *testing.T) {
	f := onFile(t)
	f.withAlarmInHand("--drain-timeout=1ms", "--grace=1ms").want(143, "")
	f.wantHooks("job late\n", "--on-failure", tellsStatus)
}

func TestAWorkerStaysInThePoolUntilItsHooksHaveEnded(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		worker := f.withAlarmInHand()
		for range 5 {
			if !strings.Contains(f.run("workers"), worker.name()) {
				f.Fatal("it has left, so another would run its hook too")
			}
		}
		f.write("release", "")
		worker.want(143, "")
		f.wantHooks("", "--on-failure", tellsStatus)
	})
}
