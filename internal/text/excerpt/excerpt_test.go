package excerpt

import (
	"slices"
	"strings"
	"testing"
)

func TestExcerptShowsACauseFarFromTheEnd(t *testing.T) {
	noise := strings.Repeat("ok: handles an error well (test_error_case, error::parse)\n", 40)
	for cause, output := range map[string]string{
		"got a table": "=== RUN   TestRows\n    rows_test.go:9: got a table\n        a\n        b\n        c\n" +
			"--- FAIL: TestRows (0.00s)\n",
		"+     4,": "  ● rows\n\n    - Expected  - 1\n    + Received  + 1\n\n      Array [\n          1,\n" +
			"    -     5,\n    +     4,\n",
		"found `&str`":   "error[E0308]: mismatched types\n --> src/lib.rs:2:2\n  |\n2 |  five\n  |  ^ found `&str`\n",
		"got 4, want 5":  "=== RUN   TestSum\n    sum_test.go:9: got 4, want 5\n--- FAIL: TestSum (0.00s)\n",
		"assert 4 == 5":  ">       assert total == 5\nE       assert 4 == 5\n\ntest_sum.py:7: AssertionError\n",
		"Received: 4":    "  ● sum\n\n    Expected: \x1b[32m5\x1b[39m\n    Received: 4\n",
		"left: 4":        "thread 'sum' panicked at src/lib.rs:3:5:\nassertion `left == right` failed\n  left: 4\n",
		"mismatched":     "\x1b[31merror[E0308]\x1b[0m: mismatched types\n --> src/lib.rs:1:2\n",
		"'n' undeclared": "sum.c:6:10: error: 'n' undeclared\n    6 |   return n;\n",
	} {
		lines := Of(noise + output + noise + "the end\n")
		got := strings.Join(lines, "\n")
		if !strings.Contains(got, cause) || !strings.HasSuffix(got, "the end") || len(lines) > 16 {
			t.Errorf("want %q and the end, in few lines:\n%s", cause, got)
		}
	}
	if got := Of(noise + "the end"); len(got) != 10 || slices.Contains(got, Gap) {
		t.Errorf("with no error named, want the last ten lines: %q", got)
	}
}

func TestManyErrorsLeaveTheFirstAndTheLast(t *testing.T) {
	got := Of("error: first\n" + strings.Repeat("error: another\n", 1000) + "error: last\n")
	if len(got) != 25 || got[0] != "error: first" || got[24] != "error: last" {
		t.Errorf("got %q", got)
	}
}
