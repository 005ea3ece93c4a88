package resume

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/dev/testbin"
)

func TestResumeMakesUpForTheCleanupsOfAKilledRun(t *testing.T) {
	// The service is still up at the kill, so it has no record of its own.
	enterDirWith(t, `
- {name: up, cmd: echo up >>ledger, cleanup: echo down >>ledger}
- {name: db, cmd: "trap 'echo stopping >>ledger' TERM; touch trapped; while :; do sleep 0.05 || :; done", service: true,
   ready: test -e trapped, needs: up, cleanup: echo drop >>ledger}
- {name: test, cmd: echo test >>ledger, needs: db}
`)
	process, wait := startRun(t, "--junit junit.xml --grace 1m")
	awaitLedger(t, 3)
	awaitSuccesses(t, 2)
	check(t, process.Kill())
	wait()
	wantParts(t, readFile(t, "junit.xml"), `tests="1" failures="1"`)

	plan, err := exec.Command(testbin.Path(t),
		strings.Fields("run jobs.yaml --log run.log --resume --dry-run")...).Output()
	check(t, err)
	wantParts(t, string(plan), "echo drop", "echo down")
	for _, want := range []string{"drop\ndown\n", ""} {
		check(t, os.WriteFile("ledger", nil, 0o644))
		_, wait = startRun(t, "--resume")
		// The killed service may have had a last word.
		if status, ran := wait(), strings.ReplaceAll(readFile(t, "ledger"), "stopping\n", ""); status != 0 ||
			ran != want {
			t.Errorf("exit status %d, ledger %q, want %q", status, ran, want)
		}
	}
}

func TestSignalWhileTheJobfileIsReadLeavesAReport(t *testing.T) {
	enterDirWith(t, "")
	check(t, errors.Join(os.Remove("jobs.yaml"), syscall.Mkfifo("jobs.yaml", 0o666)))
	process, wait := startRun(t, "--junit junit.xml")
	jobfile, err := os.OpenFile("jobs.yaml", os.O_WRONLY, 0) // It returns once taskq has opened the other end.
	check(t, err)
	defer jobfile.Close()
	// Not HUP, which stays ignored if the tests were started under nohup.
	check(t, process.Signal(syscall.SIGTERM))
	wait()
	wantParts(t, readFile(t, "junit.xml"), `tests="1" failures="1"`, "the run did not start")
}

func awaitSuccesses(t *testing.T, jobs int) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); len(loggedSuccesses(t)) < jobs; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the log holds %d successes, want %d", len(loggedSuccesses(t)), jobs)
		}
	}
}

func TestLogDoesNotWaitForAStalledReader(t *testing.T) {
	// The loud job fills the pipe once the others have started, and they end only after that.
	const others = 5
	enterDirWith(t, `
- {name: loud, cmd: "until test $(wc -l <ledger) -eq 5; do sleep 0.01; done; seq 1000000"}
- {name: quiet, cmd: "echo >>ledger; until test -e stalled; do sleep 0.01; done", matrix: {n: [1, 2, 3, 4, 5]}}
`)
	reader, writer, err := os.Pipe()
	check(t, err)
	defer reader.Close()
	cmd := exec.CommandContext(t.Context(), testbin.Path(t),
		strings.Fields("run jobs.yaml --log run.log -j 0 -o group")...)
	cmd.Env, cmd.Stdout = append(cmd.Environ(), testbin.FailOnRace(t)), writer
	check(t, cmd.Start())
	check(t, writer.Close())
	_, err = reader.Read(make([]byte, 1))
	check(t, err)
	check(t, os.WriteFile("stalled", nil, 0o644))
	awaitSuccesses(t, 1+others)
	check(t, cmd.Process.Kill())
	_ = cmd.Wait() // It reports the kill.
}
