package runlog

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/ci"
)

// Facts are what a record says of its job, so that a resume can tell whether a success still stands.
type Facts struct {
	// Identity is the job's own, but for a cleanup that did not succeed. That has
	// its job's, so that a resume runs both again.
	Identity
	// Target stays the same when the job is edited: its name, or else a hash of its outputs.
	Target string `json:"target,omitempty"`
	// With is a hash of the services and the jobs with a cleanup among its direct and indirect needs.
	With string `json:"with,omitempty"`
	// Inherits holds a hash of each inherited variable that the job names, and of each computed one.
	Inherits map[string]string `json:"inherits,omitempty"`
}

// Job is a job to run, and what the log says of it.
type Job struct {
	job.Entry
	Facts
}

// Describer works out the facts of a run's jobs. It leaves the numbering of identical ones to its caller.
type Describer struct {
	Salt string
	// passedOn holds, by ID, what a job adds to the With of its dependants.
	passedOn map[int]string
}

// Describe takes a whole jobfile, or the next job of a stream.
func (d *Describer) Describe(view job.View) []Job {
	jobs := make([]Job, len(view))
	if len(view) == 1 || !slices.ContainsFunc(view, job.Entry.IsTemporary) { // No job takes anything from a later one.
		for i, e := range view {
			jobs[i] = d.describe(e)
		}
		return jobs
	}
	byID := make([]Job, view.IDs())
	for _, e := range view.NeedsFirst() {
		byID[e.ID] = d.describe(e)
	}
	for i, e := range view {
		jobs[i] = byID[e.ID]
	}
	return jobs
}

func (d *Describer) describe(e job.Entry) Job {
	j := Job{e, Facts{Identity: Identity{Hash: e.Digest(d.Salt, job.Logged).String()}, Target: e.Name}}
	if e.Name == "" && len(e.Outputs) > 0 {
		j.Target = d.Hash(append([]string{e.Dir}, e.Outputs...)...)
	}
	inherited := lasting(e.InheritedVariables())
	j.Inherits = d.withHashes(nil, inherited)
	var below []string
	for _, need := range e.Waits {
		if passed := d.passedOn[need.ID]; passed != "" {
			below = append(below, passed)
		}
	}
	if len(below) > 0 {
		j.With = d.Hash(slices.Compact(slices.Sorted(slices.Values(below)))...)
	}
	passed := j.With
	if e.IsTemporary() {
		passed = d.Hash(append(inherited, j.Hash, j.With)...)
	}
	if passed != "" && e.Name != "" {
		if d.passedOn == nil {
			d.passedOn = map[int]string{}
		}
		d.passedOn[e.ID] = passed
	}
	return j
}

// WithValues returns a copy of Inherits that also has the NAME=value pairs.
func (d *Describer) WithValues(inherits map[string]string, pairs []string) map[string]string {
	return d.withHashes(maps.Clone(inherits), lasting(slices.Clone(pairs)))
}

func (d *Describer) withHashes(inherits map[string]string, pairs []string) map[string]string {
	for _, pair := range pairs {
		if inherits == nil {
			inherits = map[string]string{}
		}
		name, _, _ := strings.Cut(pair, "=")
		inherits[name] = d.Hash(pair)
	}
	return inherits
}

// Hash is a short salted hash of some texts.
func (d *Describer) Hash(texts ...string) string {
	return (&job.Job{Argv: texts}).Digest(d.Salt, job.Command).String()[:16]
}

// lasting deletes the NAME=value pairs that differ when the same work is tried again.
func lasting(pairs []string) []string {
	return slices.DeleteFunc(pairs, func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return ci.IsSecretName(name) || ci.ChangesWithRetry(name)
	})
}

// DirOf returns the current directory, as seen from that of the log at path.
func DirOf(path string) string {
	resolve := func(dir string) string {
		dir, _ = filepath.Abs(dir) // If the current directory is gone, no job can run in it either.
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			return resolved
		}
		return dir
	}
	here := resolve(".")
	dir, _ := filepath.Rel(filepath.Dir(resolve(path)), here)
	return cmp.Or(dir, here)
}
