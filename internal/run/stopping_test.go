package run_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/dev/testbin"
)

// nested leaves a sleep two shells down, and its id in the file pid.
const nested = `sh -c 'sh -c "echo \$\$ > pid; exec sleep 300"; :'; :`

func TestNoGrandchildIsLeft(t *testing.T) {
	for name, test := range map[string]struct {
		signal syscall.Signal
		ending string
	}{
		"INT":  {syscall.SIGINT, "signal: interrupt"},
		"TERM": {syscall.SIGTERM, "signal: terminated"},
		"HUP":  {syscall.SIGHUP, "signal: hangup"},
		"KILL": {syscall.SIGKILL, "signal: killed"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.write("jobs", nested)
			p := w.start("exec taskq run < jobs")
			w.state("pid")
			if err := syscall.Kill(-p.Process.Pid, test.signal); err != nil {
				t.Fatal(err)
			}
			p.expect(test.ending)
			w.awaitGone("pid")
		})
	}
}

func TestTimeoutEndsTheWholeGroup(t *testing.T) {
	w := newWorld(t)
	w.write("jobs", "trap '' TERM; "+nested)
	p := w.start("taskq run --timeout 2s --grace 100ms < jobs").expect("exit status 1")
	w.contains(p.stderr.String(), "timed out after 2s")
	w.awaitGone("pid")
}

func TestJobsGetTheSignalAndCannotHideIt(t *testing.T) {
	w := newWorld(t)
	p := w.start(`taskq run -c "trap 'touch bye; exit 0' TERM; echo \$PPID > pid; sleep 300 & wait" ` +
		`&& touch deployed; echo $?`)
	w.state("pid")
	w.output("kill -TERM $(cat pid)")
	w.equal(p.expect(succeeds).stdout.String(), "143\n")
	if !w.exists("bye") || w.exists("deployed") {
		t.Errorf("bye: %t, deployed: %t", w.exists("bye"), w.exists("deployed"))
	}
}

func TestNothingStartsAfterASignal(t *testing.T) {
	w := newWorld(t)
	w.write("jobs.yaml", `
- {cmd: "test $TASKQ_ATTEMPT = 1 || touch late; false", retries: 1, backoff: 1ms}
- trap 'sleep 0.3; exit 0' INT; touch up; while :; do sleep 0.05; done
- touch late
- {cmd: touch late, delay: 100ms}
`)
	p := w.start("exec taskq run jobs.yaml -j 1")
	w.awaitFile("up")
	p.signal(syscall.SIGINT)
	w.contains(p.expect("signal: interrupt").stderr.String(), "4 cancelled")
	if w.exists("late") {
		t.Error("a job started after the signal")
	}
}

func TestAnInterruptedStreamSaysHowFarItGot(t *testing.T) {
	w := newWorld(t)
	p := w.start("exec taskq each -j 1 'test {} = a || { touch up; sleep 60; }' ::: a b")
	w.awaitFile("up")
	p.signal(syscall.SIGINT)
	w.contains(p.expect("signal: interrupt").stderr.String(), "1 ok, 1 cancelled")
}

func TestAServiceThatWasNeverReadyIsNoSuccessAndSaysWhy(t *testing.T) {
	w := newWorld(t)
	w.write("jobs.yaml", `
- {name: db, cmd: sleep 300, service: true, ready: "test -e tried && touch again; touch tried; no-such-check"}
- {cmd: "true", needs: db}
`)
	p := w.start("exec taskq run jobs.yaml")
	w.awaitFile("again")
	p.signal(syscall.SIGINT)
	said := p.expect("signal: interrupt").stderr.String()
	w.contains(said, "warning: db is not ready, as its check cannot run")
	w.contains(said, "cancel db: taskq received SIGINT; it was not ready; the last check: ")
	w.contains(said, "2 cancelled")
}

func TestIgnoredSignalStaysIgnored(t *testing.T) {
	testbin.SkipIfEmulated(t)
	w := newWorld(t)
	w.equal(w.output(`trap '' HUP; echo 'kill -HUP $PPID $$; sleep 0.2; echo alive' | taskq run`), "alive\n")
}

func TestClosedStdoutEndsTheJobs(t *testing.T) {
	for _, mode := range []string{"lines", "ordered", "raw"} {
		t.Run(mode, func(t *testing.T) {
			w := newWorld(t)
			p := w.start(`printf 'yes\nyes\n' | taskq run -j 2 -o ` + mode + ` | head -n 1; echo ${PIPESTATUS[1]}`).
				expect(succeeds)
			w.equal(p.stdout.String(), "y\n141\n")
			w.equal(p.stderr.String(), "")
		})
	}
}

func TestSlowReaderHoldsUpNeitherTimeoutNorSignal(t *testing.T) {
	w := newWorld(t)
	w.write("jobs.yaml", "- yes\n- {cmd: 'echo $$ > pid; exec sleep 300', timeout: 2s}\n")
	p := w.start("mkfifo stuck; exec taskq run jobs.yaml -j 2 --grace 200ms --junit out.xml 1<>stuck 2>&1")
	w.awaitGone("pid")
	p.signal(syscall.SIGTERM)
	p.expect("signal: terminated")
	w.contains(w.read("out.xml"), "timed out after 2s")
}

func TestBackgroundChildIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.equal(w.output(`echo 'sleep 300 & echo $! > pid; echo started' | taskq run --grace 10ms`), "started\n")
	if w.state("pid") == "" {
		t.Fatal("the background child was ended")
	}
	w.output("kill $(cat pid)")
}

func TestCleanupRunsAfterAnInterrupt(t *testing.T) {
	w := newWorld(t)
	w.write("jobs.yaml", `
jobs:
  first: {cmd: "true", cleanup: echo first >> cleaned}
  db: {cmd: "echo $$ > db; exec sleep 300", service: true, ready: test -s db, needs: first, cleanup: echo db >> cleaned}
  test: {cmd: "touch up; sleep 300", needs: db}
  never: {cmd: "true", needs: test, cleanup: echo never >> cleaned}
`)
	p := w.start("exec taskq run jobs.yaml -j 1")
	w.awaitFile("up")
	p.signal(syscall.SIGINT)
	p.expect("signal: interrupt")
	w.equal(w.read("cleaned"), "db\nfirst\n")
	w.awaitGone("db")
}

func TestOrphansAreReapedAsPID1(t *testing.T) {
	testbin.SkipIfEmulated(t)
	w := newWorld(t)
	const container = "unshare --map-root-user --pid --fork --mount-proc "
	if err := w.command(container + "true").Run(); err != nil {
		t.Skip("this machine gives no process namespace:", err)
	}
	w.write("jobs", strings.Repeat("(sleep 0.01 &) > /dev/null 2>&1\n", 20)+
		"until ! ps -e -o comm= | grep -q sleep; do :; done; ps -o comm= -p 1; exit 7\n")
	p := w.start(container + "taskq run -j 1 --timeout 30s < jobs").expect("exit status 1")
	w.equal(p.stdout.String(), "taskq\n")
	w.contains(p.stderr.String(), "exit 7")
	w.start(container + "taskq run -c 'kill -TERM 1; sleep 300'").expect("exit status 143")
}

// A child is in taskq's group for a moment after its fork, and gets the signal too.
func TestCtrlZAmidStartsStopsTaskq(t *testing.T) {
	w := newWorld(t)
	p := w.start(`echo $$ > pid; exec taskq run -j 4 < <(trap '' TSTP; yes /bin/true)`)
	for range 20 {
		w.await("taskq to run", func() bool { return w.state("pid") != "T" })
		time.Sleep(20 * time.Millisecond)
		p.signalGroup(syscall.SIGTSTP)
		w.await("taskq to stop", func() bool { return w.state("pid") == "T" })
		p.signalGroup(syscall.SIGCONT)
	}
	p.signal(syscall.SIGTERM)
	p.expect("signal: terminated")
}

func TestJobInheritsWhatTaskqWasGiven(t *testing.T) {
	testbin.SkipIfEmulated(t)
	w := newWorld(t)
	const given = `ulimit -S -n 200; trap '' HUP; exec 7< /dev/null; `
	w.write("probe", "ulimit -S -n; ulimit -H -n; ls /dev/fd; grep -E 'Sig(Blk|Ign)' /proc/self/status")
	w.equal(w.output(given+`taskq run -q -c 'sh probe' --output lines`), w.output(given+`sh probe`))
}

func TestServicesCleanupIsNotBoundByItsTimeToBecomeReady(t *testing.T) {
	w := newWorld(t)
	w.write("jobs.yaml", "- {cmd: sleep 300, service: true, timeout: 100ms, cleanup: sleep 0.3; echo cleaned}\n- ':'")
	w.equal(w.output("taskq run -o lines jobs.yaml"), "cleaned\n")
}

func TestTheRunDoesNotWaitForADaemonThatHoldsItsOutput(t *testing.T) {
	w := newWorld(t)
	w.output(`taskq run --grace 1h -c 'bash -c "set -m; sleep 300 & echo \$! > pid"'; kill $(cat pid)`)
}

func TestAnIgnoredCtrlZStaysIgnored(t *testing.T) {
	testbin.SkipIfEmulated(t)
	w := newWorld(t)
	w.equal(w.output(`trap '' TSTP; echo 'kill -TSTP $PPID $$; sleep 0.2; echo alive' | taskq run`), "alive\n")
}

func TestAJobThatEndedInTimeWhileTaskqWasSuspendedHasNotTimedOut(t *testing.T) {
	w := newWorld(t)
	const jobs = 8
	w.write("job", "echo $$ >$1.pid; until test -e go; do sleep 0.05; done")
	p := w.start("exec taskq each -j 8 --timeout 5s 'exec sh job {}' ::: 0 1 2 3 4 5 6 7")
	for i := range jobs {
		w.state(fmt.Sprint(i, ".pid"))
	}
	p.signal(syscall.SIGSTOP)
	w.write("go", "")
	for i := range jobs {
		w.awaitGone(fmt.Sprint(i, ".pid"))
	}
	time.Sleep(5 * time.Second)
	p.signal(syscall.SIGCONT)
	p.expect(succeeds)
}
