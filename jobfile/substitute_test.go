package jobfile

import (
	"os"
	"strings"
	"testing"
)

func TestMatrixVariablesInPathsAndNeeds(t *testing.T) {
	jobs := jobsOf(t, `
jobs:
  build: {cmd: x, matrix: {os: [linux, "b*d"]}}
  test:
    cmd: x
    needs: ["build:$os"]
    dir: $os/out
    inputs: ["${os}_*.go", $os, $osx, '\$os']
    outputs: $os.tar
    matrix: {os: [linux, "b*d"]}
`)
	equal(t, jobs[2].Needs, []string{"build:linux"})
	equal(t, jobs[3].Needs, []string{"build:b*d"})
	equal(t, jobs[3].Dir, "b*d/out")
	equal(t, jobs[3].Inputs, []string{`b\*d_*.go`, `b\*d`, "$osx", `\$os`})
	equal(t, jobs[3].Outputs, []string{`b\*d.tar`})
}

func TestNamesThatHoldADollarKeepTheirMeaning(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.MkdirAll("out/$os", 0o777); err != nil {
		t.Fatal(err)
	}
	jobs := jobsOf(t, `
- {name: "b$os", cmd: x, dir: a$b}
- {cmd: x, needs: b$os, dir: out/$os, matrix: {os: [linux]}}
`)
	equal(t, []string{jobs[0].Dir, jobs[1].Dir, jobs[1].Needs[0]}, []string{"a$b", "out/$os", "b$os"})
}

func TestAGlobCanChooseTheDirectory(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.MkdirAll("packages/api", 0o777); err != nil {
		t.Fatal(err)
	}
	jobs := jobsOf(t, `
- {cmd: x, dir: $p, matrix: {p: {glob: packages/*}}}
- {cmd: x, dir: packages/$p, matrix: {p: {glob: "*"}}}
`)
	equal(t, []string{jobs[0].Dir, jobs[1].Dir}, []string{"packages/api", "packages/api"})
}

func TestAGlobThatMatchesNothingStopsOnlyItsOwnJobs(t *testing.T) {
	t.Chdir(t.TempDir())
	jobs := jobsOf(t, `
jobs:
  build: {cmd: x, matrix: {f: {glob: "*.c"}}}
  test: {cmd: x, needs: "build:$f", matrix: {f: {glob: "*.c"}}}
  all: {needs: "test:$f", matrix: {f: {glob: "*.c"}}}
  other: x
`)
	for _, job := range jobs {
		if err := new(Resolver).Resolve(&job); (err == nil) != (job.Name == "other") {
			t.Errorf("%s: %v", job.Name, err)
		}
	}
}

func TestMistakesInPathsAreRefused(t *testing.T) {
	for keys, want := range map[string]string{
		`inputs: "[a"`:                                "not a valid glob",
		`inputs: $HOME/x`:                             "$HOME is not replaced in inputs",
		`outputs: $OUT`:                               "$OUT is not replaced in outputs",
		`inputs: ~/x`:                                 "~ is not expanded",
		`inputs: `:                                    "inputs has no value",
		`outputs: x, service: true`:                   "a service has no outputs",
		`needs: "b:$os", matrix: {os: [a]}`:           `no job is named "b:a"`,
		`needs: "self:$os", matrix: {os: [a]}`:        "cycle",
		`dir: $os, matrix: {os: [a], f: {glob: "*"}}`: "no one directory",
	} {
		if _, err := read("- {name: self, cmd: x, " + keys + " }"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}
