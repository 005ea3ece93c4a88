package run_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/dev/testbin"
)

func TestMain(m *testing.M) { testbin.RunParallel(m, 5) }

// patience bounds every wait. It is far less than the jobs' long sleeps, so
// that a test fails if one of them was sat out.
const patience = 60 * time.Second

// world is an empty directory in which shell lines run the real taskq.
type world struct {
	*testing.T
	dir string
}

func newWorld(t *testing.T) world {
	t.Parallel()
	return world{t, t.TempDir()}
}

type process struct {
	world
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func (w world) command(line string) *exec.Cmd {
	cmd := exec.Command("bash", "-c", line)
	cmd.Dir, cmd.WaitDelay = w.dir, patience
	cmd.Env = []string{
		"PATH=" + filepath.Dir(testbin.Path(w)) + ":" + os.Getenv("PATH"),
		"HOME=" + w.dir, "TERM=xterm", "LANG=C.UTF-8", testbin.FailOnRace(w),
	}
	return cmd
}

// start runs line in a process group of its own.
func (w world) start(line string) *process {
	w.Helper()
	p := &process{world: w, Cmd: w.command(line)}
	p.Stdout, p.Stderr, p.SysProcAttr = &p.stdout, &p.stderr, &syscall.SysProcAttr{Setpgid: true}
	if err := p.Start(); err != nil {
		w.Fatal(err)
	}
	w.Cleanup(p.killIfRunning)
	return p
}

func (p *process) killIfRunning() {
	if p.ProcessState == nil {
		_ = syscall.Kill(-p.Process.Pid, syscall.SIGKILL)
		_ = p.Wait()
	}
}

func (p *process) signal(sig syscall.Signal) {
	p.Helper()
	if err := p.Process.Signal(sig); err != nil {
		p.Fatal(err)
	}
}

func (p *process) signalGroup(sig syscall.Signal) {
	p.Helper()
	if err := syscall.Kill(-p.Process.Pid, sig); err != nil {
		p.Fatal(err)
	}
}

// expect waits for the end, which is such as "exit status 1" or "signal: interrupt".
func (p *process) expect(ending string) *process {
	p.Helper()
	defer time.AfterFunc(patience, func() { _ = syscall.Kill(-p.Process.Pid, syscall.SIGKILL) }).Stop()
	_ = p.Wait() // ProcessState says the same
	if got := p.ProcessState.String(); got != ending {
		p.Fatalf("ended with %s, want %s\nstdout: %.2000s\nstderr: %.2000s", got, ending, &p.stdout, &p.stderr)
	}
	return p
}

const succeeds = "exit status 0"

// output runs a line that must succeed, and returns its stdout.
func (w world) output(line string) string {
	w.Helper()
	return w.start(line).expect(succeeds).stdout.String()
}

func (w world) write(name, text string) {
	w.Helper()
	if err := os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o644); err != nil {
		w.Fatal(err)
	}
}

// read returns "" for a missing file.
func (w world) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(w.dir, name))
	return string(text)
}

func (w world) exists(name string) bool {
	_, err := os.Stat(filepath.Join(w.dir, name))
	return err == nil
}

func (w world) await(what string, happened func() bool) {
	w.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (w world) awaitFile(name string) {
	w.Helper()
	w.await(name, func() bool { return w.exists(name) })
}

// state is ps's letter for the process whose id is in a file, or "" if it has ended.
func (w world) state(pidFile string) string {
	w.Helper()
	w.await(pidFile, func() bool { return strings.HasSuffix(w.read(pidFile), "\n") })
	state, err := exec.Command("ps", "-o", "stat=", "-p", strings.TrimSpace(w.read(pidFile))).Output()
	// For a process that has ended, ps fails and says nothing. Any other failure must not pass for that.
	if exit, ran := errors.AsType[*exec.ExitError](err); err != nil && (!ran || len(exit.Stderr) > 0) {
		w.Fatalf("ps of the id %q: %v", w.read(pidFile), err)
	}
	return strings.Trim(string(state[:min(1, len(state))]), "Z")
}

func (w world) awaitGone(pidFile string) {
	w.Helper()
	w.await("the end of the process in "+pidFile, func() bool { return w.state(pidFile) == "" })
}

func (w world) equal(got, want string) {
	w.Helper()
	if got != want {
		w.Errorf("got %.2000q, want %.2000q", got, want)
	}
}

func (w world) contains(text, want string) {
	w.Helper()
	if !strings.Contains(text, want) {
		w.Errorf("%q is missing from:\n%.4000s", want, text)
	}
}
