package jobfile

import (
	"path/filepath"
	"slices"

	"github.com/taskq/taskq/internal/dotenv"
	"github.com/taskq/taskq/internal/hint"
)

// envFile is a file of variables that a job names.
type envFile struct {
	// path is relative to the job's directory if inDir is set, else to the current one.
	path  string
	inDir bool
	// pairs stand in place of a path where the file has been read already.
	pairs []string
}

func (p *parser) envFiles(d *draft, e entry) {
	if isEmpty(e.value) {
		return
	}
	items := p.items(e.value)
	if !p.spend(d.at, 4*(len(d.envFiles)+len(items))) {
		return
	}
	d.envFiles = slices.Clip(d.envFiles)
	for _, item := range items {
		path, _ := p.word(entry{"env_file", item, item})
		d.envFiles = append(d.envFiles, envFile{path: path, inDir: !d.isDefaults})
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
func (r *Resolver) Resolve(job *Job) error {
	if job.unmatched != "" {
		return hint.Errorf("a glob is matched as the jobfile is read, in the job's dir",
			"job %q would never run: no file matches %q", job.Title(), job.unmatched)
	}
	if len(job.envFiles) == 0 {
		return nil
	}
	fromFiles, err := r.read(job)
	if err != nil {
		return err
	}
	job.Env, job.envFiles = overlay(fromFiles, job.Env), nil
	return nil
}

// ResolveAll is Resolve for jobs that are all held at once, which bounds their variables.
func (r *Resolver) ResolveAll(jobs []Job) error {
	values := 0
	for i := range jobs {
		job := &jobs[i]
		merges := len(job.envFiles) > 0 && len(job.Env) > 0
		if err := r.Resolve(job); err != nil {
			return err
		}
		if merges { // Other jobs share one list.
			values += len(job.Env)
		}
		if values > mostValues {
			return hint.Errorf(streamHint, "the env files give the jobs more than the limit of 5,000,000 variables in all")
		}
	}
	return nil
}

// read merges a job's files, and notes their paths in it. Each can refer to the
// variables of those before it, so what is remembered is the result of each whole sequence.
func (r *Resolver) read(job *Job) (merged []string, err error) {
	if r.merged == nil {
		r.merged = map[string][]string{}
	}
	sequence := ""
	for _, file := range job.envFiles {
		path := file.path
		if file.inDir && !filepath.IsAbs(path) {
			path = filepath.Join(job.Dir, path)
		}
		if path != "" {
			job.envPaths = append(job.envPaths, path)
		}
		sequence += path + "\x00"
		if _, known := r.merged[sequence]; !known {
			pairs := file.pairs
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
