package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/taskq/taskq/internal/dev/testbin"
)

func testBench(t *testing.T) (*bench, *strings.Builder) {
	out := &strings.Builder{}
	return &bench{ctx: t.Context(), out: out, taskq: testbin.Path(t), dir: t.TempDir(), rounds: 1}, out
}

func TestABadRunIsAnErrorNotAFigure(t *testing.T) {
	b, _ := testBench(t)
	unsaid := b.own("run -c", "exit 1")
	unsaid.status, unsaid.says = 1, "something else"
	for want, c := range map[string]command{
		"exit status 1":      b.own("run -c false"),
		"it printed 3 bytes": b.own("run -o lines -c", "echo ab").printing(4),
		"it did not say":     unsaid,
	} {
		if _, err := b.compare(1, c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestMissingToolIsNotMeasured(t *testing.T) {
	b, out := testBench(t)
	all, err := b.compare(2, b.own("run -c true"), tool("no-such-tool"))
	if err != nil || len(all[0]) != 2 {
		t.Fatal(all, err)
	}
	b.figure("ratio", all[0].over(all[1]), atMost(1))
	if !strings.Contains(out.String(), "not measured") || b.met+b.missed != 0 {
		t.Errorf("%d met, %d missed: %s", b.met, b.missed, out)
	}
}

func TestTargetsAreJudged(t *testing.T) {
	b, out := testBench(t)
	for _, want := range []target{atMost(2.5), atMost(2.4), atLeast(2.5), atLeast(2.6), neverOver(9), neverOver(8), neverUnder(1), neverUnder(2)} {
		b.figure("x", []float64{9, 1, 3, 2}, want)
	}
	var verdicts []string
	for line := range strings.Lines(out.String()) {
		words := strings.Fields(line)
		verdicts = append(verdicts, words[len(words)-1])
	}
	if !slices.Equal(verdicts, slices.Repeat([]string{"met", "MISSED"}, 4)) || !strings.Contains(out.String(), "2.50  1.00 to 9.00") {
		t.Errorf("got:\n%s", out)
	}
}

func TestFiguresAreDividedByTheBaselines(t *testing.T) {
	b, out := testBench(t)
	b.baseline = "baseline"
	err := b.runBesideBaseline(t.TempDir(), scenario{run: func(b *bench) error {
		value := 3.0
		if b.taskq == "baseline" {
			value = 4
		}
		b.figure("x", []float64{value}, target{})
		return nil
	}})
	if got := strings.Join(strings.Fields(out.String()), " "); err != nil || got != "x 3.00 3.00 to 3.00 0.750" {
		t.Errorf("got %q, %v", got, err)
	}
}
