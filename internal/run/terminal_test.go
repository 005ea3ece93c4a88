package run_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"
)

// terminal is a process on a pty, and all that it has shown.
type terminal struct {
	*process
	keyboard *os.File
	closed   chan struct{}
	mu       sync.Mutex
	shown    strings.Builder
}

func (w world) onTerminal(line string) *terminal {
	w.Helper()
	t := &terminal{process: &process{world: w, Cmd: w.command(line)}, closed: make(chan struct{})}
	var err error
	t.keyboard, err = pty.StartWithSize(t.Cmd, &pty.Winsize{Rows: 24, Cols: 80})
	if err != nil {
		w.Fatal(err)
	}
	go func() {
		defer close(t.closed)
		_, _ = io.Copy(t, t.keyboard) // ends with an error when the process does
	}()
	w.Cleanup(func() {
		t.killIfRunning()
		t.keyboard.Close()
	})
	return t
}

func (t *terminal) Write(text []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.shown.Write(text)
}

func (t *terminal) text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.shown.String()
}

func (t *terminal) press(keys string) {
	if _, err := t.keyboard.WriteString(keys); err != nil {
		t.Fatal(err)
	}
}

func (t *terminal) awaitText(want string) {
	t.Helper()
	t.await(want, func() bool { return strings.Contains(t.text(), want) })
}

func (t *terminal) finalText(ending string) string {
	t.Helper()
	t.expect(ending)
	<-t.closed
	return t.text()
}

const ctrlC, ctrlZ = "\x03", "\x1a"

func TestOneCtrlCIsOneSignal(t *testing.T) {
	w := newWorld(t)
	term := w.onTerminal(`exec taskq run -c "trap 'echo INT >> trace' INT; touch up; ` +
		`until test -e trace; do sleep 0.05; done; sleep 1; echo clean >> trace"`)
	w.awaitFile("up")
	term.press(ctrlC)
	term.expect("signal: interrupt")
	w.equal(w.read("trace"), "INT\nclean\n")
}

func TestSecondCtrlCSkipsTheGrace(t *testing.T) {
	w := newWorld(t)
	term := w.onTerminal(`exec taskq run --grace 5m -c "trap '' INT; echo \$\$ > pid; sleep 300"`)
	w.state("pid")
	term.press(ctrlC)
	term.awaitText("press Ctrl-C again")
	term.press(ctrlC)
	term.expect("signal: interrupt")
	w.awaitGone("pid")
}

func TestJobThatWantsTheTerminalFails(t *testing.T) {
	w := newWorld(t)
	w.contains(w.onTerminal(`exec taskq run -c 'read answer < /dev/tty'`).finalText("exit status 1"),
		"wanted the terminal")
}

func TestTerminalOnStdinIsANearMiss(t *testing.T) {
	w := newWorld(t)
	w.contains(w.onTerminal(`exec taskq run`).finalText("exit status 2"), "taskq run jobs.yaml")
}

func TestCtrlZStopsTheJobsAndFgResumesThem(t *testing.T) {
	w := newWorld(t)
	w.write("jobs", "echo $$ > pid; while :; do echo . >> beats; done")
	term := w.onTerminal("exec bash --norc -i")
	term.press("taskq run < jobs\n")
	w.awaitFile("beats")
	term.press(ctrlZ)
	term.awaitText("Stopped")
	w.await("the job to stop", func() bool { return w.state("pid") == "T" })
	size := len(w.read("beats"))
	time.Sleep(100 * time.Millisecond)
	if len(w.read("beats")) != size {
		t.Error("the job ran on")
	}
	term.press("fg\n")
	w.await("the job to go on", func() bool { return len(w.read("beats")) > size })
	term.press(ctrlC)
	w.awaitGone("pid")
}

func TestColourIsDecidedForEachStream(t *testing.T) {
	w := newWorld(t)
	shown := w.onTerminal(`taskq run -c 'echo out; echo err >&2' > out`).finalText(succeeds)
	w.equal(w.read("out"), "echo out; echo err >&2 | out\n")
	w.contains(shown, "\x1b[36mecho out; echo err >&2 |\x1b[0m err")
	shown = w.onTerminal(`NO_COLOR=1 taskq run -c 'echo out'`).finalText(succeeds)
	if strings.Contains(shown, "\x1b[3") {
		t.Errorf("colour despite NO_COLOR: %q", shown)
	}
	w.contains(w.output(`FORCE_COLOR=1 taskq run -c 'echo out'`), "\x1b[36m")
	w.equal(w.output(`FORCE_COLOR=1 taskq run --color never -c 'echo out'`), "echo out | out\n")
}

// The screen is read from tmux, as only a real terminal rewraps on a resize.
func TestBarLeavesNothingBehind(t *testing.T) {
	w := newWorld(t)
	if _, err := exec.LookPath("tmux"); err != nil {
		t.Skip("tmux is not installed")
	}
	var jobs, want strings.Builder
	for i := range 20 {
		fmt.Fprintf(&jobs, "sleep 0.03; until test -e go%d; do sleep 0.02; done; echo line %d\n", i/7, i)
		fmt.Fprintf(&want, "line %d\n", i)
	}
	w.write("jobs", jobs.String())
	const tmux = "tmux -S socket -f /dev/null "
	screen := func() string { return w.output(tmux + "capture-pane -p -S -") }
	w.output(tmux + "new-session -d -x 40 -y 12 'taskq run -j 1 < jobs; echo over; sleep 300'")
	t.Cleanup(func() { w.output(tmux + "kill-server") })
	// The first frame stands at the very top, where tmux keeps what a clear erases.
	for step, width := range []int{40, 24, 60} {
		facts := fmt.Sprintf("]  %d/20 done", 7*step)
		w.await(facts, func() bool { return strings.Contains(screen(), facts) })
		w.output(fmt.Sprintf("%s resize-window -x %d; touch go%d", tmux, width, step))
	}
	w.await("the end", func() bool { return strings.Contains(screen(), "over") })
	w.equal(strings.TrimSpace(screen()), want.String()+"over")
}

func TestProgressMeterKeepsItsPrefix(t *testing.T) {
	w := newWorld(t)
	w.write("jobs.yaml", `- {name: get, cmd: "printf '10%%\\r99%%\\r\\n'"}`)
	w.contains(w.onTerminal(`exec taskq run -q --color never jobs.yaml`).finalText(succeeds),
		"get | 10%\rget | 99%\r\r\n")
}
