package input

import (
	"cmp"
	"slices"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/shard"
	"github.com/taskq/taskq/internal/job/timings"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/shell"
	"github.com/taskq/taskq/jobfile"
)

// Request says how to get a command's jobs. Unless they come from a pipe, it can
// be loaded again after the files have changed.
type Request struct {
	Open func() (*Input, error)
	job.Selection
	// Args become "$@" of the jobs asked for, and not of their needs.
	Args        []string
	Arrangement Arrangement
	// All sets aside the file's default, for a command that is about every job.
	All bool
}

// Arrangement says how the selected jobs are split and ordered.
type Arrangement struct {
	// Order beats that of a jobfile.
	Order   job.Order
	Timings *timings.Table
	Part    shard.Part
}

// Load returns the selected jobs, ready to run.
func (r Request) Load() (*Input, error) {
	in, err := r.Select()
	if err != nil {
		return nil, err
	}
	return in, in.resolve()
}

// Select is Load for jobs that are only looked at: their env files stay unread.
func (r Request) Select() (*Input, error) {
	in, err := r.Open()
	if err != nil {
		return nil, err
	}
	in.AsNamed = len(r.Names) > 1
	if !r.NamesAny() && !r.All {
		r.Names = in.Default
	}
	if !r.NamesAny() && len(r.Args) > 0 {
		return nil, hint.Errorf("name it before the --, or give the file a default",
			"no job is named to take the arguments after --")
	}
	in.Order, in.Timings = cmp.Or(r.Arrangement.Order, in.Order), r.Arrangement.Timings
	if in.Stream != nil && r.needsAllJobs() {
		if err := in.collect(); err != nil {
			return nil, err
		}
	}
	in.Graph = job.NewGraph(in.Jobs)
	if in.Stream != nil {
		return in, nil
	}
	asked, selected, err := in.Graph.Select(r.Selection)
	if in.AsNamed && err == nil {
		in.Jobs = inOrderOf(asked, in.Jobs)
		in.Graph = job.NewGraph(in.Jobs)
		asked, selected, err = in.Graph.Select(r.Selection)
	}
	if len(r.Args) > 0 {
		for _, n := range asked {
			n.Args = r.Args
		}
	}
	if part := r.Arrangement.Part; part.Count > 0 {
		in.Share = new(part.Take(selected, in.Timings))
		selected = in.Share.Jobs
	}
	in.Selected = selected
	return in, err
}

// inOrderOf returns the jobs with each one asked for, and what it needs, ahead of the next.
func inOrderOf(asked []*job.Node, jobs []job.Job) []job.Job {
	sorted, placed := make([]job.Job, 0, len(jobs)), make([]bool, len(jobs))
	for _, n := range asked {
		var ids []int
		for next := []*job.Node{n}; len(next) > 0; next = next[1:] {
			if id := next[0].ID; !placed[id] {
				placed[id], ids, next = true, append(ids, id), append(next, next[0].Needs...)
			}
		}
		slices.Sort(ids)
		for _, id := range ids {
			sorted = append(sorted, jobs[id])
		}
	}
	for id := range jobs {
		if !placed[id] {
			sorted = append(sorted, jobs[id])
		}
	}
	return sorted
}

// needsAllJobs reports whether no job can start before the last is known.
func (r Request) needsAllJobs() bool {
	a := r.Arrangement
	return r.NamesAny() || len(r.Skip) > 0 || a.Order == job.LongestFirst || a.Timings != nil || a.Part.Count > 0
}

// collect reads a stream to its end.
func (in *Input) collect() error {
	const mostJobs = 200_000
	for j, err := range in.Stream {
		if err != nil {
			return err
		}
		if len(in.Jobs) == mostJobs {
			return hint.Errorf("filter the stream before it reaches taskq",
				"a selection such as --only takes at most 200,000 jobs, "+
					"and so do --order longest, --timings and --shard")
		}
		in.Jobs = append(in.Jobs, j)
	}
	in.Stream, in.Preview, in.Collected = nil, nil, true
	return nil
}

func (in *Input) resolve() error {
	var resolver jobfile.Resolver
	if stream := in.Stream; stream != nil {
		in.Stream = func(yield func(job.Job, error) bool) {
			for j, err := range stream {
				if err == nil {
					err = resolver.Resolve(&j)
				}
				if !yield(j, err) || err != nil {
					return
				}
			}
		}
	}
	err := resolver.ResolveAll(in.Selected.Jobs())
	in.envFiles = resolver.EnvFiles()
	return err
}

// Sources returns patterns for the files that Load has read or would now read, and for some others.
func (in *Input) Sources(others ...string) (patterns []string) {
	for _, path := range slices.Concat([]string{in.Path}, in.otherFiles, in.envFiles, others) {
		if path != "" {
			patterns = append(patterns, tree.Escape(path))
		}
	}
	return append(patterns, in.includes...)
}

// IgnoresArgs reports whether arguments were given to jobs that plainly do not read them.
func (in *Input) IgnoresArgs() bool {
	given := false
	for i := range in.Jobs { // Another shard may have the one that reads them.
		j := &in.Jobs[i]
		if len(j.Args) == 0 {
			continue
		}
		given = true
		for _, script := range []string{j.Cmd, j.If, j.Ready, j.Cleanup} {
			if script != "" && !shell.IgnoresArgs(j.Shell, script) {
				return false
			}
		}
	}
	return given
}
