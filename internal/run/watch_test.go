package run_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"
)

// watcher is a run with --watch, whose jobs note what they do in the file ran.
type watcher struct {
	*process
	rounds int
}

func (w world) watch(jobs string) *watcher {
	w.Helper()
	w.write("jobs.yaml", jobs)
	return &watcher{process: w.start("exec taskq run jobs.yaml --watch -j 1 2> said")}
}

func (w *watcher) awaitSaying(text string) {
	w.Helper()
	w.await(text, func() bool { return strings.Contains(w.read("said"), text) })
}

// after runs a line, waits until the run has come to rest, and checks what has run since the last time.
func (w *watcher) after(line, ran string) {
	w.Helper()
	w.output(line)
	w.rounds++
	w.await("the rest after: "+line, func() bool {
		return strings.Count(w.read("said"), "watching for changes") >= w.rounds
	})
	if got := strings.Join(strings.Fields(w.read("ran")), " "); got != ran {
		w.Fatalf("after %s: ran %q, want %q\n%s", line, got, ran, w.read("said"))
	}
	w.write("ran", "")
}

func (w *watcher) interrupt() {
	w.Helper()
	w.signal(syscall.SIGINT)
	w.expect("signal: interrupt")
}

func TestWatchRerunsWhatChangedAndWhatNeedsIt(t *testing.T) {
	w := newWorld(t)
	w.output("mkdir src; echo 1 > src/a.c; echo 1 > doc.md")
	run := w.watch(`jobs:
  build: {cmd: "echo build >> ran; find src -name '*.c' | xargs cat > app", inputs: src/**/*.c, outputs: app}
  test: {cmd: echo test >> ran; ! grep bug app, inputs: app, needs: build}
  ship: {cmd: echo ship >> ran, needs: test}
  pack: {cmd: echo pack >> ran, inputs: [], needs: build, priority: -1}
  docs: {cmd: echo docs >> ran, inputs: doc.md, priority: -2}`)
	run.after("true", "build test ship pack docs")
	run.after("touch src/a.c src/a.swp; echo 2 > doc.md", "docs")
	run.after("echo 2 > src/draft; mv src/draft src/a.c", "build test ship pack")
	run.after("mkdir -p src/new/deep; echo bug > src/new/deep/b.c", "build test pack")
	run.awaitSaying("test failed; watching")
	run.after("echo 3 > doc.md", "docs")
	run.after("mv src/new src/renamed", "build test")
	run.after("echo fixed > src/renamed/deep/b.c", "build test ship pack")
	run.after(": > src/empty.c", "build ship")
	run.interrupt()
}

func TestWatchStopsAndCleansUpBeforeItRestarts(t *testing.T) {
	w := newWorld(t)
	w.write("in", "1")
	run := w.watch(`jobs:
  api:
    cmd: v=$(cat in); trap 'echo down >> ran; exit' TERM; echo up$v >> ran; (touch up; exec sleep 300) & wait
    service: true
    ready: rm up
    stop_signal: TERM
    cleanup: echo clean >> ran
    inputs: in
  db: {cmd: echo $$ > db; exec sleep 300, service: true}`)
	run.after("true", "up1")
	run.after("echo 2 > draft; mv draft in", "down clean up2")
	if w.state("db") == "" {
		t.Error("the other service was stopped")
	}
	run.interrupt()
}

func TestWatchFollowsTheJobfileAndOutlivesABrokenOne(t *testing.T) {
	w := newWorld(t)
	const jobs = "- {cmd: echo %s$V >> ran, inputs: in, env_file: vars}\n"
	w.output("touch in vars")
	run := w.watch(fmt.Sprintf(jobs, "old"))
	run.after("true", "old")
	w.write("draft", "- {cmd: x, inptus: in}\n")
	w.output("mv draft jobs.yaml")
	run.awaitSaying(`did you mean "inputs"`)
	run.after("echo 1 >> in", "old")
	w.write("draft", fmt.Sprintf(jobs, "new"))
	run.after("mv draft jobs.yaml", "new")
	run.after("echo V=1 >> vars", "new1")
	run.interrupt()
}

func TestWatchDoesNotStartOverForAnEnvFileThatANeedWrites(t *testing.T) {
	w := newWorld(t)
	w.output("echo 1 > in")
	run := w.watch(`jobs:
  make: {cmd: 'printf "V=$(cat in)\nPID=$$\n" > new; mv new vars', inputs: in}
  use: {cmd: echo use$V >> ran, needs: make, env_file: vars}`)
	run.after("true", "use1")
	run.after("echo 2 > in", "use2")
	run.after("echo V=3 >> vars", "use3")
	run.interrupt()
	if said := w.read("said"); strings.Contains(said, "its new jobs") {
		t.Error(said)
	}
}

func TestWatchDoesNotLoopOnAJobThatWritesItsInputs(t *testing.T) {
	for name, jobs := range map[string]string{
		"failing":     "- {cmd: echo x >> in; exit 1, inputs: in}",
		"succeeding":  "- {cmd: echo x >> in, inputs: in}",
		"a dependant": "jobs: {a: {cmd: 'true', inputs: in}, b: {cmd: echo x >> in; exit 1, needs: a}}",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			run := w.watch(jobs)
			run.awaitSaying("so that does not rerun it")
			w.await("a rerun for a change from outside", func() bool {
				if text := w.read("in"); strings.HasPrefix(text, "x") {
					w.write("in", "edited\n")
				}
				return w.read("in") == "edited\nx\n"
			})
			run.interrupt()
		})
	}
}

func TestWatchSaysWhenItCannotWork(t *testing.T) {
	w := newWorld(t)
	w.write("jobs.yaml", "- {cmd: touch ran, inputs: [$HOME]}")
	for line, want := range map[string]string{
		"taskq run jobs.yaml --watch":             "there is nothing to watch",
		"echo touch ran | taskq run --watch":      "cannot follow a stream",
		"taskq run jobs.yaml --watch --fail-fast": "takes no --fail-fast",
	} {
		w.contains(w.start(line).expect("exit status 2").stderr.String(), want)
	}
	if w.exists("ran") {
		t.Error("a job ran")
	}
}

// A database's directory that belongs to root is the usual case. These two stop root as well.
func TestWatchSeesPastWhatItCannotRead(t *testing.T) {
	for name, obstacle := range map[string]string{
		"directory": `mkdir -p src/a$(printf '/%0200d' $(seq 25))`,
		"file":      "mkdir src; ln -s /proc/self/mem src/a.c",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.output(obstacle + "; mkdir src/z; echo 1 > src/z/b.c")
			run := w.watch(`- {cmd: cat src/z/b.c >> ran, inputs: src/**/*.c}`)
			run.after("true", "1")
			run.after("echo 2 > draft; mv draft src/z/b.c", "2")
			run.interrupt()
		})
	}
}

func TestWatchDoesNotLoopOnItsOwnLog(t *testing.T) {
	w := newWorld(t)
	w.write("jobs.yaml", `- {cmd: "true", inputs: .}`)
	run := &watcher{process: w.start("exec taskq run jobs.yaml --watch 2> >(cat > said)")}
	run.awaitSaying("said changes whenever")
	run.interrupt()
}

func TestWatchFollowsScriptsRunBitsAndSkippedNeeds(t *testing.T) {
	w := newWorld(t)
	w.output("echo 'echo one >> ran' > gen.sh; touch in made")
	w.write("jobs.yaml", `jobs:
  make: {cmd: touch made, outputs: made}
  gen: {cmd: sh gen.sh, inputs: in, needs: make}`)
	run := &watcher{process: w.start("exec taskq run jobs.yaml --watch --skip make 2> said")}
	run.after("true", "one")
	run.after("echo 'echo two >> ran' > draft; mv draft gen.sh", "two")
	run.after("chmod +x in", "two")
	run.after("echo more >> made", "two")
	run.interrupt()
}

func TestWatchFollowsWhatADepfileNames(t *testing.T) {
	w := newWorld(t)
	w.output("mkdir inc; echo one > inc/a.h; touch in")
	run := w.watch(`- {cmd: "echo 'x: inc/a.h' > x.d; cat inc/a.h >> ran", inputs: in, depfile: x.d}`)
	run.after("true", "one")
	edits := 0
	w.await("a rerun", func() bool { // The depfile is read a moment after it is written.
		if edits++; !strings.Contains(w.read("said"), "inc/a.h changed") {
			w.write("inc/a.h", fmt.Sprintln(edits))
			time.Sleep(200 * time.Millisecond)
			return false
		}
		return true
	})
	run.interrupt()
}

func TestAWatchAsksAnShInputAgainForEachRerun(t *testing.T) {
	w := newWorld(t)
	w.write("in", "a")
	w.write("version", "1")
	run := w.watch(`jobs:
  build: {cmd: cat in version >> ran, inputs: [in, {sh: cat version}], outputs: []}`)
	run.after("true", "a1")
	run.after("printf 2 > version; printf b > draft; mv draft in", "b2")
	run.interrupt()
	w.output("printf 1 > version; taskq run jobs.yaml")
	w.equal(w.read("ran"), "b1")
}
