package run

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/input"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/run/uptodate"
	"github.com/taskq/taskq/internal/run/watch"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/runner"
)

// Watch runs jobs again as their inputs change, until a signal. When the Sources of the jobs
// change, it ends the run and begins the one that reload returns, which gets a handover.
func Watch(config Config, reload func() (Config, error)) Result {
	if err := checkWatchable(&config); err != nil {
		return Result{Input: err}
	}
	h := newHandover()
	var sources uptodate.Snapshot
	for {
		w := &watcher{reload: reload, sources: sources}
		config.KeepOpen, config.watcher, config.handover = true, w, h
		result := Run(config)
		if w.next == nil || result.Signal != 0 || result.Internal != nil || h.quitting.Err() != nil {
			h.close(config)
			return result
		}
		config, sources = *w.next, w.sources
	}
}

// editedError is why a run ends whose jobs have been edited. It is the file's path.
type editedError string

func (e editedError) Error() string { return string(e) + " changed" }

func isEdit(cause error) bool {
	_, edited := errors.AsType[editedError](cause)
	return edited
}

func checkWatchable(config *Config) error {
	switch {
	case config.isStream():
		return hint.Errorf("put the jobs in a YAML jobfile, and give them inputs",
			"--watch cannot follow a stream of jobs")
	case config.Input.Format == input.Procfile:
		return hint.Errorf("a Procfile has no inputs; "+
			"in a YAML jobfile, give each line service: true, inputs and any env_file",
			"there is nothing to watch")
	case !slices.ContainsFunc(config.Input.Selected, config.hasSources):
		return hint.Errorf(`give a job the files that it reads, as in inputs: ["src/**"]`,
			"there is nothing to watch: no job to run has files among its inputs")
	}
	return nil
}

func (c *Config) hasSources(j job.Entry) bool {
	return uptodate.SourcesOf(j.Node, c.Input.Selected) != nil
}

// watcher is the state of one watched run. A nil one watches nothing.
type watcher struct {
	run    *run
	reload func() (Config, error)
	// definition stands for the files that define the jobs, as the inputs of a job that
	// never runs. sources is how they were when they were last read.
	definition *job.Node
	sources    uptodate.Snapshot
	// reviewing is held for each look at the files.
	reviewing sync.Mutex
	// next is the run to follow, once they have changed, and successors the node that each job has there.
	next       *Config
	successors map[*job.Node]*job.Node
	rollout    *rollout
	// ended holds the jobs that are Done, LeftOut or Stopped. Only the observer changes it.
	ended map[*job.Node]runner.Progress
	// watched is fixed before any job starts.
	watched map[*job.Node]*watchedJob
	// startedWith maps each node that rereads its env files to the Env of its last start.
	startedWith sync.Map

	// running and lastEnd tell when a job other than a service could have written a file.
	mu      sync.Mutex
	running int
	lastEnd time.Time
}

func (w *watcher) observer(r *run) (Observer, error) {
	if w == nil {
		return Observer{}, nil
	}
	w.run, w.watched, w.ended = r, map[*job.Node]*watchedJob{}, map[*job.Node]runner.Progress{}
	w.rollout = newRollout(r, w.restart)
	for n, kept := range r.handover.jobs {
		w.rollout.takeOver(n, kept)
		if kept.env != nil && kept.isSettled {
			w.startedWith.Store(n, kept.env)
		}
	}
	var rounds rounds
	rounds.enrol(r.Input.Selected, r.handover)
	return Observer{Event: func(event Event) {
		w.noteEnd(event.Event)
		rounds.expect(w.rollout.observe(event.Event))
		rounds.note(event.Event, r.output)
	}}, nil
}

// start must come after the runner has the jobs, and before the first starts, so that no change is missed.
func (w *watcher) start() (stop func()) {
	if w == nil {
		return func() {}
	}
	r, ctx := w.run, w.run.running
	w.definition = &job.Node{Job: &job.Job{Inputs: r.Sources}}
	watched, sets := []*job.Node{w.definition}, []tree.Set{tree.New("", r.Sources)}
	all := []uptodate.Source{{}}
	for _, j := range r.Input.Selected {
		sources := uptodate.SourcesOf(j.Node, r.Input.Selected)
		if sources != nil {
			w.watched[j.Node] = r.handover.kept(j.Node).watched.with(sources)
		}
		all = append(all, sources...)
		for _, source := range sources {
			watched, sets = append(watched, j.Node), append(sets, source.Set)
		}
	}
	changes, err := watch.New(sets)
	if err != nil {
		r.fail(err)
		return func() {}
	}
	changes.Renew = func(i int) (tree.Set, bool) { return all[i].Current() }
	w.reviewInputs(ctx, slices.Collect(maps.Keys(r.handover.jobs))) // They may have changed between the runs.
	w.reviewSources(ctx)
	ignoreQuit := context.AfterFunc(r.handover.quitting, func() { r.stop(context.Cause(r.handover.quitting)) })
	ctx, cancel := context.WithCancel(ctx)
	var follower sync.WaitGroup
	follower.Go(func() {
		defer changes.Close()
		for ctx.Err() == nil {
			touched, err := changes.Next(ctx)
			if err != nil {
				r.output.WarnOnce("watch", strings.TrimSuffix(err.Error()+"; "+hint.Of(err), "; "))
			}
			var jobs []*job.Node
			for _, i := range touched {
				jobs = append(jobs, watched[i])
			}
			w.review(ctx, slices.Compact(jobs))
		}
	})
	return func() {
		ignoreQuit()
		cancel()
		follower.Wait()
		w.review(ctx, nil) // This only waits for one that is under way.
	}
}

// review looks at the files of some jobs, which may include the definition.
func (w *watcher) review(ctx context.Context, jobs []*job.Node) {
	w.reviewing.Lock()
	defer w.reviewing.Unlock()
	if slices.Contains(jobs, w.definition) && ctx.Err() == nil {
		w.reviewSources(ctx)
	}
	if ctx.Err() == nil {
		w.reviewInputs(ctx, jobs)
	}
}

// catchUp takes in the changes that the system has yet to report, and says whether they end this run.
func (w *watcher) catchUp() (isReplaced bool) {
	if w == nil {
		return false
	}
	var jobs []*job.Node
	for _, j := range w.run.Input.Selected {
		jobs = append(jobs, j.Node)
	}
	w.review(w.run.running, append(jobs, w.definition))
	return w.isReplaced()
}

func (w *watcher) isReplaced() bool { return isEdit(context.Cause(w.run.running)) }

// due returns the jobs that a change is to start again, and whose events do not yet say so.
func (w *watcher) due() map[*job.Node]bool {
	if w == nil {
		return nil
	}
	var held []*job.Node
	isReplaced := w.isReplaced()
	for _, j := range w.run.Input.Selected {
		if isReplaced || w.watched[j.Node].isPaused() {
			held = append(held, j.Node)
		}
	}
	due := w.rollout.pending()
	for n := range job.WithDependants(held...) {
		due[n] = true
	}
	return due
}

// reviewSources ends the run if its sources now describe another, valid one.
func (w *watcher) reviewSources(ctx context.Context) {
	r := w.run
	now := r.checker.Snapshot(ctx, uptodate.SourcesOf(w.definition, nil), nil)
	before := w.sources
	w.sources = now
	if before == nil || ctx.Err() != nil {
		return
	}
	edits := now.EditsSince(before)
	if len(edits) == 0 {
		return
	}
	next, err := w.reload()
	if err == nil {
		err = cmp.Or(checkAll(r.backend.Check, next.Input.Selected), checkWatchable(&next), r.steering.admits(&next))
	}
	switch changed := edits[0].Path + " changed"; {
	case err != nil:
		r.output.WarnOf(changed+", but the jobs stay as they were", err)
	case describeSameRun(&r.Config, &next):
		if stale := w.withOldEnv(); stale != nil {
			r.output.Note(changed)
			w.rollout.rerun(stale...)
		} else {
			r.output.Note(changed + ", and its jobs are those that run")
		}
	default:
		r.output.Note(changed + "; going on with its new jobs")
		w.next, w.successors = &next, pairJobs(r.Input.Selected, next.Input.Selected)
		r.stop(editedError(edits[0].Path))
		return
	}
	if next.Remote != nil {
		next.Remote.Abandon()
	}
}

// describeSameRun lets running jobs go on through a new comment, or a mistake that is undone.
func describeSameRun(a, b *Config) bool {
	sameJob := func(x, y job.Entry) bool {
		before, after := x.Alone(), y.Alone()
		if before.Unresolved != nil && after.Unresolved != nil { // A need may be what writes its env files.
			before, after = *before.Unresolved, *after.Unresolved
		}
		after.Line = before.Line
		return reflect.DeepEqual(before, after)
	}
	return slices.EqualFunc(a.Input.Selected, b.Input.Selected, sameJob) && slices.Equal(a.Sources, b.Sources) &&
		a.Limit == b.Limit && a.Input.Order == b.Input.Order && reflect.DeepEqual(a.Resources, b.Resources)
}
