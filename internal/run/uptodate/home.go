package uptodate

import (
	"os"
	"path/filepath"
	"sync"

	"github.com/taskq/taskq/internal/files/state"
	"github.com/taskq/taskq/internal/job"
)

// home is where the jobs of one jobfile are recorded. An included file has its own, and its
// records say nothing of the file that includes it, so that a run in its folder shares them.
type home struct {
	records *state.Dir
	jobfile string
	// here is the current directory as seen from .taskq, so that records stay true when the project moves.
	here func() string
}

func newHome(records *state.Dir, path string) *home {
	return &home{records, filepath.Base(path), sync.OnceValue(func() string {
		// If either fails, so does the job.
		dir, _ := filepath.Abs(records.Path())
		here, _ := os.Getwd()
		relative, _ := filepath.Rel(dir, here)
		return relative
	})}
}

func (h *home) read(name string) []byte {
	if !h.records.Writable() { // A failure could not have replaced the success before it.
		return nil
	}
	return h.records.Read(name)
}

func (h *home) portable(dir string) string {
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(h.here(), dir)
}

func (c *Checker) homeOf(j *job.Job) *home {
	if j.From == nil {
		return c.home
	}
	h, known := c.homes.Load(j.From.Path)
	if !known {
		h, _ = c.homes.LoadOrStore(j.From.Path, newHome(state.In(filepath.Dir(j.From.Path)), j.From.Path))
	}
	return h.(*home)
}

// portableJob returns the job with the name and the directory that it has from wherever it is run.
func (c *Checker) portableJob(j *job.Job) *job.Job {
	portable := *j
	portable.Name, portable.Dir = j.OwnName(), c.portable(j.Dir)
	if j.From != nil && (!filepath.IsAbs(j.Dir) || filepath.IsAbs(j.From.Path)) {
		// Where the run starts decides the way to a directory, so this takes the shortest.
		from, _ := filepath.Abs(c.Records(j).Path())
		dir, _ := filepath.Abs(j.Dir)
		portable.Dir, _ = filepath.Rel(from, dir)
	}
	return &portable
}

// Records returns the directory in which the job is recorded.
func (c *Checker) Records(j *job.Job) *state.Dir { return c.homeOf(j).records }

// Close follows the last check. It leaves open the directory that New was given.
func (c *Checker) Close() {
	for _, h := range c.homes.Range {
		h.(*home).records.Close()
	}
}
