package uptodate

import (
	"cmp"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/taskq/taskq/internal/fileset"
	"github.com/taskq/taskq/internal/state"
	"github.com/taskq/taskq/jobfile"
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
func (n namer) recordName(job *jobfile.Job) string {
	lists := [][]string{{n.jobfile, job.Name}}
	if job.Name == "" {
		lists = append(lists, commandOf(job), []string{job.Dir}, job.Env, job.Inputs, job.Outputs)
	}
	sum := digestOfLists(lists...)
	return "job-" + hex.EncodeToString(sum[:])
}

func (n namer) recipeOf(job *jobfile.Job) recipe {
	dir := job.Dir
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(n.here(), dir)
	}
	var options [][]string
	for _, setting := range job.Settings() {
		if setting.HasEffect {
			options = append(options, []string{setting.Key}, setting.Values)
		}
	}
	return recipe{
		digestOfLists(commandOf(job)), digestOf([]byte(job.Shell)), digestOf([]byte(dir)),
		digestOfLists(variablesOf(job)), digestOfLists(options...), {byte(n.files)},
	}
}

func commandOf(job *jobfile.Job) []string {
	if job.Argv != nil {
		return job.Argv
	}
	return []string{job.Cmd}
}

// variablesOf returns the inherited variables among the inputs, and the job's own.
func variablesOf(job *jobfile.Job) (pairs []string) {
	for _, input := range job.Inputs {
		name := fileset.Variable(input)
		if value, isSet := os.LookupEnv(name); isSet {
			pairs = append(pairs, name+"="+value)
		}
	}
	pairs = append(pairs, job.Env...)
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
