package run_test

import (
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/dev/testbin"
)

func TestQuitStopsAsTermDoes(t *testing.T) {
	w := newWorld(t)
	w.write("jobs.yaml",
		`- {cmd: "trap 'echo TERM >> trace' TERM; touch up; sleep 300 & wait", cleanup: echo cleaned >> trace}`)
	p := w.start("exec taskq run jobs.yaml")
	w.awaitFile("up")
	p.signal(syscall.SIGQUIT)
	w.contains(p.expect("signal: quit").stderr.String(), "1 cancelled")
	w.equal(w.read("trace"), "TERM\ncleaned\n")
}

func TestQuitGivesNoStackDumpInOtherCommands(t *testing.T) {
	w := newWorld(t)
	p := w.start("mkfifo jobs.yaml; exec taskq check jobs.yaml")
	w.awaitFile("jobs.yaml")
	w.start("exec 3> jobs.yaml; touch opened; sleep 300")
	w.awaitFile("opened")
	p.signal(syscall.SIGQUIT)
	w.equal(p.expect("signal: quit").stderr.String(), "")
}

func TestContRightAfterCtrlZGoesOn(t *testing.T) {
	w := newWorld(t)
	p := w.start(`exec taskq run -c 'touch up; sleep 300'`)
	w.awaitFile("up")
	p.signal(syscall.SIGTSTP)
	p.signal(syscall.SIGCONT)
	time.Sleep(100 * time.Millisecond) // in which it would stop
	p.signal(syscall.SIGTERM)
	p.expect("signal: terminated")
}

func TestClosedStdoutLetsCleanupsFinish(t *testing.T) {
	for _, job := range []string{"yes", "yes 2>/dev/null; exit 3", "yes 2>/dev/null; true"} {
		t.Run(job, func(t *testing.T) {
			w := newWorld(t)
			w.write("jobs.yaml", "- {cmd: '"+job+"', cleanup: 'echo bye; echo bye >&2; touch done'}")
			w.equal(w.output(`taskq run -q -o raw jobs.yaml 2>&1 | head -n 1; echo ${PIPESTATUS[0]}`), "y\n141\n")
			if !w.exists("done") {
				t.Error("the clean-up was cut short")
			}
		})
	}
}

func TestRawRunEndsOnlyIfOutputIsLost(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows what is left in a pipe")
	}
	for afterClosing, want := range map[string]string{
		"true":                          "0",
		"exit 3":                        "1",
		"/bin/echo b; true":             "141",
		"yes; true":                     "141",
		"taskq run -o raw -c yes; true": "141",
	} {
		t.Run(afterClosing, func(t *testing.T) {
			w := newWorld(t)
			run := "taskq run -q -o raw -c 'echo a; until test -e closed; do sleep 0.01; done; " + afterClosing + "'"
			w.equal(w.output(run+" | { head -n 1; exec <&-; touch closed; }; echo ${PIPESTATUS[0]}"), "a\n"+want+"\n")
		})
	}
}

func TestRawCleanupReachesALiveReaderUnchanged(t *testing.T) {
	w := newWorld(t)
	w.write("jobs.yaml", "- {cmd: printf a, cleanup: printf b}")
	w.equal(w.output(`taskq run -q -o raw jobs.yaml`), "ab")
}

func TestOutputThatIsCutOffIsMentionedOnce(t *testing.T) {
	testbin.SkipIfEmulated(t)
	w := newWorld(t)
	const late, said = `'(sleep 5; echo late) &'`, "stopped reading"
	shown := w.output("taskq run -j 2 --grace 10ms -c " + late + " -c " + late + " 2>&1")
	if strings.Count(shown, said) != 1 {
		t.Errorf("want %q once in:\n%s", said, shown)
	}
	w.equal(w.output("taskq run -q -c 'sleep 5 >/dev/null 2>&1 &' 2>&1"), "")
	w.contains(w.output("export TASKQ_QUEUE=$PWD/queue; taskq add --name late "+late+
		"; taskq worker --drain --grace 10ms; taskq logs late 2>&1"), said)
}
