package jobfile

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
)

func TestEditsAgreeWithBash(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("no bash")
	}
	edits := []string{
		"%.c", "%%.*", "%.*", "#*/", "##*/", "%/*", "#src/", "%", "/a/b", "//a/", "//[!a-c]/_", "/#src/out",
		"/%.c/.o", `//\//-`, "/c*/x", "/?", "/a/b/c", "%%[._-]*", `//./\_`, "////-", "//[+-9]/_", "%?", `/a/\&`,
	}
	for _, edit := range edits {
		equal(t, isEdit(edit), true)
	}
	pieces := strings.Fields(`a b c . - / / * * ? [ ] ! ^ \ # % & ~ é [a-c] [!.] []a] [._-] \/ \* \\`)
	for random := rand.New(rand.NewPCG(1, 2)); len(edits) < 2000; {
		edit := []string{"%", "%%", "#", "##", "/", "//", "/#", "/%"}[random.IntN(8)]
		for range random.IntN(6) {
			edit += pieces[random.IntN(len(pieces))]
		}
		if isEdit(edit) {
			edits = append(edits, edit)
		}
	}
	var script strings.Builder
	var got []string
	for _, value := range []string{"src/a.b/c.c.c", "c", "", "aa b", "ab-1.c", "é]a*é", `#a\b%*`} {
		for _, edit := range edits {
			script.WriteString("v='" + value + "'; w=${v" + edit + "}; echo \"$v\" '" + edit + "' \"$w\"\n")
			got = append(got, value+" "+edit+" "+applyEdit(value, edit))
		}
	}
	bash := exec.CommandContext(t.Context(), "bash")
	bash.Stdin, bash.Env = strings.NewReader(script.String()), []string{"LC_ALL=C.UTF-8"}
	output, err := bash.Output()
	equal(t, err, nil)
	for i, want := range strings.Split(strings.TrimSuffix(string(output), "\n"), "\n") {
		equal(t, got[i], want)
	}
}

func TestEditsThatOnlyAShellCanWorkOutAreRefused(t *testing.T) {
	for _, edit := range []string{"%[[:digit:]]", `%".c"`, "%'.c'", "/a/&", "/a/~", "#`x`"} {
		text := "- cmd: x\n  matrix: {s: [b]}\n  outputs: ${s" + edit + "}"
		checkRefusals(t, []refusal{{text, "3:12: ${s" + edit + "} cannot be worked out", "${name%x}"}})
	}
}

func TestEditsInPathsAndNeeds(t *testing.T) {
	jobs := jobsOf(t, `
jobs:
  a.o: x
  cc:
    cmd: x
    matrix: {src: [lib/a.c]}
    dir: out/${src%/*}
    inputs: ${src##*/}
    outputs: ${src/lib/obj}
    after: ${src/#*/a.o}
`)
	j := jobs[1]
	equal(t, []string{j.Dir, j.Inputs[0], j.Outputs[0], j.After[0]}, []string{"out/lib", "a.c", "obj/a.c", "a.o"})
	checkRefusals(t, []refusal{
		{"- cmd: x\n  matrix: {a: [b]}\n  outputs: ${a^^}", "3:12: ${a^^} cannot be worked out", "${name%x}"},
		{"- cmd: x\n  outputs: ${a%.c}.o", "2:12: $a is not replaced", "matrix"},
	})
}

func TestGlobsInNeeds(t *testing.T) {
	jobs := jobsOf(t, `
jobs:
  a: {cmd: x, matrix: {s: [p, q], n: [1, 2]}}
  merge: {cmd: x, needs: "a:$s,*", matrix: {s: [q]}}
  all: {needs: "a*"}
`)
	equal(t, jobs[4].Needs, []string{"a:q,1", "a:q,2"})
	equal(t, jobs[5].Needs, []string{"a:p,1", "a:p,2", "a:q,1", "a:q,2"})
	checkRefusals(t, []refusal{
		{"jobs:\n  a: {cmd: x, needs: b*}", `2:22: no job is named "b*"`, "another job"},
		{"jobs:\n  a: {cmd: x, service: true}\n  b: {cmd: x, after: a}", `3:22: "a" is a service`, "needs"},
		{"jobs:\n  a: {cmd: x, needs: b}\n  b: {cmd: x, after: a}", "3:22: needs form a cycle", "after counts"},
		{"include: {a: b}", "1:10: an include must be a single value", "quotes"},
	})
}
