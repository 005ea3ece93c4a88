package uptodate

import (
	"iter"
	"path/filepath"
	"slices"
	"sync"

	"github.com/taskq/taskq/internal/fileset"
	"github.com/taskq/taskq/jobfile"
)

// graph knows where to find the outputs of a job's needs.
type graph struct {
	mu sync.RWMutex
	// makers holds, by name, the jobs that have outputs or stand for their needs.
	makers map[string]maker
	// needs are those of jobs that can be up to date, as they were written. A
	// resumed run drops from a job the needs that it leaves out.
	needs map[*jobfile.Job][]string
	// allNeeds keeps those of every other job too.
	allNeeds bool
}

type maker struct {
	dir      string
	outputs  []string
	gathered []string
}

// Enrol must see each job before it, or a job that needs it, is checked.
func (c *Checker) Enrol(jobs ...*jobfile.Job) {
	g := &c.graph
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.makers == nil {
		g.makers, g.needs = map[string]maker{}, map[*jobfile.Job][]string{}
	}
	for _, job := range jobs {
		switch {
		case job.OnlyGathers():
			g.makers[job.Name] = maker{job.Dir, job.Outputs, job.Needs}
		case job.Name != "" && len(job.Outputs) > 0:
			g.makers[job.Name] = maker{dir: job.Dir, outputs: job.Outputs}
		}
		if (job.CanBeUpToDate() || g.allNeeds) && len(job.Needs) > 0 {
			g.needs[job] = job.Needs
		}
	}
}

// Forget frees what is kept of a job that will not be checked again.
func (c *Checker) Forget(job *jobfile.Job) {
	c.graph.mu.Lock()
	defer c.graph.mu.Unlock()
	delete(c.graph.needs, job)
}

// KeepAllNeeds makes OutputsOfNeeds work for every job that is enrolled from then on.
func (c *Checker) KeepAllNeeds() { c.graph.allNeeds = true }

// OutputsOfNeeds yields the directory and the outputs of each of the job's needs.
func (c *Checker) OutputsOfNeeds(job *jobfile.Job) iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		for _, m := range c.graph.makersFor(job) {
			if !yield(m.dir, m.outputs) {
				return
			}
		}
	}
}

func (g *graph) makersFor(job *jobfile.Job) (makers []maker) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	names, seen := slices.Clone(g.needs[job]), map[string]bool{}
	for i := 0; i < len(names); i++ {
		if m, known := g.makers[names[i]]; known && !seen[names[i]] {
			seen[names[i]] = true
			makers, names = append(makers, m), append(names, m.gathered...)
		}
	}
	return makers
}

// outputsOfNeeds names the files from the current directory, since each need has a directory of its own.
func (g *graph) outputsOfNeeds(job *jobfile.Job) (all []fileset.File, err error) {
	for _, m := range g.makersFor(job) {
		outputs := fileset.New(m.dir, m.outputs)
		files, _, err := outputs.Files()
		if err != nil {
			return nil, err
		}
		if filepath.Clean(m.dir) == filepath.Clean(job.Dir) {
			files = withoutOutputs(job, files)
		}
		for _, f := range files {
			f.Path = outputs.Locate(f.Path)
			all = append(all, f)
		}
	}
	return fileset.Sorted(all), nil
}

// withoutOutputs leaves out what the job itself writes, which is compared as its
// output. Otherwise a formatter, or a job whose input is **, would overtake itself.
func withoutOutputs(job *jobfile.Job, files []fileset.File) []fileset.File {
	outputs := fileset.New(job.Dir, job.Outputs)
	return slices.DeleteFunc(files, func(f fileset.File) bool { return outputs.Contains(f.Path) })
}
