package uptodate

import (
	"iter"
	"path/filepath"
	"slices"
	"sync"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
)

// graph knows where to find the outputs of a job's needs.
type graph struct {
	mu sync.RWMutex
	// makers holds, by name, the jobs that have outputs or stand for their needs.
	makers map[string]maker
	// needs are those of jobs that can be up to date, as they were written. A
	// resumed run drops from a job the needs that it leaves out.
	needs map[*job.Job][]string
	// allNeeds keeps those of every other job too.
	allNeeds bool
}

type maker struct {
	dir      string
	outputs  []string
	gathered []string
}

// Enrol must see each job before it, or a job that needs it, is checked.
func (c *Checker) Enrol(jobs ...*job.Job) {
	g := &c.graph
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.makers == nil {
		g.makers, g.needs = map[string]maker{}, map[*job.Job][]string{}
	}
	for _, j := range jobs {
		switch {
		case j.OnlyGathers():
			g.makers[j.Name] = maker{j.Dir, j.Outputs, j.Needs}
		case j.Name != "" && len(j.Outputs) > 0:
			g.makers[j.Name] = maker{dir: j.Dir, outputs: j.Outputs}
		}
		if (j.CanBeUpToDate() || g.allNeeds) && len(j.Needs) > 0 {
			g.needs[j] = j.Needs
		}
	}
}

// Forget frees what is kept of a job that will not be checked again.
func (c *Checker) Forget(j *job.Job) {
	c.graph.mu.Lock()
	defer c.graph.mu.Unlock()
	delete(c.graph.needs, j)
}

// KeepAllNeeds makes OutputsOfNeeds work for every job that is enrolled from then on.
func (c *Checker) KeepAllNeeds() { c.graph.allNeeds = true }

// OutputsOfNeeds yields the directory and the outputs of each of the job's needs.
func (c *Checker) OutputsOfNeeds(j *job.Job) iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		for _, m := range c.graph.makersFor(j) {
			if !yield(m.dir, m.outputs) {
				return
			}
		}
	}
}

func (g *graph) makersFor(j *job.Job) (makers []maker) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	names, seen := slices.Clone(g.needs[j]), map[string]bool{}
	for i := 0; i < len(names); i++ {
		if m, known := g.makers[names[i]]; known && !seen[names[i]] {
			seen[names[i]] = true
			makers, names = append(makers, m), append(names, m.gathered...)
		}
	}
	return makers
}

// outputsOfNeeds names the files from the current directory, since each need has a directory of its own.
func (g *graph) outputsOfNeeds(j *job.Job) (all []tree.File, err error) {
	for _, m := range g.makersFor(j) {
		outputs := tree.New(m.dir, m.outputs)
		files, _, err := outputs.Files()
		if err != nil {
			return nil, err
		}
		if filepath.Clean(m.dir) == filepath.Clean(j.Dir) {
			files = withoutOutputs(j, files)
		}
		for _, f := range files {
			f.Path = outputs.Locate(f.Path)
			all = append(all, f)
		}
	}
	return tree.Sorted(all), nil
}

// withoutOutputs leaves out what the job itself writes, which is compared as its
// output. Otherwise a formatter, or a job whose input is **, would overtake itself.
func withoutOutputs(j *job.Job, files []tree.File) []tree.File {
	outputs := tree.New(j.Dir, j.Outputs)
	return slices.DeleteFunc(files, func(f tree.File) bool { return outputs.Contains(f.Path) })
}
