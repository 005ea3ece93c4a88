package resume

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/dev/testbin"
	"github.com/taskq/taskq/internal/record/runlog"
	"github.com/taskq/taskq/runner"
)

// startRun runs the real binary on jobs.yaml. wait returns its exit status, or
// -1 after a signal.
func startRun(t *testing.T, flags string) (process *os.Process, wait func() int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testbin.Path(t), strings.Fields("run jobs.yaml --log run.log "+flags)...)
	cmd.Env = append(cmd.Environ(), testbin.FailOnRace(t))
	// Wait also waits for the holders of this pipe.
	var stderr strings.Builder
	cmd.Stderr = &stderr
	check(t, cmd.Start())
	return cmd.Process, func() int {
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() > 1 {
			t.Fatalf("%v\n%s", err, &stderr)
		}
		return cmd.ProcessState.ExitCode()
	}
}

func enterDirWith(t *testing.T, jobfile string) {
	testbin.Path(t)
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("jobs.yaml", []byte(jobfile), 0o644))
	check(t, os.WriteFile("ledger", nil, 0o644))
}

// awaitLedger waits until the jobs have written so many words.
func awaitLedger(t *testing.T, words int) {
	t.Helper()
	deadline := time.Now().Add(30 * time.Second)
	for ; len(strings.Fields(readFile(t, "ledger"))) < words; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the ledger never held %d words", words)
		}
	}
}

func loggedSuccesses(t *testing.T) map[string]int {
	t.Helper()
	successes := map[string]int{}
	check(t, runlog.Scan("run.log", strings.NewReader(readFile(t, "run.log")), func(runlog.Header) {},
		func(rec *runlog.Record) {
			if rec.Status == runner.OK {
				successes[rec.Name]++
			}
		}))
	return successes
}

func TestInterruptedRunIsReportedAndResumed(t *testing.T) {
	enterDirWith(t, `
- {name: good, cmd: echo good >>ledger}
- {name: bad, cmd: echo bad >>ledger; false}
- {name: slow, cmd: "if test ! -e resumed; then echo slow >>ledger; exec sleep 30; fi; echo slow >>ledger"}
- {name: unstarted, cmd: echo unstarted >>ledger}
`)
	process, wait := startRun(t, "-j 1 --junit junit.xml")
	awaitLedger(t, 3)
	// Not INT, which stays ignored if the tests were started in the background.
	check(t, process.Signal(syscall.SIGTERM))
	if status := wait(); status != -1 {
		t.Errorf("exit status %d, want death by the signal", status)
	}
	wantParts(t, readFile(t, "junit.xml"), `tests="4" failures="1"`, `skipped="2"`)

	check(t, os.WriteFile("resumed", nil, 0o644))
	_, wait = startRun(t, "-j 1 --resume")
	if status, ran := wait(), readFile(t, "ledger"); status != 1 ||
		ran != "good\nbad\nslow\n"+"bad\nslow\nunstarted\n" {
		t.Errorf("exit status %d, ledger %q", status, ran)
	}
}

func TestKilledRunResumesUntilItPasses(t *testing.T) {
	const count, slots, kills = 150, 4, 12
	random := rand.New(rand.NewPCG(1, 2))
	var file strings.Builder
	for i := range count {
		var needs string
		if i > 0 && random.IntN(3) == 0 {
			needs = fmt.Sprint("j", random.IntN(i))
		}
		// The run's number comes from taskq's own environment, so that an orphan
		// of a killed run is not taken for a job of the next.
		fmt.Fprintf(&file, "- {name: j%d, cmd: echo $BUILD_ID:j%[1]d >>ledger; sleep 0.0%d, needs: [%s]}\n", i,
			random.IntN(3), needs)
	}
	enterDirWith(t, file.String())

	doneBefore := []map[string]int{{}}
	for run := 0; ; run++ {
		t.Setenv("BUILD_ID", fmt.Sprint(run))
		written := len(strings.Fields(readFile(t, "ledger")))
		process, wait := startRun(t, fmt.Sprint("--resume -j ", slots))
		if left := count - len(doneBefore[run]); run < kills && left > 0 {
			awaitLedger(t, written+1+random.IntN(min(left, 10)))
			time.Sleep(time.Duration(random.IntN(5000)) * time.Microsecond)
			_ = process.Kill() // it may have ended
		}
		status := wait()
		doneBefore = append(doneBefore, loggedSuccesses(t))
		if status == 0 {
			break
		} else if status != -1 {
			t.Fatalf("run %d: exit status %d", run, status)
		}
	}

	runs, started := len(doneBefore)-1, map[string]bool{}
	inFlight := make([]int, runs)
	for _, entry := range strings.Fields(readFile(t, "ledger")) {
		var (
			run  int
			name string
		)
		_, err := fmt.Sscanf(entry, "%d:%s", &run, &name)
		check(t, err)
		started[name] = true
		if doneBefore[run][name] > 0 {
			t.Errorf("%s ran again in run %d, after its success was logged", name, run)
		}
		if doneBefore[run+1][name] == 0 {
			inFlight[run]++
			if inFlight[run] > slots {
				t.Errorf("the kill of run %d lost more than the %d jobs in flight", run, slots)
			}
		}
	}
	if runs < 2 || len(started) != count || len(doneBefore[runs]) != count {
		t.Errorf("in %d runs, %d jobs started and %d succeeded, want %d", runs, len(started), len(doneBefore[runs]),
			count)
	}
}
