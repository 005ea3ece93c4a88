package run

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/run/uptodate"
	"github.com/taskq/taskq/internal/run/watch"
	"github.com/taskq/taskq/internal/text/phrase"
	"github.com/taskq/taskq/runner"
)

// watchedJob is a job with files among its inputs.
type watchedJob struct {
	// mu is held while the files are read, so that a change falls either before a start or after it.
	mu      sync.Mutex
	sources []uptodate.Source
	// inputs is how the job found them, or how they were at the last change since.
	inputs uptodate.Snapshot
	// began is zero while the job has yet to start, and will see any change by itself.
	began, ended time.Time
	failed       bool

	loop watch.Loop
	// pause is set from a watch.Pause until the job starts again.
	pause *time.Timer
	// written holds the inputs that its runs were found to write, and when they last did.
	written map[string]time.Time
}

// with returns the state of a job that has these sources now. seen is that of the run before, or nil.
func (seen *watchedJob) with(sources []uptodate.Source) *watchedJob {
	if seen == nil {
		return &watchedJob{sources: sources, written: map[string]time.Time{}}
	}
	seen.mu.Lock()
	defer seen.mu.Unlock()
	return &watchedJob{
		sources: sources, inputs: seen.inputs, began: seen.began, ended: seen.ended, written: seen.written,
	}
}

// stage notes what a job finds, and when it runs.
func (w *watcher) stage() Stage {
	if w == nil {
		return Stage{}
	}
	return Stage{Run: func(ctx context.Context, a *Attempt) runner.Result {
		seen := w.watched[a.Node]
		switch {
		case a.Carried:
			w.adopt(a)
		case a.Node.Service:
			w.rollout.begin(ctx, a.Node)
		default:
			w.countRunning(+1)
			defer w.countRunning(-1)
		}
		if seen == nil {
			return a.Next(ctx)
		}
		if !a.Carried {
			seen.begin(ctx, w.run.checker)
		}
		result := a.Next(ctx)
		if !result.Carried {
			seen.end(result)
		}
		return result
	}}
}

func (seen *watchedJob) end(result runner.Result) {
	seen.mu.Lock()
	defer seen.mu.Unlock()
	seen.ended, seen.failed = time.Now(), result.Status == runner.Failed
}

func (seen *watchedJob) begin(ctx context.Context, checker *uptodate.Checker) {
	seen.mu.Lock()
	defer seen.mu.Unlock()
	seen.inputs = checker.Snapshot(ctx, seen.sources, seen.inputs)
	seen.began, seen.ended, seen.failed = time.Now(), time.Time{}, false
	if seen.pause != nil {
		seen.pause.Stop()
		seen.pause = nil
	}
}

// isPaused may be called on nil.
func (seen *watchedJob) isPaused() bool {
	if seen == nil {
		return false
	}
	seen.mu.Lock()
	defer seen.mu.Unlock()
	return seen.pause != nil
}

// excuses reports whether a change during a run is taken for the run's own. That ends
// once the file has long been unchanged, in case it was a person who edited it.
func (seen *watchedJob) excuses(path string) bool {
	const long = 10 * time.Second
	last, suspect := seen.written[path]
	if !suspect || last.After(seen.began) && time.Since(last) > long {
		return false
	}
	seen.written[path] = time.Now()
	return true
}

func (w *watcher) countRunning(by int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.running, w.lastEnd = w.running+by, time.Now()
}

func (w *watcher) wasBusyAfter(at time.Time) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.running > 0 || w.lastEnd.After(at)
}

// reviewInputs reruns those of the jobs whose inputs are not as they found them.
func (w *watcher) reviewInputs(ctx context.Context, jobs []*job.Node) {
	var stale, rebuilt []*job.Node
	var paths []string
	for _, j := range jobs {
		switch edits := w.editsThatRerun(ctx, j); {
		case len(edits) == 0:
		case j.Service && w.areOutputsOfNeeds(j, edits): // They may be half written, and end up as they were.
			rebuilt = append(rebuilt, j)
		default:
			stale = append(stale, j)
			for _, edit := range edits {
				paths = append(paths, edit.Path)
			}
		}
	}
	if len(stale) > 0 {
		w.run.output.Note(phrase.Some(slices.Compact(slices.Sorted(slices.Values(paths)))) + " changed")
		w.rollout.rerun(stale...)
	}
	w.rollout.review(rebuilt...)
}

func (w *watcher) areOutputsOfNeeds(n *job.Node, edits []uptodate.Edit) bool {
	for _, need := range uptodate.Producers(n) {
		outputs := tree.New(need.Dir, need.Outputs)
		edits = slices.DeleteFunc(slices.Clone(edits), func(edit uptodate.Edit) bool {
			path, err := filepath.Rel(cmp.Or(need.Dir, "."), edit.Path)
			return err == nil && w.run.Input.Selected.Has(need.ID) && outputs.Contains(path)
		})
	}
	return len(edits) == 0
}

func (w *watcher) editsThatRerun(ctx context.Context, j *job.Node) []uptodate.Edit {
	seen := w.watched[j]
	if seen == nil {
		return nil
	}
	seen.mu.Lock()
	defer seen.mu.Unlock()
	if seen.began.IsZero() {
		return nil
	}
	now := w.run.checker.Snapshot(ctx, seen.sources, seen.inputs)
	edits := slices.DeleteFunc(now.EditsSince(seen.inputs), func(edit uptodate.Edit) bool {
		return w.describe(seen, edit).DuringRun && seen.excuses(edit.Path)
	})
	seen.inputs = now
	if len(edits) == 0 || ctx.Err() != nil {
		return nil
	}
	latest := slices.MaxFunc(edits, func(a, b uptodate.Edit) int { return a.Time.Compare(b.Time) })
	change := w.describe(seen, latest)
	if seen.pause != nil {
		if !change.DuringRun { // Someone else is at work.
			seen.loop = watch.Loop{}
			seen.pause.Reset(watch.PauseLength)
		}
		return nil
	}
	switch seen.loop.Judge(change) {
	case watch.Rerun:
		return edits
	case watch.Pause:
		w.run.output.Note(latest.Path + " changed while " + w.run.output.Title(j.Job) +
			" ran; waiting for it to be still")
		keepsServing := func(n *job.Node) bool { return n.Service && n != j }
		w.run.controls.stop(slices.DeleteFunc(slices.Collect(job.WithDependants(j)), keepsServing)...)
		seen.pause = time.AfterFunc(watch.PauseLength, func() { w.rollout.rerun(j) })
	case watch.Ignore:
		for _, edit := range edits {
			seen.written[edit.Path] = time.Now()
		}
		title := w.run.output.Title(j.Job)
		w.run.output.WarnOnce("loop "+title, fmt.Sprintf("%s changes whenever %s runs, so that does not rerun it; "+
			"if a job writes it, make it an output or leave it out of inputs", latest.Path, title))
	}
	return nil
}

// describe needs the job's lock.
func (w *watcher) describe(seen *watchedJob, edit uptodate.Edit) watch.Change {
	at := edit.Time
	if at.IsZero() {
		at = time.Now().Add(-watch.Quiet)
	}
	own := seen.ended.IsZero() || seen.ended.After(at)
	// A log of taskq's own output gets its last lines just after the run.
	duringRun := own || w.wasBusyAfter(at) || w.wasBusyAfter(at.Add(-watch.Quiet)) && edit.OnlyAppends()
	return watch.Change{Delay: at.Sub(seen.began), DuringRun: duringRun, DuringFailure: own && seen.failed}
}

// restart leaves it to their checks to skip those that are up to date.
func (w *watcher) restart(jobs []*job.Node) {
	for _, j := range jobs {
		w.startedWith.Delete(j)
		if seen := w.watched[j]; seen != nil {
			seen.mu.Lock()
			seen.began = time.Time{}
			seen.mu.Unlock()
		}
	}
	w.run.controls.restart(jobs...)
}
