package run_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/taskq/taskq/internal/dev/testbin"
)

func (t *terminal) resize(columns, rows uint16) {
	if err := pty.Setsize(t.keyboard, &pty.Winsize{Cols: columns, Rows: rows}); err != nil {
		t.Fatal(err)
	}
}

func TestTTYFollowsTheWindowLessThePrefix(t *testing.T) {
	testbin.SkipIfEmulated(t)
	w := newWorld(t)
	w.write("jobs.yaml",
		`- {name: web, tty: true, cmd: "trap 'stty size; exit 0' WINCH; stty size; while :; do sleep 0.02; done"}`)
	term := w.onTerminal("exec taskq run -q --color never jobs.yaml")
	term.awaitText("web | 24 74")
	term.resize(100, 30)
	w.contains(term.finalText("exit status 0"), "web | 30 94")
}

func TestTTYLeavesRoomForAnyLabel(t *testing.T) {
	testbin.SkipIfEmulated(t)
	w := newWorld(t)
	w.write("jobs.yaml", `- {name: web, tty: true, cmd: stty size}`)
	term := w.onTerminal("exec taskq run -q --color never -o lines --tag --timestamps jobs.yaml")
	w.contains(term.finalText(succeeds), "web | 24 61")
}

func TestFloodThroughATTYArrivesWholeAndWithoutCRs(t *testing.T) {
	testbin.SkipIfEmulated(t)
	for _, mode := range []string{"lines", "raw"} {
		t.Run(mode, func(t *testing.T) {
			w := newWorld(t)
			w.output("taskq run -q --tty -o " + mode + " -c 'test -t 1 && seq 30000' | cmp - <(seq 30000)")
		})
	}
}

func TestCtrlZAndCtrlCReachAFloodingJobOnATTY(t *testing.T) {
	testbin.SkipIfEmulated(t)
	w := newWorld(t)
	w.write("jobs", `trap 'touch interrupted; exit' INT; echo $$ > pid; while :; do echo flood; done`)
	term := w.onTerminal("exec bash --norc -i")
	term.press("taskq run --tty < jobs; exit\n")
	term.awaitText("flood\r\nflood")
	term.press(ctrlZ)
	w.await("the job to stop", func() bool { return w.state("pid") == "T" })
	term.awaitText("stopped jobs")
	term.press("fg\n")
	w.await("the job to go on", func() bool { return w.state("pid") != "T" })
	term.press(ctrlC)
	w.awaitFile("interrupted")
}

func TestJobOnATTYEndsByTimeoutAndByTheGuardian(t *testing.T) {
	testbin.SkipIfEmulated(t)
	w := newWorld(t)
	w.contains(w.start("taskq run --tty --timeout 50ms -c cat").expect("exit status 1").stderr.String(), "timed out")
	w.write("jobs", "trap '' HUP; "+nested)
	p := w.start("exec taskq run --tty < jobs")
	w.state("pid")
	p.signal(syscall.SIGKILL)
	w.awaitGone("pid")
}

// The shell that runs taskq has no job control, so it restores nothing by itself.
const checkingTheTerminal = `before=$(stty -g); taskq run jobs.yaml; echo "status $?"
until test "$(stty -g)" = "$before" && test $(ps -o tpgid= -p $$) = $$; do sleep 0.02; done; echo restored`

func TestInteractiveJobsTakeTurnsWhileOtherOutputWaits(t *testing.T) {
	testbin.SkipIfEmulated(t)
	w := newWorld(t)
	w.write("jobs.yaml", `jobs:
  first: {interactive: true, cmd: "touch asking; printf 'one? '; read a; echo got $a"}
  second: {interactive: true, cmd: "printf 'two? '; read a < /dev/tty; echo got $a"}
  noisy: until test -e asking; do sleep 0.01; done; seq 30000; touch flooded
`)
	term := w.onTerminal("exec taskq run -j 2 --color never jobs.yaml")
	w.awaitFile("flooded")
	term.awaitText("one? ")
	if shown := term.text(); !strings.HasSuffix(shown, "one? ") {
		t.Errorf("the prompt is not the last thing shown: %.500q", shown)
	}
	term.press("a\n")
	term.awaitText("two? ")
	term.press("b\n")
	shown := term.finalText(succeeds)
	for _, want := range []string{"one? a\r\ngot a\r\n", "two? b\r\ngot b\r\n", "noisy  | 30000"} {
		w.contains(shown, want)
	}
}

func TestTerminalIsRestoredHoweverAnInteractiveJobEnds(t *testing.T) {
	testbin.SkipIfEmulated(t)
	for name, test := range map[string]struct{ job, status string }{
		"exit":          {`cmd: "stty raw -echo"`, "status 0"},
		"timeout":       {`cmd: "stty raw -echo; sleep 300", timeout: 200ms`, "status 1"},
		"TERM of taskq": {`cmd: "stty raw -echo; kill $PPID; sleep 300"`, "status 143"},
		// The pause lets taskq note the job's group, which it cannot do before the start where it lends the terminal.
		"KILL of taskq": {`cmd: "stty raw -echo; sleep 0.5; kill -KILL $PPID; sleep 300"`, "status 137"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.write("jobs.yaml", "- {interactive: true, "+test.job+"}")
			shown := w.onTerminal(checkingTheTerminal).finalText(succeeds)
			w.contains(shown, test.status)
			if showsCursor := strings.Contains(shown, "\x1b[0m\x1b[?25h"); showsCursor == (name == "exit") {
				t.Errorf("the screen was reset: %t", showsCursor)
			}
		})
	}
}

func TestCtrlCStopsTheRunOnlyIfItEndsTheInteractiveJob(t *testing.T) {
	testbin.SkipIfEmulated(t)
	w := newWorld(t)
	w.write("jobs.yaml", `- {interactive: true, retries: 1, cleanup: touch cleaned,
   cmd: "trap 'trap - INT; echo caught' INT; echo up; while :; do read a || :; done"}
- echo $$ > other; exec sleep 300`)
	term := w.onTerminal("exec taskq run -j 2 jobs.yaml")
	term.awaitText("up\r\n")
	w.state("other")
	term.press(ctrlC)
	term.awaitText("caught")
	if w.state("other") == "" {
		t.Error("a Ctrl-C that the job caught stopped the run")
	}
	term.press(ctrlC)
	w.contains(term.finalText("signal: interrupt"), "2 cancelled")
	if !w.exists("cleaned") {
		t.Error("there was no clean-up")
	}
}

func TestCtrlZInAnInteractiveJobSuspendsTheRun(t *testing.T) {
	testbin.SkipIfEmulated(t)
	w := newWorld(t)
	w.write("jobs.yaml", `- {interactive: true, cmd: "stty -echo; echo $PPID > taskq; echo up; read a; echo got $a;
   stty -a | grep -ow -- -echo; stty size; kill $(cat other)"}
- {cmd: echo $$ > other; exec sleep 300, allow_failure: true}`)
	term := w.onTerminal("exec bash --norc -i")
	term.press("taskq run -j 2 jobs.yaml | cat\n")
	term.awaitText("up\r\n")
	w.state("other")
	term.press(ctrlZ)
	term.awaitText("Stopped")
	w.await("the other job to stop", func() bool { return w.state("other") == "T" })
	// In the background it wants the terminal again, and so stops again.
	term.press("bg; wait %1; echo stopped $?; fg\n")
	term.awaitText("stopped 14")
	w.await("the other job to go on", func() bool { return w.state("other") != "T" })
	term.resize(100, 30)
	term.press("secret\n")
	term.awaitText("got secret\r\n-echo\r\n30 100")
	w.awaitGone("taskq")
}

func TestInteractiveJobNeverReadsTheListOfJobs(t *testing.T) {
	testbin.SkipIfEmulated(t)
	w := newWorld(t)
	term := w.onTerminal(`echo '{"cmd": "echo up; read a; echo got $a", "interactive": true}' ` +
		`| taskq run --format jsonl`)
	term.awaitText("up\r\n")
	term.press("typed\n")
	w.contains(term.finalText(succeeds), "got typed")
}
