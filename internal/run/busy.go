package run

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/taskq/taskq/internal/files/cas"
	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/runner"
)

// programsInUse returns the files that a job could overwrite under a service that needs it.
func (o *rollout) programsInUse(n *job.Node) (paths []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	isNeeded := false
	for s, service := range o.services {
		if service.needs[n] {
			isNeeded = true
			for _, script := range s.Scripts() {
				if !filepath.IsAbs(script) { // Otherwise it is the system's, unless it is among the outputs.
					paths = append(paths, tree.New(s.Dir, nil).Locate(script))
				}
			}
		}
	}
	if isNeeded {
		outputs := tree.New(n.Dir, n.Outputs)
		for _, file := range outputs.List().Files {
			if file.Mode&0o111 != 0 {
				paths = append(paths, outputs.Locate(file.Path))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

// busyStage lets a job overwrite a program that a service is running. The system would
// refuse that with "Text file busy" or, for a script or a library, corrupt the service.
func (w *watcher) busyStage() Stage {
	if w == nil {
		return Stage{}
	}
	return Stage{func(j *job.Job) bool { return !j.Service }, func(ctx context.Context, a *Attempt) runner.Result {
		for _, path := range w.rollout.programsInUse(a.Value.Node) {
			_ = cas.Renew(path) // If it is not there or not ours, the job meets that by itself.
		}
		return a.Next(ctx)
	}}
}
