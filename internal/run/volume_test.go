package run_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/taskq/taskq/internal/dev/testbin"
)

func TestStdinIsStreamedAndNeverGivenToJobs(t *testing.T) {
	w := newWorld(t)
	// The second line is written only once the first job has ended.
	w.equal(w.output(`{ echo 'cat; touch ran'; until test -e ran; do sleep 0.02; done; echo 'echo two'; } `+
		`| taskq run`), "two\n")
}

func TestReadingPausesWhileJobsAreReady(t *testing.T) {
	w := newWorld(t)
	p := w.start(`exec taskq run -j 1 < <(echo 'sleep 300'; yes 'true # padded to fill the pipe sooner' ` +
		`| head -n 9000; touch some; yes true | head -n 200000; touch all)`)
	w.awaitFile("some")
	w.output("sleep 1")
	if p.killIfRunning(); w.exists("all") {
		t.Error("the whole stream was read")
	}
}

func TestOverlongCommandFailsAlone(t *testing.T) {
	testbin.SkipIfEmulated(t)
	w := newWorld(t)
	w.write("jobs", "echo a\necho "+strings.Repeat("x", 900_000)+"\necho "+strings.Repeat("y", 100_000)+"\n")
	p := w.start("ulimit -s 2048; taskq run -j 1 < jobs").expect("exit status 1")
	w.equal(p.stdout.String(), "a\n"+strings.Repeat("y", 100_000)+"\n")
	w.contains(p.stderr.String(), "too long for the system, whose limit is")
}

func TestEveryByteArrivesWithoutANewline(t *testing.T) {
	for _, mode := range []string{"lines", "prefix", "group", "ordered", "raw"} {
		t.Run(mode, func(t *testing.T) {
			w := newWorld(t)
			w.write("jobs.yaml", `- {name: j, cmd: "head -c 5000000 /dev/zero | tr '\\0' x"}`)
			got := w.output("taskq run jobs.yaml -o " + mode)
			if mode == "prefix" {
				got = strings.NewReplacer("j | ", "", "\n", "").Replace(got)
			}
			w.equal(got, strings.Repeat("x", 5_000_000))
		})
	}
}

// The later jobs spill while the end of an earlier block is still in the pipe.
func TestLargeBlocksArriveExactly(t *testing.T) {
	w := newWorld(t)
	w.output(`for i in 1 2 3; do head -c 7000000 /dev/urandom > $i; done
		cmp <(cat 1 2 3) <(taskq each -j 1 -o group cat ::: 1 2 3) &&
		cmp <(cat 1 2 3) <(taskq each -j 3 -k cat ::: 1 2 3) &&
		taskq each -j 1 -o group cat ::: 1 2 3 > all && cat 1 2 3 | cmp - all`)
}

func TestLinesOfTwoStreamsNeverMix(t *testing.T) {
	w := newWorld(t)
	w.write("jobs.yaml", "- {name: j, cmd: 'seq 100000 & seq 100000 >&2; wait'}")
	seen := map[string]int{}
	for line := range strings.Lines(w.output("taskq run -q jobs.yaml 2>&1")) {
		seen[line]++
	}
	for i := 1; i <= 100_000; i++ {
		if line := fmt.Sprintf("j | %d\n", i); seen[line] != 2 || len(seen) != 100_000 {
			t.Fatalf("%q came %d times, among %d different lines", line, seen[line], len(seen))
		}
	}
}

func TestOrderedSpillsBehindASlowJob(t *testing.T) {
	w := newWorld(t)
	// More waits than may stay in memory, in blocks both under and over a page.
	jobs, want := "until test -e last; do sleep 0.05; done; echo first\n", "first\n"
	for i := range 150 {
		jobs += fmt.Sprintf("yes %d | head -n %d\n", i, 150*i)
		want += strings.Repeat(strconv.Itoa(i)+"\n", 150*i)
	}
	w.write("jobs", jobs+"touch last\n")
	w.equal(w.output("ulimit -n 64; taskq run -k -j 3 < jobs"), want)

	p := w.start("rm last; TMPDIR=/no/such taskq run -k -j 3 < jobs").expect("exit status 3")
	w.contains(p.stderr.String(), "hint: set TMPDIR")
	if p.stdout.Len() != len(want) {
		t.Errorf("%d bytes of %d arrived", p.stdout.Len(), len(want))
	}
}

func TestGroupGoesLiveWhenItCannotSpill(t *testing.T) {
	for name, setUp := range map[string]string{"missing": "export TMPDIR=/no/such", "full": "ulimit -f 1000"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			p := w.start(setUp + "; set -o pipefail; echo 'seq 6500000' | taskq run -o group | cksum").expect(succeeds)
			w.equal(p.stdout.String(), w.output("seq 6500000 | cksum"))
			w.contains(p.stderr.String(), "showing it live")
		})
	}
}

func TestFullDiskIsTaskqsOwnFailure(t *testing.T) {
	w := newWorld(t)
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip(err)
	}
	w.contains(w.start("taskq run -c 'echo a' -c false > /dev/full").expect("exit status 3").stderr.String(),
		"cannot write to stdout")
}

func TestShortageLowersTheConcurrency(t *testing.T) {
	// The limit on processes binds only a user other than root, and counts all of theirs.
	fewProcesses := `ulimit -u $(( $(ps -L -u $(id -u) | wc -l) + 200 )); exec taskq`
	if os.Getuid() == 0 {
		fewProcesses = `cp $(command -v taskq) .; ulimit -u 60; ` +
			`exec setpriv --reuid 54321 --regid 54321 --clear-groups ./taskq`
	}
	for name, limited := range map[string]string{"ulimit -n": "ulimit -n 64; exec taskq", "ulimit -u": fewProcesses} {
		t.Run(name, func(t *testing.T) {
			if limited == fewProcesses {
				testbin.SkipIfEmulated(t)
			}
			w := newWorld(t)
			w.write("jobs", strings.Repeat("sleep 0.1\n", 300))
			stderr := w.start("chmod 755 . ..; " + limited + " run -v -j 300 < jobs").expect(succeeds).stderr.String()
			w.contains(stderr, ": 300 ok")
			if strings.Count(stderr, "warning") != 1 || !strings.Contains(stderr, name) {
				t.Errorf("want one warning that names %s:\n%.500s", name, stderr)
			}
		})
	}
}

func TestNoNewlineIsAddedAfterANUL(t *testing.T) {
	w := newWorld(t)
	w.equal(w.output(`taskq each -j 1 printf '%s\0' ::: a b`), "a\x00b\x00")
}
