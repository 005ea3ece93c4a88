package uptodate

import (
	"cmp"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/taskq/taskq/internal/files/state"
	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
)

// recipe is all but files that decides what a job makes. It holds only digests,
// since a variable may be a secret.
type recipe [len(recipeParts)]digest

var recipeParts = [...]string{"command", "shell", "directory", "variables", "arguments or options", "use of --remote or --transfer"}

func (r recipe) change(past recipe) string {
	for i, part := range recipeParts {
		if r[i] != past[i] {
			return "its " + part + " changed"
		}
	}
	return ""
}

// namer describes jobs in a way that stays true when the project moves.
type namer struct {
	jobfile string
	files   Files
	// here is the current directory, as seen from the memory.
	here func() string
}

func newNamer(memory *state.Dir, path string, files Files) namer {
	return namer{filepath.Base(path), files, sync.OnceValue(func() string {
		// If either fails, so does the job.
		home, _ := filepath.Abs(memory.Path())
		here, _ := os.Getwd()
		relative, _ := filepath.Rel(home, here)
		return relative
	})}
}

// recordName tells jobs apart. One without a name is known by all that it is.
func (n namer) recordName(j *job.Job) string {
	lists := [][]string{{n.jobfile, j.Name}}
	if j.Name == "" {
		lists = append(lists, commandOf(j), []string{j.Dir}, j.Env, j.Inputs, j.Outputs)
	}
	sum := digestOfLists(lists...)
	return "job-" + hex.EncodeToString(sum[:])
}

func (n namer) recipeOf(j *job.Job) recipe {
	dir := j.Dir
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(n.here(), dir)
	}
	var options [][]string
	for _, setting := range j.Settings() {
		if setting.HasEffect {
			options = append(options, []string{setting.Key}, setting.Values)
		}
	}
	return recipe{
		digestOfLists(commandOf(j)), digestOf([]byte(j.Shell)), digestOf([]byte(dir)),
		digestOfLists(variablesOf(j)), digestOfLists(options...), {byte(n.files)},
	}
}

func commandOf(j *job.Job) []string {
	if j.Argv != nil {
		return j.Argv
	}
	return []string{j.Cmd}
}

// variablesOf returns the inherited variables among the inputs, and the job's own.
func variablesOf(j *job.Job) (pairs []string) {
	for _, input := range j.Inputs {
		name := tree.Variable(input)
		if value, isSet := os.LookupEnv(name); isSet {
			pairs = append(pairs, name+"="+value)
		}
	}
	pairs = append(pairs, j.Env...)
	// Stable, because the last of two values is the one that counts.
	slices.SortStableFunc(pairs, func(a, b string) int {
		nameA, _, _ := strings.Cut(a, "=")
		nameB, _, _ := strings.Cut(b, "=")
		return cmp.Compare(nameA, nameB)
	})
	return pairs
}

func digestOfLists(lists ...[]string) digest {
	data := make([]byte, 0, 256)
	for _, list := range lists {
		data = appendNumber(data, int64(len(list)))
		for _, text := range list {
			data = appendText(data, text)
		}
	}
	return digestOf(data)
}
