package fleet_test

import (
	"syscall"
	"testing"
	"time"
)

func TestCancelAndRmStopTheJobsOfAStoppedWorker(t *testing.T) {
	f := onFile(t)
	worker := f.worker("-j4", "--grace=200ms")
	f.run("add", "--name=polite", `trap 'exit 0' TERM; setsid sh -c 'echo $$ >stray; exec sleep 300' & wait`)
	f.run("add", "--name=deaf", `trap '' TERM; echo $$ >deaf; exec env -i sleep 300`)
	f.run("add", "--name=removed", sleeper)
	f.run("add", "--name=other", "echo $$ >other; "+waitsForRelease)
	stray, deaf, removed, other := f.awaitFile("stray"), f.awaitFile("deaf"), f.awaitFile("pid"), f.awaitFile("other")
	lock := f.lockTheFile() // It must not be stopped in the middle of a step.
	worker.signal(syscall.SIGSTOP)
	time.Sleep(200 * time.Millisecond)
	lock.Close()

	f.start("cancel", "polite", "deaf").want(0, "in its place")
	f.start("rm", "removed").want(0, "in its place")
	for _, pid := range []string{stray, deaf, removed} {
		f.awaitEnd(pid)
	}
	if !f.lives(other) {
		t.Error("another job was stopped too")
	}
	worker.signal(syscall.SIGCONT)
	f.write("release", "")
	f.start("wait").status()
	f.wantState("polite", "cancelled")
	f.wantState("deaf", "cancelled")
	f.wantState("other", "ok")
}
