// Package run carries out one run. Jobs go from the graph to the runner, each
// attempt through the stages to a backend, and each event to the observers. It
// knows nothing of flags or input formats.
package run

import (
	"context"
	"errors"
	"slices"
	"sync"
	"syscall"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/display/spool"
	"github.com/taskq/taskq/internal/files/state"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/run/cache"
	"github.com/taskq/taskq/internal/run/uptodate"
	"github.com/taskq/taskq/runner"
)

// Result is all that went wrong in a run, the weightiest first.
type Result struct {
	// Signal ended the run. A closed stdout counts as SIGPIPE.
	Signal syscall.Signal
	// Internal is a failure of taskq itself.
	Internal error
	// Input is what was wrong with the jobs or the options.
	Input      error
	JobsFailed bool
}

// run holds what all parts of a run share. A feature keeps its own state in a type of its own.
type run struct {
	Config
	runner    *runner.Runner[job.Entry]
	stages    []Stage
	backend   Backend
	check     jobCheck
	output    *display.Output
	observers []Observer
	state     *state.Dir
	checker   *uptodate.Checker
	cache     *cache.Cache

	// running ends when the jobs are to stop, and cleaning when the cleanup commands are too.
	running, cleaning context.Context
	stop, abort       context.CancelCauseFunc

	// These are the features that are more than one stage or one observer.
	feeder     *feeder
	journal    *journal
	cleanups   *cleanups
	tokens     *tokenPool
	pace       *pace
	memory     *reservations
	controls   *controls
	screen     *screen
	saver      *saver
	steering   *steering
	prefetcher *prefetcher
	uploader   *uploader
	sh         shCommands
	// spools holds the recordings of what jobs print.
	spools spool.Store

	mu     sync.Mutex
	result Result
}

// Run takes the jobs of the input to their result. It returns when every job has
// ended and everything is reported.
func Run(config Config) Result {
	r := newRun(config)
	defer r.release()
	if err := r.open(); err != nil {
		r.failOrRefuse(err)
		r.report(runner.Counts{})
		return r.snapshot()
	}
	stopAnswering := r.answerSignals()
	closeScreen := r.screen.open()

	// The feeder hands the runner each job that a resume does not leave out.
	stopFeeding := r.feeder.start()
	stopWatching := r.watcher.start()
	r.steering.start()
	// The runner starts a job once its needs have ended, its time has come and the gates
	// allow it. The attempt passes r.stages to r.backend, and its events go to r.observers.
	counts := r.runner.Run(r.running)
	stopWatching()
	stopFeeding()
	r.watcher.handOver()
	counts = r.cleanups.runAll(counts)

	r.backend.Close()
	closeScreen()
	r.report(counts)
	stopAnswering()
	return r.snapshot() // Only now can no further signal be recorded.
}

// listStages returns the steps round an attempt, the outermost first.
func (r *run) listStages() []Stage {
	return slices.DeleteFunc([]Stage{
		r.journal.doneStage(),
		r.journal.stdoutStage(),
		r.watcher.stage(),
		r.steering.logStage(),
		r.steering.reuseStage(),
		r.cleanups.stage(),
		r.saver.emptyStage(),
		envFilesStage(r),
		conditionStage(r),
		gatherStage(),
		faultStage(),
		serviceStage(r),
		transferStage(r),
		lockStage(r),
		depfileStage(r),
		r.uploader.stage(),
		upToDateStage(r),
		writersStage(r),
		cacheStage(r),
		successStage(r),
		r.watcher.busyStage(),
		outputsStage(r),
		isolateStage(r),
		r.tokens.stage(),
		r.saver.copyStage(),
		terminalStage(r),
		r.watcher.processStage(),
	}, Stage.isUnused)
}

// listFollowingStages returns those of listStages that also serve a process which an earlier run has started.
func (r *run) listFollowingStages() []Stage {
	return slices.DeleteFunc([]Stage{
		r.steering.logStage(), r.cleanups.stage(), serviceStage(r), r.saver.copyStage(),
	}, Stage.isUnused)
}

// listObservers returns what opens each observer, in the order in which they hear of an event.
func (r *run) listObservers() []func(*run) (Observer, error) {
	return []func(*run) (Observer, error){
		r.journal.observer,
		junitObserver,
		r.saver.observer,
		excerptObserver,
		r.screen.observer,
		r.steering.observer,
		adviceObserver,
		r.cleanups.observer,
		r.feeder.observer,
		r.watcher.observer,
		r.pace.observer,
		r.memory.observer,
		r.prefetcher.observer,
		r.uploader.observer,
		cancelledObserver,
	}
}

// newRun touches no file of the user's, and cannot fail.
func newRun(config Config) *run {
	r := &run{Config: config}
	r.cleaning, r.abort = context.WithCancelCause(context.Background())
	r.running, r.stop = context.WithCancelCause(r.cleaning)
	r.state, r.checker = config.remembered(&r.sh)
	r.cleanups, r.controls, r.pace = &cleanups{run: r}, &controls{run: r}, &pace{run: r}
	r.backend, r.tokens, r.saver, r.screen = r.newBackend(), openTokenPool(r), &saver{run: r}, &screen{run: r}
	r.memory = &reservations{run: r}
	r.steering = newSteering(r)
	r.runner = runner.New(r.execute, r.rules())
	r.output = r.newOutput()
	r.cache, r.prefetcher, r.uploader = r.newCache(r.output.WarnOnce), &prefetcher{run: r}, &uploader{run: r}
	r.feeder, r.journal, r.check = newFeeder(r), &journal{run: r}, r.newCheck(r.backend)
	collectLater(config.Input.Selected)
	return r
}

// rules tells the runner what the user has chosen, and what the backend allows.
func (r *run) rules() runner.Options[job.Entry] {
	rules := runner.Options[job.Entry]{
		Limit: r.Limit, LimitIsDefault: r.LimitIsDefault, Spacing: r.Spacing,
		FailFast: r.FailFast, MaxFailures: r.MaxFailures, KeepOpen: r.KeepOpen,
		Resources: r.Resources.Sizes(), Headroom: r.Thresholds.Gauge(), Observe: r.observe,
	}
	if r.LogPath != "" {
		rules.Record = r.record
	}
	rules.Resources[terminalResource], rules.EndsByItself = 1, r.steering.endsByItself
	r.tokens.configure(&rules)
	r.backend.Configure(&rules)
	return rules
}

// open makes ready all that can fail, so that a failure comes before any job has started.
func (r *run) open() error {
	if err := r.tokens.check(); err != nil {
		return internalError{err}
	}
	if err := checkAll(r.check, r.Input.Selected); err != nil {
		return err
	}
	if err := r.steering.open(); err != nil {
		return err
	}
	if err := r.backend.Open(); err != nil {
		return internalError{err}
	}
	if err := r.openObservers(); err != nil {
		r.backend.Close()
		return err
	}
	r.stages = r.listStages()
	r.cleanups.takeOver(r.handover.takeCleanups())
	return nil
}

// report has the observers finish their files, and prints the summary.
func (r *run) report(counts runner.Counts) {
	r.closeObservers()
	r.change(func(result *Result) { result.JobsFailed = result.JobsFailed || counts.Failed > 0 })
	result := r.snapshot()
	if result.Signal != 0 && result.Internal != nil { // The signal would hide it.
		r.output.Warn(result.Internal.Error())
	}
	if result == (Result{}) {
		r.feeder.sayWhatWasLeftOut()
	}
	goesOn := r.watcher != nil && r.watcher.next != nil
	if err := r.output.Close(counts, result.Signal != syscall.SIGPIPE && !goesOn); err != nil {
		r.fail(err)
	}
}

func (r *run) release() {
	r.steering.close()
	r.tokens.close()
	r.sh.close()
	r.spools.Close()
	r.checker.Save()
	r.cache.Close()
	r.state.Close()
	r.checker.Close()
	r.abort(nil)
}

// internalError marks a failure of taskq itself, where an error of the user's is also possible.
type internalError struct{ error }

func (r *run) failOrRefuse(err error) {
	if internal, ok := errors.AsType[internalError](err); ok {
		r.fail(internal.error)
	} else {
		r.change(func(result *Result) { result.Input = err })
	}
}

// quit stops the run at the user's wish, and any that was to follow it.
func (r *run) quit(cause error) {
	if r.handover != nil {
		r.handover.quit(cause)
	}
	r.stop(cause)
}

// fail stops the run because taskq itself cannot go on.
func (r *run) fail(err error) {
	r.change(func(result *Result) {
		if result.Internal == nil {
			result.Internal = err
		}
	})
	r.stop(errors.New("taskq could not go on"))
}

func (r *run) change(change func(*Result)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.result)
}

func (r *run) snapshot() Result {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.result
}
