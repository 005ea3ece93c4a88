package run

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/run/uptodate"
	"github.com/taskq/taskq/internal/run/watch"
	"github.com/taskq/taskq/internal/text/phrase"
	"github.com/taskq/taskq/runner"
)

// reruns is what a watched run knows of its jobs, to decide which run again.
type reruns struct {
	// These two are fixed before any job starts.
	watched    map[*job.Job]*watchedJob
	dependants map[string][]*job.Job

	// running and lastEnd tell when a job other than a service could have written a file.
	mu      sync.Mutex
	running int
	lastEnd time.Time
}

// watchedJob is a job with files among its inputs.
type watchedJob struct {
	// mu is held while the files are read, so that a change falls either before a start or after it.
	mu sync.Mutex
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

func (r *reruns) enrol(jobs []*job.Job) {
	r.watched, r.dependants = map[*job.Job]*watchedJob{}, map[string][]*job.Job{}
	for _, j := range jobs {
		if hasFileInputs(j) {
			r.watched[j] = &watchedJob{written: map[string]time.Time{}}
		}
		for _, need := range j.Needs {
			r.dependants[need] = append(r.dependants[need], j)
		}
	}
}

// executeWatched is executeKept with a note of what the job found, and of when it ran.
func (s *session) executeWatched(ctx context.Context, a attempt) runner.Result {
	r, j := &s.config.watching.reruns, a.Value
	if !j.Service {
		r.countRunning(+1)
		defer r.countRunning(-1)
	}
	w := r.watched[j]
	if w == nil {
		return s.executeKept(ctx, a)
	}
	w.mu.Lock()
	w.inputs = s.checker.Snapshot(ctx, j, w.inputs)
	w.began, w.ended, w.failed = time.Now(), time.Time{}, false
	w.endPause()
	w.mu.Unlock()

	result := s.executeKept(ctx, a)

	w.mu.Lock()
	defer w.mu.Unlock()
	w.ended, w.failed = time.Now(), result.Status == runner.Failed
	return result
}

func (w *watchedJob) endPause() {
	if w.pause != nil {
		w.pause.Stop()
		w.pause = nil
	}
}

// excuses reports whether a change during a run is taken for the run's own. A file
// that has long been still is not, so a person taken for a service is heard again.
func (w *watchedJob) excuses(path string) bool {
	const long = 10 * time.Second
	last, suspect := w.written[path]
	if !suspect || last.After(w.began) && time.Since(last) > long {
		return false
	}
	w.written[path] = time.Now()
	return true
}

func (r *reruns) countRunning(by int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running, r.lastEnd = r.running+by, time.Now()
}

func (r *reruns) wasBusyAfter(at time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.running > 0 || r.lastEnd.After(at)
}

// reviewInputs reruns those of the jobs whose inputs are not as they found them.
func (s *session) reviewInputs(ctx context.Context, jobs []*job.Job) {
	var stale []*job.Job
	var paths []string
	for _, j := range jobs {
		if edits := s.editsThatRerun(ctx, j); len(edits) > 0 {
			stale = append(stale, j)
			for _, edit := range edits {
				paths = append(paths, edit.Path)
			}
		}
	}
	if len(stale) > 0 {
		s.output.Note(phrase.Some(slices.Compact(slices.Sorted(slices.Values(paths)))) + " changed")
		s.restartWithDependants(stale...)
	}
}

func (s *session) editsThatRerun(ctx context.Context, j *job.Job) []uptodate.Edit {
	r := &s.config.watching.reruns
	w := r.watched[j]
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.began.IsZero() {
		return nil
	}
	now := s.checker.Snapshot(ctx, j, w.inputs)
	edits := slices.DeleteFunc(now.EditsSince(w.inputs), func(edit uptodate.Edit) bool {
		return r.describe(w, edit).DuringRun && w.excuses(edit.Path)
	})
	w.inputs = now
	if len(edits) == 0 || ctx.Err() != nil {
		return nil
	}
	latest := slices.MaxFunc(edits, func(a, b uptodate.Edit) int { return a.Time.Compare(b.Time) })
	change := r.describe(w, latest)
	if w.pause != nil {
		if !change.DuringRun { // Someone else is at work.
			w.loop = watch.Loop{}
			w.pause.Reset(watch.PauseLength)
		}
		return nil
	}
	switch w.loop.Judge(change) {
	case watch.Rerun:
		return edits
	case watch.Pause:
		s.output.Note(latest.Path + " changed while " + s.output.Title(j) + " ran; waiting for it to be still")
		s.runner.Stop(s.byHand.idsOf(r.withDependants(j))...)
		w.pause = time.AfterFunc(watch.PauseLength, func() { s.restartWithDependants(j) })
	case watch.Ignore:
		for _, edit := range edits {
			w.written[edit.Path] = time.Now()
		}
		title := s.output.Title(j)
		s.output.WarnOnce("loop "+title, fmt.Sprintf("%s changes whenever %s runs, so that does not rerun it; "+
			"if a job writes it, make it an output or leave it out of inputs", latest.Path, title))
	}
	return nil
}

// describe needs the job's lock.
func (r *reruns) describe(w *watchedJob, edit uptodate.Edit) watch.Change {
	at := edit.Time
	if at.IsZero() {
		at = time.Now().Add(-watch.Quiet)
	}
	own := w.ended.IsZero() || w.ended.After(at)
	// A log of taskq's own output gets its last lines just after the run.
	duringRun := own || r.wasBusyAfter(at) || r.wasBusyAfter(at.Add(-watch.Quiet)) && edit.OnlyAppends()
	return watch.Change{Delay: at.Sub(w.began), DuringRun: duringRun, DuringFailure: own && w.failed}
}

// restartWithDependants leaves it to their checks to skip those that are up to date.
func (s *session) restartWithDependants(jobs ...*job.Job) {
	r := &s.config.watching.reruns
	jobs = r.withDependants(jobs...)
	for _, j := range jobs {
		if w := r.watched[j]; w != nil {
			w.mu.Lock()
			w.began = time.Time{}
			w.mu.Unlock()
		}
	}
	s.restart(jobs...)
}

func (r *reruns) withDependants(jobs ...*job.Job) (all []*job.Job) {
	listed := map[*job.Job]bool{}
	for queue := slices.Clone(jobs); len(queue) > 0; queue = queue[1:] {
		if j := queue[0]; !listed[j] {
			listed[j], all = true, append(all, j)
			queue = append(queue, r.dependants[j.Name]...)
		}
	}
	return all
}
