package display

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rivo/uniseg"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/ci"
	"github.com/taskq/taskq/runner"
)

// toFile returns an Output, and a function that closes it and returns its text.
func toFile(t *testing.T, options Options) (*Output, func() string) {
	path := filepath.Join(t.TempDir(), "log")
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	options.Stdout, options.Stderr, options.CI, options.Color = file, file, ci.None, NeverColor
	o := New(options)
	return o, func() string {
		if err := o.Close(runner.Counts{}, false); err != nil {
			t.Fatal(err)
		}
		text, _ := os.ReadFile(path)
		return string(text)
	}
}

func TestSilenceNamesWhatStillRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o, text := toFile(t, Options{Jobfile: true})
		o.Observe(Event{Kind: runner.Started, Value: job.Entry{Node: &job.Node{Job: &job.Job{Name: "slow"}}}, Attempt: 1, Start: time.Now()})
		time.Sleep(20 * time.Second)
		out, _ := o.Writers(0)
		_, _ = out.Write([]byte("alive\n"))
		time.Sleep(45 * time.Second)
		if got, want := text(), "[  0.00s] start  slow\nslow | alive\n[ 50.00s] still running: slow (50s)\n"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestBarLineFitsAnyWidth(t *testing.T) {
	o, _ := toFile(t, Options{})
	o.InputDone()
	counts := runner.Counts{OK: 9, Failed: 1, Running: 4, Pending: 6}
	for width := 1; width < 100; width++ {
		if line := o.barLine(counts, time.Minute, width); uniseg.StringWidth(line) > width {
			t.Errorf("%q is wider than %d", line, width)
		}
	}
	if got, want := o.barLine(counts, time.Minute, 79), "[======>         ] 10/20 done, 1 failed, 4 running, 6 waiting, 1m0s left"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCutTailHoldsNoPartOfASecret(t *testing.T) {
	known := &Output{workflow: &ci.Workflow{}}
	known.workflow.Sift([]byte("::add-mask::QWERTYUIOP\n"), nil, func([]byte) {})
	for extra := range 12 {
		var end tail
		end.add(stdout, []byte(strings.Repeat("QWERTYUIOP.", 2000)+strings.Repeat(".", extra)))
		if got := end.masked(known); strings.Trim(got, "…*.") != "" {
			t.Errorf("the tail begins %.20q", got)
		}
	}
}
