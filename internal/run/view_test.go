package run_test

import (
	"io"
	"strings"
	"testing"

	"github.com/charmbracelet/x/vt"

	"github.com/taskq/taskq/internal/dev/testbin"
)

const down, pageUp = "\x1b[B", "\x1b[5~"

// screen is a terminal as a person would see it.
type screen struct {
	*terminal
	emulator *vt.Emulator
	seen     int // how much of the output the emulator has had
}

func (w world) onScreen(jobs, line string) *screen {
	testbin.SkipIfEmulated(w.T)
	w.write("jobs.yaml", jobs)
	s := &screen{terminal: w.onTerminal(line), emulator: vt.NewEmulator(80, 24)}
	go func() { _, _ = io.Copy(s.keyboard, s.emulator) }() // It answers queries, until it is closed.
	w.Cleanup(func() { s.emulator.Close() })
	return s
}

// look returns the screen with single spaces between its words.
func (s *screen) look() string {
	text := s.text()
	_, _ = s.emulator.WriteString(text[s.seen:])
	s.seen = len(text)
	return strings.Join(strings.Fields(s.emulator.String()), " ")
}

func (s *screen) see(want string) {
	s.Helper()
	defer func() {
		if s.Failed() {
			s.Log(s.emulator.String())
		}
	}()
	s.await(want, func() bool { return strings.Contains(s.look(), want) })
}

const runUI = "exec taskq run --ui -j 2 jobs.yaml"

func TestUIRestartsAndStopsOneServiceAndLeavesTheSummary(t *testing.T) {
	w := newWorld(t)
	s := w.onScreen(`
- {name: db, service: true, cleanup: echo clean >> trace,
   cmd: "trap 'echo down >> trace; exit 1' TERM; echo up >> trace; echo serving $(wc -l < trace); sleep 300 & wait"}
- {name: api, service: true, cmd: "echo $$ > pid; exec sleep 300", needs: db}`, runUI)
	s.see("serving 1")
	s.see("api running")
	s.press("r")
	s.see("serving 4")
	s.press("x")
	s.see("db stopped")
	if w.state("pid") == "" {
		t.Error("the api has gone with the database")
	}
	s.press("++-")
	s.see("-j 3")
	s.press("q")
	s.finalText(succeeds)
	w.equal(w.read("trace"), "up\ndown\nclean\nup\ndown\nclean\n")
	got := s.look()
	if s.emulator.IsAltScreen() || !strings.HasPrefix(got, "taskq: 2 jobs in ") || !strings.HasSuffix(got, ": 2 ok") {
		t.Errorf("what is left is %q", got)
	}
}

func TestUIRerunTakesBackAFailureAndIgnoresBeingUpToDate(t *testing.T) {
	w := newWorld(t)
	s := w.onScreen(`
- {name: build, cmd: echo . >> runs; test -e mended, inputs: jobs.yaml}
- {name: test, cmd: "true", needs: build}`, runUI+" --junit junit.xml")
	s.see("test skipped")
	w.write("mended", "")
	s.press("r")
	s.see("2 ok")
	s.press("r")
	w.await("a third run", func() bool { return w.read("runs") == ".\n.\n.\n" })
	s.await("its end", func() bool { return strings.Count(s.look(), "── ok") == 2 })
	s.press("q")
	s.finalText(succeeds)
	w.contains(w.read("junit.xml"), `tests="2" failures="0"`)
}

func TestUIPassesKeysAndSizesToTheJob(t *testing.T) {
	w := newWorld(t)
	s := w.onScreen(`
- {name: first, cmd: "echo the first is chosen; exit 3"}
- {name: ask, service: true, cmd: "stty size; while read line; do echo got $line at $(stty size); done"}`, runUI)
	s.see("│ the first is chosen")
	s.press(down)
	s.see("21 55")
	s.emulator.Resize(100, 30)
	s.resize(100, 30)
	s.see(strings.Repeat("─", 50))
	s.press("iqrx\r")
	s.see("got qrx at 27 75")
	s.press("\x1dq")
	w.contains(s.finalText("exit status 1"), "  | the first is chosen")
}

func TestUIGivesAnInteractiveJobTheKeys(t *testing.T) {
	s := newWorld(t).onScreen(`[{name: first, cmd: "true"}, `+
		`{name: login, interactive: true, cmd: read word; echo hello $word}]`, runUI)
	s.see("typing into login")
	s.press("quux\r")
	s.see("hello quux")
	s.see("q quit")
	s.press("q")
	s.finalText(succeeds)
}

func TestUIScrollsAndSearches(t *testing.T) {
	s := newWorld(t).onScreen(`[seq -f 'line %g.' 200]`, runUI)
	s.see("── ok")
	s.press(pageUp)
	s.see("line 170.")
	s.press("/LINE 42.\r")
	s.see("line 43.")
	s.press(ctrlC)
	s.finalText("signal: interrupt")
}

func TestUIAnswersCtrlZAndCtrlCWhileAJobFloods(t *testing.T) {
	w := newWorld(t)
	s := w.onScreen(`["echo $$ > pid; exec yes a flood of lines, a flood of lines"]`,
		"PS1='prompt ' exec bash --norc -i")
	s.press("taskq run --ui jobs.yaml\n")
	s.see("│ a flood of lines")
	s.press(ctrlZ)
	s.see("Stopped")
	w.await("the job to stop", func() bool { return w.state("pid") == "T" })
	s.press("fg\n")
	s.see("q quit")
	w.await("the job to go on", func() bool { return w.state("pid") != "T" })
	s.press(ctrlC)
	s.see("1 cancelled")
	w.awaitGone("pid")
}

func TestUIGivesTheTerminalBackOnTERM(t *testing.T) {
	w := newWorld(t)
	s := w.onScreen(`["sleep 300"]`,
		`before=$(stty -g); taskq run --ui jobs.yaml & `+
			`until test -e stop; do sleep 0.02; done; kill $!; wait; test "$(stty -g)" = "$before"`)
	s.see("1 running")
	w.write("stop", "")
	s.finalText(succeeds)
	s.see("1 cancelled")
}

func TestUIFallsBackToPrefixOffATerminal(t *testing.T) {
	w := newWorld(t)
	w.equal(w.output("echo 'echo hi' | taskq run --ui"), "echo hi | hi\n")
	w.contains(w.start("taskq run --ui --remote -c true").expect("exit status 2").stderr.String(), "needs a local run")
}

func TestResumeKnowsOfARerunThatFailed(t *testing.T) {
	w := newWorld(t)
	s := w.onScreen(`- {name: check, cmd: test ! -e broken}`, runUI+" --log run.log")
	s.see("1 ok")
	w.write("broken", "")
	s.press("r")
	s.see("1 failed")
	s.press("q")
	s.finalText("exit status 1")
	w.start("taskq run jobs.yaml --log run.log --resume").expect("exit status 1")
}

func TestUIIsNotOverwrittenByTheReasonThatAJobRuns(t *testing.T) {
	w := newWorld(t)
	s := w.onScreen(`- {name: build, cmd: "true", inputs: jobs.yaml}`, runUI+" -v")
	s.see("1 ok")
	s.press("q")
	const reason = "no earlier success"
	if shown := s.finalText(succeeds); strings.Contains(shown, reason) {
		t.Errorf("a start line was written over the view: %q", shown)
	}
	w.contains(w.output("rm -r .taskq; taskq run -v jobs.yaml 2>&1"), reason)
}
