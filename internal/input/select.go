package input

import (
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/shell"
	"github.com/taskq/taskq/jobfile"
)

// Request says how to get a command's jobs. Unless they come from a pipe, it can
// be loaded again after the files have changed.
type Request struct {
	Open func() (*Input, error)
	jobfile.Selection
	Arrangement Arrangement
	// All sets aside the file's default, for a command that is about every job.
	All bool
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
	if err := r.narrow(in); err != nil {
		return nil, err
	}
	return in, r.Arrangement.apply(in)
}

func (r Request) narrow(in *Input) error {
	selection := r.Selection
	if len(selection.Names)+len(selection.Only) == 0 && !r.All {
		selection.Names = in.Default
	}
	named := len(selection.Names)+len(selection.Only) > 0
	switch {
	case !named && len(selection.Args) > 0:
		return hint.Errorf("name it before the --, or give the file a default", "no job is named to take the arguments after --")
	case !named && len(selection.Skip) == 0:
		return nil
	}
	jobs, err := in.collect()
	if err == nil {
		jobs, err = selection.Select(jobs)
	}
	in.replace(jobs)
	return err
}

// replace leaves a stream a stream, since its output is shown differently from a jobfile's.
func (in *Input) replace(jobs []job.Job) {
	if in.Stream != nil {
		in.Stream, in.Preview = streamOf(jobs), streamOf(jobs)
	} else {
		in.Jobs = jobs
	}
}

// collect reads a stream to its end, since any job may turn out to be needed.
func (in *Input) collect() ([]job.Job, error) {
	const mostJobs = 200_000
	if in.Stream == nil {
		return in.Jobs, nil
	}
	var jobs []job.Job
	for j, err := range in.Stream {
		if err != nil {
			return nil, err
		}
		if len(jobs) == mostJobs {
			return nil, hint.Errorf("filter the stream before it reaches taskq", "a selection such as --only takes at most 200,000 jobs, and so do --order longest, --timings and --shard")
		}
		jobs = append(jobs, j)
	}
	return jobs, nil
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
	err := resolver.ResolveAll(in.Jobs)
	in.envFiles = resolver.EnvFiles()
	return err
}

// Sources returns the files that Load has read.
func (in *Input) Sources() (paths []string) {
	if in.Path != "" {
		paths = append(paths, in.Path)
	}
	return append(paths, in.envFiles...)
}

// IgnoresArgs reports whether arguments were given to jobs that plainly do not read them.
func (in *Input) IgnoresArgs() bool {
	given := false
	for i := range in.Jobs {
		j := &in.Jobs[i]
		if len(j.Args) == 0 {
			continue
		}
		given = true
		if !shell.IgnoresArgs(j.Shell, j.Cmd) {
			return false
		}
	}
	return given
}
