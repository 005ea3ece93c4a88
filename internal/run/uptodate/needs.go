package uptodate

import (
	"path/filepath"
	"slices"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
)

// Producers returns the needs whose outputs a job is taken to read. A need with
// no command stands for its own needs.
func Producers(n *job.Node) (producers []*job.Node) {
	needs, seen := slices.Clone(n.Needs), map[int]bool{}
	for i := 0; i < len(needs); i++ {
		need := needs[i]
		if seen[need.ID] {
			continue
		}
		seen[need.ID] = true
		if len(need.Outputs) > 0 {
			producers = append(producers, need)
		}
		if need.OnlyGathers() {
			needs = append(needs, need.Needs...)
		}
	}
	return producers
}

// outputsOfNeeds names the files from the current directory, since each need has a directory of its own.
func outputsOfNeeds(n *job.Node) (all []tree.File, err error) {
	for _, need := range Producers(n) {
		outputs := tree.New(need.Dir, need.Outputs)
		files, _, err := outputs.Files()
		if err != nil {
			return nil, err
		}
		if filepath.Clean(need.Dir) == filepath.Clean(n.Dir) {
			files = withoutOutputs(n.Job, files)
		}
		for _, f := range files {
			f.Path = outputs.Locate(f.Path)
			all = append(all, f)
		}
	}
	return tree.Sorted(all), nil
}

// withoutOutputs leaves out what the job itself writes, which is compared as its
// output. Otherwise a formatter, or a job whose input is **, would never be up to date.
func withoutOutputs(j *job.Job, files []tree.File) []tree.File {
	outputs := tree.New(j.Dir, j.Outputs)
	return slices.DeleteFunc(files, func(f tree.File) bool { return outputs.Contains(f.Path) })
}
