package run

import (
	"context"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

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
				paths = append(paths, tree.New(s.Dir, nil).Locate(script))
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
			_ = replaceWithCopy(path) // If it is not there or not ours, the job meets that by itself.
		}
		return a.Next(ctx)
	}}
}

// replaceWithCopy leaves the old file to those who have it open.
func replaceWithCopy(path string) error {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || !filepath.IsLocal(path) {
		return err
	}
	// cp does it, since a child that we forked meanwhile would keep the copy open, and so from being run.
	copied := filepath.Join(filepath.Dir(path), ".taskq-copy-"+rand.Text())
	defer os.Remove(copied)
	if err := exec.Command("cp", "-p", "--", path, copied).Run(); err != nil {
		return err
	}
	return os.Rename(copied, path)
}
