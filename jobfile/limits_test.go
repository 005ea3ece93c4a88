package jobfile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/records"
)

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

// values returns a flow list of count numbers.
func values(count int) string { return "[" + numbered("%[1]d, ", count) + "]" }

func TestFileSizeLimit(t *testing.T) {
	full := `["a"]` + strings.Repeat(" ", largestFile-5)
	equal(t, names(jobsOf(t, full)), "a")
	checkRefusals(t, []refusal{{full + " ", " the jobfile is larger than the limit of 8 MiB", "jsonl"}})
}

func TestEndlessInputIsRefused(t *testing.T) {
	endless := readerFunc(func(p []byte) (int, error) { return copy(p, strings.Repeat("x", 512)), nil })
	_, err := Read("stdin", endless, Defaults{})
	refusal{"", " the jobfile is larger", ""}.check(t, err)
	_, err = collect(Lines("stdin", endless, Defaults{}))
	refusal{"", "1: " + records.ErrTooLong.Error(), ""}.check(t, err)
}

func TestJobCountLimit(t *testing.T) {
	list := "[" + strings.Repeat(`"a",`, mostJobs-1) + `"a"`
	matrix := "- {cmd: a, matrix: {x: " + values(400) + ", y: " + values(500) + "}}\n"
	equal(t, len(jobsOf(t, list+"]")), mostJobs)
	equal(t, len(jobsOf(t, matrix)), mostJobs)
	checkRefusals(t, []refusal{
		{list + ",\n\"a\"]", "2:1: more than the limit of 200,000 jobs", "jsonl"},
		{matrix + "- a", "2:3: more than the limit of 200,000 jobs", "jsonl"},
		{"x-v: &v " + values(10) + "\njobs:\n- cmd: a\n  matrix: {" + numbered("v%[1]d: *v, ", 64) + "}",
			"4:3: this matrix makes more than the limit of 200,000 jobs", "jsonl"},
	})
}

func TestValueLimit(t *testing.T) {
	manyToMany := func(count int) string {
		return "jobs:\n  a: {cmd: x, matrix: {n: " + values(2000) + "}}\n" +
			"  b: {needs: a, cmd: x, matrix: {n: " + values(count) + "}}"
	}
	equal(t, len(jobsOf(t, manyToMany(2480))), 4480)
	checkRefusals(t, []refusal{{manyToMany(2500),
		"3:14: aliases, matrices and needs expand to more than the limit of 5,000,000 values", "one job between"}})
}

func TestAliasBombs(t *testing.T) {
	long := "x-v: &v " + strings.Repeat("x", 100_000) + "\n"
	for name, c := range map[string]struct{ text, want string }{
		"lists": {"x-0: &a0 [x]\n" + numbered("x-%[2]d: &a%[2]d [*a%[1]d, *a%[1]d, *a%[1]d]\n",
			60) + "jobs: *a60", "as a list"},
		"long values": {long + "jobs:\n" + strings.Repeat("- {cmd: a, env: {A: *v}}\n", 1000), "5,000,000 values"},
		"long names":  {long + "jobs:\n- {cmd: a, name: *v, matrix: {n: " + values(1000) + "}}", "5,000,000 values"},
		"with an error": {long + "jobs:\n- {cmd: a, dealy: 1, name: *v, matrix: {n: " + values(1000) + "}}",
			"5,000,000 values"},
		"long defaults": {"defaults: {env: {" + numbered("V%d: %d, ",
			5000) + "}}\njobs:\n- {cmd: a, matrix: {n: " + values(2000) + "}}", "5,000,000 values"},
	} {
		if _, err := read(c.text); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %.300v", name, err)
		}
	}
}

func TestMergeBombIsReadOnce(t *testing.T) {
	text := "x-0: &a0 {cmd: x}\n" + numbered("x-%[2]d: &a%[2]d {<<: [*a%[1]d, *a%[1]d, *a%[1]d]}\n",
		60) + "jobs: [*a60]"
	equal(t, names(jobsOf(t, text)), "x")
}

func TestLongChainAndLongCycle(t *testing.T) {
	chain := "jobs:\n" + numbered("  j%d: {cmd: x, needs: j%d}\n", 10_000)
	_, kept, err := job.NewGraph(jobsOf(t, chain+"  j10000: x")).Select(job.Selection{Only: []string{"j1"}})
	equal(t, err, nil)
	equal(t, len(kept), 10_000)
	_, err = read(chain + "  j10000: {cmd: x, needs: j0}")
	equal(t, strings.Contains(fmt.Sprint(err), "j19 -> (9981 more) -> j0\n"), true)
}

func TestOverlongListIsRefusedFromItsStart(t *testing.T) {
	// A syntax error at the end shows if the whole file was parsed.
	_, err := read("jobs: [" + strings.Repeat("a,", 4_000_000) + "@")
	refusal{"", "1:400008: more than the limit of 200,000 jobs", "jsonl"}.check(t, err)
	equal(t, len(jobsOf(t, "- echo "+strings.Repeat(",", manySeparators+1))), 1)
}
