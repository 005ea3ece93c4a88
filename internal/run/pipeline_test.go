package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/input"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/jobfile"
	"github.com/taskq/taskq/runner"
)

// fake is a Backend that starts no process. A command is a word, which it notes
// and prints. One that begins with "fail" fails, and "flaky" does so on the first try.
type fake struct {
	mu     sync.Mutex
	ran    []string
	closed bool
}

func (*fake) Configure(*runner.Options[job.Entry]) {}
func (*fake) Open() error                          { return nil }
func (*fake) Admit([]runner.Task[job.Entry]) error { return nil }
func (*fake) Suspend(pause func())                 { pause() }
func (*fake) Kill()                                {}
func (f *fake) Close()                             { f.closed = true }

func (*fake) Check(j *job.Job) error {
	if j.Cmd == "refused" {
		return errors.New("the backend refuses it")
	}
	return nil
}

func (f *fake) Run(ctx context.Context, call Call) proc.Outcome {
	word := call.Command.Cmd
	f.mu.Lock()
	f.ran = append(f.ran, word)
	f.mu.Unlock()
	fmt.Fprintln(call.Streams.Stdout, word)
	switch {
	case strings.HasPrefix(word, "fail"), word == "flaky" && call.Command.Attempt == 1:
		return proc.Outcome{Ending: proc.Exited, Exit: 1, Reason: "exit 1"}
	case call.Node.Service && !call.IsCheck:
		call.Streams.Started()
		<-ctx.Done()
		return proc.Outcome{Ending: proc.Stopped, Exit: -1}
	}
	return proc.Outcome{Ending: proc.Exited}
}

// runFake runs the file in the current directory, one job at a time.
func runFake(t *testing.T, path string, config Config) (ran string, result Result) {
	t.Helper()
	open := func() (*input.Input, error) { return input.Open(path, "", jobfile.Defaults{}) }
	in, err := input.Request{Open: open}.Load()
	if err != nil {
		t.Fatal(err)
	}
	shown, err := os.Create("shown")
	if err != nil {
		t.Fatal(err)
	}
	defer shown.Close()
	backend := &fake{}
	config.Input, config.Limit, config.testBackend = in, 1, backend
	config.Output.Stdout, config.Output.Stderr = shown, shown
	result = Run(config)
	if len(backend.ran) > 0 && !backend.closed {
		t.Error("the backend was left open")
	}
	return strings.Join(backend.ran, " "), result
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestAttemptsPassTheStagesInOrder(t *testing.T) {
	for jobs, want := range map[string]struct {
		ran    string
		failed bool
	}{
		"{b: {cmd: b, needs: a}, a: a, all: {needs: b}}":                       {ran: "a b"},
		"{a: fail, b: {cmd: b, needs: a}, c: c}":                               {"fail c", true},
		"{a: {cmd: flaky, if: ask, retries: 1, backoff: 0}}":                   {ran: "ask flaky flaky"},
		"{a: {cmd: a, if: fail, cleanup: undo}, b: {cmd: b, needs: a}}":        {ran: "fail b"},
		"{a: {cmd: a, cleanup: undo-a}, b: {cmd: fail, cleanup: undo-b}}":      {"a fail undo-b undo-a", true},
		"{a: {cmd: a, cleanup: fail}}":                                         {"a fail", true},
		"{db: {cmd: db, service: true, ready: probe}, t: {cmd: t, needs: db}}": {ran: "db probe t"},
		"{a: {cmd: a, outputs: never-made}}":                                   {"a", true},
	} {
		t.Chdir(t.TempDir())
		writeFile(t, "jobs.yaml", "jobs: "+jobs)
		if ran, result := runFake(t, "jobs.yaml", Config{}); ran != want.ran ||
			result != (Result{JobsFailed: want.failed}) {
			t.Errorf("%s: ran %q with %+v, want %+v", jobs, ran, result, want)
		}
	}
}

func TestAnUpToDateJobIsAskedItsConditionAndNoMore(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "jobs.yaml", "jobs: {a: {cmd: a, if: ask, inputs: source}}")
	for _, step := range []struct{ source, want string }{{"one", "ask a"}, {"one", "ask"}, {"two", "ask a"}} {
		writeFile(t, "source", step.source)
		if ran, _ := runFake(t, "jobs.yaml", Config{}); ran != step.want {
			t.Errorf("with %s: ran %q, want %q", step.source, ran, step.want)
		}
	}
}

func TestEveryObserverHearsOfARunAndOfItsResume(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "jobs.jsonl", `{"name": "a", "cmd": "good"}`+"\n"+`{"name": "b", "cmd": "fail", "needs": "a"}`)
	config := Config{LogPath: "log", Resume: true, JUnitPath: "junit", OutputDir: "saved"}
	for _, want := range []string{"good fail", "fail"} {
		if ran, result := runFake(t, "jobs.jsonl", config); ran != want || !result.JobsFailed {
			t.Errorf("ran %q with %+v, want %q to fail", ran, result, want)
		}
	}
	for path, want := range map[string]string{
		"log": `"stdout":"saved/b.out"`, "junit": `failures="1"`, "saved/a.out": "good\n", "shown": "1 failed",
	} {
		if text, err := os.ReadFile(path); !strings.Contains(string(text), want) {
			t.Errorf("no %q in %s: %s, %v", want, path, text, err)
		}
	}
}

func TestTheBackendRefusesAJobfileWholeAndAStreamAtItsJob(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "jobs.yaml", "[a, refused, b]")
	writeFile(t, "jobs.jsonl", `{"cmd": "a"}`+"\n"+`{"cmd": "refused"}`+"\n"+`{"cmd": "b"}`)
	for path, want := range map[string]string{"jobs.yaml": "", "jobs.jsonl": "a"} {
		if ran, result := runFake(t, path, Config{}); ran != want || result.Input == nil {
			t.Errorf("%s: ran %q with %+v, want %q and a refusal", path, ran, result, want)
		}
	}
}
