package jobfile

import (
	"path/filepath"
	"slices"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/dotenv"
	"github.com/taskq/taskq/internal/text/hint"
)

func (p *parser) envFiles(d *draft, e entry) {
	if isEmpty(e.value) {
		return
	}
	items := p.items(e.value)
	if !p.spend(d.at, 4*(len(d.UnreadEnvFiles)+len(items))) {
		return
	}
	d.UnreadEnvFiles = slices.Clip(d.UnreadEnvFiles)
	for _, item := range items {
		path, _ := p.word(entry{"env_file", item, item})
		d.UnreadEnvFiles = append(d.UnreadEnvFiles, job.EnvFile{Path: path, InDir: !d.isDefaults})
	}
}

// Resolver completes the jobs that are about to run. Reading a jobfile leaves
// that to it, so that a missing file stops only the jobs which use it. The zero
// value is ready, and serves the jobs of one input.
type Resolver struct {
	merged map[string][]string
	paths  []string
}

// EnvFiles returns the paths of the files that it has read.
func (r *Resolver) EnvFiles() []string { return r.paths }

// Resolve adds the variables of the job's env files to its Env. It also refuses
// a job whose matrix has a glob that matched nothing.
func (r *Resolver) Resolve(j *job.Job) error {
	if j.UnmatchedGlob != "" {
		return hint.Errorf("a glob is matched as the jobfile is read, in the job's dir",
			"job %q would never run: no file matches %q", j.Title(), j.UnmatchedGlob)
	}
	if len(j.UnreadEnvFiles) == 0 {
		return nil
	}
	fromFiles, err := r.read(j)
	if err != nil {
		return err
	}
	j.Env, j.UnreadEnvFiles = overlay(fromFiles, j.Env), nil
	return nil
}

// ResolveAll is Resolve for jobs that are all held at once, which bounds their variables.
func (r *Resolver) ResolveAll(jobs []*job.Job) error {
	values := 0
	for _, j := range jobs {
		merges := len(j.UnreadEnvFiles) > 0 && len(j.Env) > 0
		if err := r.Resolve(j); err != nil {
			return err
		}
		if merges { // Other jobs share one list.
			values += len(j.Env)
		}
		if values > mostValues {
			return hint.Errorf(streamHint, "the env files give the jobs more than the limit of 5,000,000 variables in all")
		}
	}
	return nil
}

// read merges a job's files, and notes their paths in it. Each can refer to the
// variables of those before it, so what is remembered is the result of each whole sequence.
func (r *Resolver) read(j *job.Job) (merged []string, err error) {
	if r.merged == nil {
		r.merged = map[string][]string{}
	}
	sequence := ""
	for _, file := range j.UnreadEnvFiles {
		path := file.Path
		if file.InDir && !filepath.IsAbs(path) {
			path = filepath.Join(j.Dir, path)
		}
		if path != "" {
			j.EnvFiles = append(j.EnvFiles, path)
		}
		sequence += path + "\x00"
		if _, known := r.merged[sequence]; !known {
			pairs := file.Pairs
			if path != "" {
				r.paths = append(r.paths, path)
				pairs, err = dotenv.ReadAfter(merged, path)
			}
			if err != nil {
				return nil, err
			}
			r.merged[sequence] = overlay(merged, pairs)
		}
		merged = r.merged[sequence]
	}
	return merged, nil
}
