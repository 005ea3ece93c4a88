package job

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// reachable returns what the named jobs lead to through needs, short of the blocked ones.
func reachable(jobs []Job, names, blocked []string) map[string]bool {
	found := map[string]bool{}
	for names = slices.Clone(names); len(names) > 0; names = names[1:] {
		if name := names[0]; !found[name] && !slices.Contains(blocked, name) {
			found[name] = true
			names = append(names, jobs[slices.IndexFunc(jobs, func(j Job) bool { return j.Name == name })].Needs...)
		}
	}
	return found
}

func TestASelectionKeepsTheOrderOfWhatItKeeps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var jobs []Job
		var names []string
		some := func() (drawn []string) {
			for range random.IntN(4) {
				drawn = append(drawn, names[random.IntN(len(names))])
			}
			return drawn
		}
		for i := range 1 + random.IntN(10) {
			j := Job{Name: fmt.Sprint("job", i), Cmd: "x"}
			if i > 0 {
				j.Needs = some()
			}
			jobs, names = append(jobs, j), append(names, j.Name)
		}
		s := Selection{Names: append(some(), names[len(names)-1]), Skip: some()}
		_, view, err := NewGraph(jobs).Select(s)
		var kept []Job
		for _, e := range view {
			kept = append(kept, e.Alone())
		}
		want := reachable(jobs, s.Names, s.Skip)
		if err != nil || len(kept) != len(want) {
			t.Fatalf("got %v, %v; want %v", kept, err, want)
		}
		for _, j := range kept {
			if !want[j.Name] {
				t.Fatalf("%s is kept", j.Name)
			}
			before, after := reachable(jobs, []string{j.Name}, nil), reachable(kept, []string{j.Name}, nil)
			for name := range want {
				if before[name] != after[name] {
					t.Fatalf("%s waits for %s: %v, but in the whole file: %v", j.Name, name, after[name], before[name])
				}
			}
		}
	}
}

func TestGlobsMatchNamesMatricesAndCommands(t *testing.T) {
	graph := NewGraph([]Job{
		{Name: "test:linux", Matrix: "test", Needs: []string{"build"}}, {Name: "test:mac", Matrix: "test"},
		{Name: "build"}, {Name: "docs/a"}, {Cmd: "./lint [all]"},
	})
	for globs, want := range map[string]string{
		"build":        "build",
		"test":         "test:linux test:mac build",
		"*mac|d*":      "test:mac docs/a",
		"*lint*":       "./lint [all]",
		"./lint [all]": "./lint [all]",
		"build|nope":   `no job matches "nope"`,
		"[":            `"[": syntax error in pattern`,
	} {
		_, view, err := graph.Select(Selection{Only: strings.Split(globs, "|")})
		got := titles(view)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", globs, got, want)
		}
	}
}
