package run

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/runner"
)

// writers holds the attempts that are making outputs. A cached job takes the files that appear under
// its patterns for its own, and so has to know who else may have written there meanwhile.
type writers struct {
	mu     sync.Mutex
	active map[*writer]bool
}

type writer struct {
	job      *job.Job
	isCached bool
	// dir is absolute, as are the patterns of outputs.
	dir     func() string
	outputs func() tree.Set
	// rivals have run at the same time, with patterns that may match the same files.
	rivals []*writer
}

func writersStage(r *run) Stage {
	all := &writers{active: map[*writer]bool{}}
	applies := func(j *job.Job) bool { return len(j.Outputs) > 0 }
	return Stage{applies, func(ctx context.Context, a *Attempt) runner.Result {
		j := a.Node.Job
		own := &writer{job: j, isCached: r.isCached(j)}
		own.dir = sync.OnceValue(func() string {
			dir, _ := filepath.Abs(j.Dir) // If this fails, so does the job.
			return dir
		})
		own.outputs = sync.OnceValue(func() tree.Set { return outputsFrom(own.dir(), j) })
		defer all.enter(own)()
		a.alsoDeclaring = func(file string) *job.Job { return all.rivalFor(own, file) }
		return a.Next(ctx)
	}}
}

func outputsFrom(dir string, j *job.Job) tree.Set {
	patterns := make([]string, len(j.Outputs))
	for i, pattern := range j.Outputs {
		patterns[i] = tree.From(dir, pattern)
	}
	return tree.New("", patterns)
}

func (all *writers) enter(own *writer) (leave func()) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for other := range all.active {
		if (own.isCached || other.isCached) && own.outputs().MayOverlap(other.outputs()) {
			own.rivals, other.rivals = append(own.rivals, other), append(other.rivals, own)
		}
	}
	all.active[own] = true
	return func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		delete(all.active, own)
		own.rivals = nil // Or a stream would keep all its jobs.
	}
}

// rivalFor returns another job that may have written one of own's files, or nil.
func (all *writers) rivalFor(own *writer, file string) *job.Job {
	all.mu.Lock()
	rivals := own.rivals
	all.mu.Unlock()
	for _, rival := range rivals {
		if rival.outputs().Contains(filepath.Clean(tree.New(own.dir(), nil).Locate(file))) {
			return rival.job
		}
	}
	return nil
}
