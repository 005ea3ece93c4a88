package display

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/taskq/taskq/internal/text/excerpt"

	"github.com/charmbracelet/x/ansi"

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

func started(id int, name string) Event {
	entry := job.Entry{Node: &job.Node{Job: &job.Job{Name: name}}}
	return Event{Kind: runner.Started, ID: id, Value: entry, Attempt: 1, Start: time.Now()}
}

func TestSilenceNamesWhatStillRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o, text := toFile(t, Options{Jobfile: true})
		o.Observe(started(0, "slow"))
		time.Sleep(20 * time.Second)
		out, _ := o.Writers(0)
		_, _ = out.Write([]byte("alive\n"))
		time.Sleep(45 * time.Second)
		const want = "[  0.00s] start  slow\nslow | alive\n[ 50.00s] still running: slow (50s)\n"
		if got := text(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestCutTailHoldsNoPartOfASecret(t *testing.T) {
	known := &Output{workflow: &ci.Workflow{}}
	known.workflow.Sift([]byte("::add-mask::QWERTYUIOP\n"), nil, func([]byte) {})
	for extra := range 12 {
		var end tail
		end.add(stdout, []byte(strings.Repeat("QWERTYUIOP.", 2000)+strings.Repeat(".", extra)))
		if got := end.masked(known); strings.Trim(got, "…*.") != "" || !strings.Contains(got, "***") {
			t.Errorf("the tail begins %.20q", got)
		}
	}
}

func TestJobsThatNeverGetASlotAreNamed(t *testing.T) {
	for _, printed := range []string{"", "serving\n"} {
		synctest.Test(t, func(t *testing.T) {
			o, text := toFile(t, Options{
				Jobfile: true,
				Counts:  func() runner.Counts { return runner.Counts{Running: 1, Pending: 3} },
				Pending: func(int) []*job.Job { return []*job.Job{{Name: "web"}, {Name: "docs"}} },
			})
			o.Observe(started(0, "api"))
			out, _ := o.Writers(0)
			for range 8 {
				_, _ = out.Write([]byte(printed))
				time.Sleep(7 * time.Second)
			}
			const want = "s); waiting for a slot: web, docs, 1 more (-j sets how many run at once)\n"
			if got := text(); strings.Count(got, want) != 1 {
				t.Errorf("want the notice once in:\n%s", got)
			}
		})
	}
}

func TestBarFitsItsWidthAndIsDrawnEmptyOrFull(t *testing.T) {
	o, _ := toFile(t, Options{})
	o.InputDone()
	busy := runner.Counts{OK: 9, Failed: 1, Running: 4, Pending: 6}
	for width := 22; width < 100; width++ {
		if line := o.progress.bar(busy, time.Minute, width); ansi.StringWidth(line) > width {
			t.Errorf("%q is wider than %d", line, width)
		}
	}
	for want, counts := range map[string]runner.Counts{
		"50% [======>        ]  10/20 done, 1 failed, 4 running, 6 waiting, 1m0s left": busy,
		"0% [               ]  1/201 done, 200 waiting, 1m0s left":                     {OK: 1, Pending: 200},
		"100% [===============]  2/2 done, 1m0s left":                                  {OK: 2},
	} {
		if got := strings.TrimSpace(o.progress.bar(counts, time.Minute, 79)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOutputThatWaitsForTheLiveJobIsNamedAndStaysInOnePiece(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o, text := toFile(t, Options{})
		var events []Event
		for id, name := range []string{"a", "b", "c", "d"} {
			events = append(events, started(id, name))
			o.Observe(events[id])
		}
		write := func(id int, text string) {
			out, _ := o.Writers(id)
			_, _ = out.Write([]byte(text))
		}
		end := func(id int) {
			events[id].Kind, events[id].Status = runner.Ended, runner.OK
			o.Observe(events[id])
		}
		write(1, "b1\n")
		write(0, "a1\n")
		write(2, "c")
		end(2)
		write(3, "d")
		end(3)
		time.Sleep(70 * time.Second)
		write(1, "b2\n")
		end(1)
		write(0, "a2\n")
		const notice = "taskq: the output of c, d, a waits until b ends (-o lines shows each line at once)\n"
		if got, want := text(), "b1\n"+notice+"b2\nc\nd\na1\na2\n"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestAnErrorOutlastsTheTail(t *testing.T) {
	var end tail
	noise := []byte(strings.Repeat("all is well\n", 300))
	for i := range 100 {
		if i == 30 {
			end.add(stdout, []byte("a.c:1: error: the cause\nits detail\n"))
		}
		end.add(stdout, noise)
	}
	const want = "…|all is well|all is well|a.c:1: error: the cause|its detail|all is well|…|"
	if got := strings.Join(excerpt.Of(end.masked(&Output{})), "|"); !strings.HasPrefix(got, want) {
		t.Errorf("got %q, want it to begin %q", got, want)
	}
}
