package uptodate

import (
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/taskq/taskq/internal/files/state"
	"github.com/taskq/taskq/internal/job"
)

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
	parts := job.Name
	if j.Name == "" {
		parts = job.Command | job.Directory | job.Variables | job.Patterns
	}
	return "job-" + j.Digest(n.jobfile, parts).String()
}

// recipeOf returns all but files that decides what a job makes.
func (n namer) recipeOf(j *job.Job) job.Key {
	portable := *j
	if !filepath.IsAbs(j.Dir) {
		portable.Dir = filepath.Join(n.here(), j.Dir)
	}
	return portable.Key(job.Command, job.Shell, job.Directory, job.Variables, job.Inherited, job.Options).
		With("use of --remote or --transfer", strconv.Itoa(int(n.files)))
}
