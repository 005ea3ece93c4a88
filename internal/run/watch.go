package run

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/run/uptodate"
	"github.com/taskq/taskq/internal/run/watch"
	"github.com/taskq/taskq/internal/text/hint"
)

// Watch runs jobs again as their inputs change, until a signal. When the Sources
// of the jobs change, it ends the run and begins the one that reload returns.
func Watch(config Config, reload func() (Config, error)) Result {
	if err := checkWatchable(&config); err != nil {
		return Result{Input: err}
	}
	var sources *uptodate.Snapshot
	for {
		w := &watching{reload: reload, sources: sources}
		config.KeepOpen, config.watching = true, w
		result := Run(config)
		if w.next == nil || result.Signal != 0 || result.Internal != nil {
			return result
		}
		config, sources = *w.next, w.sources
	}
}

func checkWatchable(config *Config) error {
	switch {
	case config.Stream != nil:
		return hint.Errorf("put the jobs in a YAML jobfile, and give them inputs", "--watch cannot follow a stream of jobs")
	case config.FromProcfile:
		return hint.Errorf("a Procfile has no inputs; in a YAML jobfile, give each line service: true, inputs and any env_file", "there is nothing to watch")
	case !slices.ContainsFunc(config.Jobs, hasFileInputs):
		return hint.Errorf(`give a job the files that it reads, as in inputs: ["src/**"]`, "there is nothing to watch: no job to run has files among its inputs")
	}
	return nil
}

func hasFileInputs(j *job.Job) bool { return !tree.New(j.Dir, j.Inputs).IsEmpty() }

// watching is the state of one watched run.
type watching struct {
	reload func() (Config, error)
	// sources is how the files that define the jobs were when they were last read.
	sources *uptodate.Snapshot
	// next is the run to follow, once they have changed.
	next *Config

	reruns
	rounds rounds
}

// watchFiles must come before the first job starts, so that no change is missed.
func (s *session) watchFiles(ctx context.Context) (unwatch func()) {
	w := s.config.watching
	if w == nil {
		return func() {}
	}
	// The sources are watched as the inputs of a job that never runs.
	definition := &job.Job{}
	for _, path := range s.config.Sources {
		definition.Inputs = append(definition.Inputs, tree.Escape(path))
	}
	w.enrol(s.config.Jobs)
	w.rounds.enrol(s.config.Jobs)
	watched := append(slices.DeleteFunc(slices.Clone(s.config.Jobs), func(j *job.Job) bool { return !hasFileInputs(j) }), definition)
	sets := make([]tree.Set, len(watched))
	for i, j := range watched {
		sets[i] = tree.New(j.Dir, j.Inputs)
	}
	watcher, err := watch.New(sets)
	if err != nil {
		s.fail(err)
		s.runner.Close() // No job is to start.
		return func() {}
	}
	s.reviewSources(ctx, definition)

	ctx, cancel := context.WithCancel(ctx)
	var follower sync.WaitGroup
	follower.Go(func() {
		defer watcher.Close()
		for ctx.Err() == nil {
			touched, err := watcher.Next(ctx)
			if err != nil {
				s.output.WarnOnce("watch", strings.TrimSuffix(err.Error()+"; "+hint.Of(err), "; "))
			}
			var jobs []*job.Job
			for _, i := range touched {
				jobs = append(jobs, watched[i])
			}
			if slices.Contains(jobs, definition) {
				s.reviewSources(ctx, definition)
			}
			s.reviewInputs(ctx, jobs)
		}
	})
	return func() {
		cancel()
		follower.Wait()
	}
}

// reviewSources ends the run if its sources now describe another, valid one.
func (s *session) reviewSources(ctx context.Context, definition *job.Job) {
	w := s.config.watching
	now := s.checker.Snapshot(ctx, definition, uptodate.Snapshot{})
	before := w.sources
	w.sources = &now
	if before == nil || ctx.Err() != nil {
		return
	}
	edits := now.EditsSince(*before)
	if len(edits) == 0 {
		return
	}
	next, err := w.reload()
	if err == nil {
		err = cmp.Or(s.config.refuseAnyLocalOnly(next.Jobs), checkWatchable(&next))
	}
	switch changed := edits[0].Path + " changed"; {
	case err != nil:
		s.output.WarnOf(changed+", but the jobs stay as they were", err)
	case describeSameRun(&s.config, &next):
		s.output.Note(changed + ", and its jobs are those that run")
	default:
		s.output.Note(changed + "; starting over")
		w.next = &next
		s.stop(errors.New(changed))
		return
	}
	if next.Remote != nil {
		next.Remote.Abandon()
	}
}

// describeSameRun lets services stay up through a new comment, or a mistake that is undone.
func describeSameRun(a, b *Config) bool {
	sameJob := func(x, y *job.Job) bool {
		moved := *y
		moved.Line = x.Line
		return reflect.DeepEqual(x, &moved)
	}
	return slices.EqualFunc(a.Jobs, b.Jobs, sameJob) && slices.Equal(a.Sources, b.Sources) &&
		a.Limit == b.Limit && a.Order == b.Order && reflect.DeepEqual(a.Resources, b.Resources)
}
