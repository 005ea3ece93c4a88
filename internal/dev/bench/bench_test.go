package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/taskq/taskq/internal/dev/testbin"
)

// try runs a scenario, and returns what it printed.
func try(t *testing.T, baseline string, run func(*bench)) (*bench, string, error) {
	out := &strings.Builder{}
	b := &bench{ctx: t.Context(), out: out, taskq: testbin.Path(t), baseline: baseline, rounds: 1}
	err := b.runBesideBaseline(t.TempDir(), scenario{run: run})
	return b, strings.Join(strings.Fields(out.String()), " "), err
}

func TestABadRunIsAnErrorNotAFigure(t *testing.T) {
	b := &bench{taskq: testbin.Path(t)}
	unsaid := b.own("run -c", "exit 1")
	unsaid.status, unsaid.says = 1, "something else"
	for want, c := range map[string]command{
		"exit status 1":      b.own("run -c false"),
		"it printed 3 bytes": b.own("run -o lines -c", "echo ab").printing(4),
		"it did not say":     unsaid,
	} {
		_, printed, err := try(t, "", func(b *bench) { b.figure("x", b.compare(1, c)[0].wallMS(), target{}) })
		if err == nil || !strings.Contains(err.Error(), want) || printed != "" {
			t.Errorf("got %q and %v, want the error %q", printed, err, want)
		}
	}
}

func TestMissingToolIsNotMeasured(t *testing.T) {
	b, printed, err := try(t, "", func(b *bench) {
		all := b.compare(2, b.own("run -c true"), tool("no-such-tool"))
		b.figure(fmt.Sprint(len(all[0]), " runs"), all[0].over(all[1]), atMost(1))
	})
	if err != nil || printed != "2 runs - not measured <= 1" || b.met+b.missed != 0 {
		t.Errorf("%d met, %d missed: %s, %v", b.met, b.missed, printed, err)
	}
}

func TestTargetsAreJudged(t *testing.T) {
	for verdict, targets := range map[string][]target{
		"met":    {atMost(2.5), atLeast(2.5), neverOver(9), neverUnder(1)},
		"MISSED": {atMost(2.4), atLeast(2.6), neverOver(8), neverUnder(2)},
	} {
		for _, want := range targets {
			_, printed, err := try(t, "", func(b *bench) { b.figure("x", []float64{9, 1, 3, 2}, want) })
			if err != nil || printed != "x 2.50 1.00 to 9.00 "+want.text+" "+verdict {
				t.Errorf("got %q, %v; want it %s", printed, err, verdict)
			}
		}
	}
}

func TestFiguresAreDividedByTheBaselines(t *testing.T) {
	values := map[string]float64{testbin.Path(t): 3, "baseline": 4}
	_, printed, err := try(t, "baseline", func(b *bench) { b.figure("x", []float64{values[b.taskq]}, target{}) })
	if err != nil || printed != "x 3.00 3.00 to 3.00 0.750" {
		t.Errorf("got %q, %v", printed, err)
	}
}
