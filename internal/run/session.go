// Package run carries out one run: it feeds jobs to the runner, gives them
// to a launcher, passes events to the output and the reports, and answers
// signals. It knows nothing of flags or input formats.
package run

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"
	"syscall"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/display/ui"
	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/files/state"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/run/uptodate"
	"github.com/taskq/taskq/runner"
)

type session struct {
	config    Config
	runner    *runner.Runner[*job.Job]
	launcher  Launcher
	fleet     *fleet // The launcher of a remote run, else nil.
	output    *display.Output
	view      *ui.View // nil unless the run is shown full-screen
	reports   reports
	feeder    feeder
	tokenPool tokenPool
	pace      pace
	memory    *state.Dir
	checker   *uptodate.Checker

	// stop ends the jobs; abort ends the cleanup commands too.
	stop, abort context.CancelCauseFunc
	// toClean holds the jobs that have started and have a cleanup command.
	toClean    cleanups
	conditions conditions
	byHand     byHand
	unfinished unfinished

	mu     sync.Mutex
	result Result
}

// Run returns when every job has ended and everything is reported.
func Run(config Config) Result {
	s := &session{config: config}
	s.run()
	return s.snapshot() // Only now can no further signal be recorded.
}

func (s *session) run() {
	config := &s.config
	whole, abort := context.WithCancelCause(context.Background())
	defer abort(nil)
	jobs, stop := context.WithCancelCause(whole)
	s.stop, s.abort = stop, abort
	s.memory, s.checker = config.remembered()
	defer s.memory.Trim()
	collectLater(config.Jobs)
	s.tokenPool.open(config)
	defer s.tokenPool.close()
	execute := s.execute
	if config.KeepOpen {
		execute, s.byHand.cleanups = s.executeKept, whole
	}
	if config.watching != nil {
		execute = s.executeWatched
	}
	s.runner = runner.New(runner.ExecutorFunc[*job.Job](execute), s.rules())
	s.openOutput()
	s.view = s.newView()

	var counts runner.Counts
	if s.reportTokenPool() && s.open() {
		stopWatching := s.watchSignals()
		defer stopWatching()
		s.readAhead()
		stopCounting := s.countAhead()
		defer stopCounting()
		closeView := s.openView(jobs)
		unwatch := s.watchFiles(jobs)
		stopFeeding := s.feed()
		counts = s.runner.Run(jobs)
		unwatch()
		stopFeeding()
		counts = s.cleanUp(whole, counts)
		s.launcher.Close()
		closeView()
	}
	s.close(counts)
}

func (s *session) openOutput() {
	options := s.config.Output
	options.Stdout, options.Stderr = os.Stdout, os.Stderr
	options.Jobfile, options.Jobs = s.config.Stream == nil, s.config.Jobs
	options.Counts, options.TimeLeft = s.runner.Counts, s.timeLeft
	if s.config.Spacing == 0 { // Under --rate, a job may wait though slots are free.
		options.Pending = s.runner.Pending
	}
	if s.config.OutputDir != "" {
		options.Saved = s.savedFiles
	}
	options.OnBroken = func(err error) {
		if errors.Is(err, syscall.EPIPE) {
			s.record(func(r *Result) { r.Signal = cmp.Or(r.Signal, syscall.SIGPIPE) })
			s.stop(errors.New("taskq's output was closed"))
		} else {
			s.fail(err)
		}
	}
	s.output = display.New(options)
	if s.config.Warnings != nil {
		s.config.Warnings.SendTo(s.output.Warn)
	}
}

// open opens the launcher and the reports, and reports whether the run can go on.
func (s *session) open() bool {
	if err := s.config.refuseAnyLocalOnly(s.config.Jobs); err != nil {
		s.refuse(err)
		return false
	}
	launcher, err := s.openLauncher()
	if err != nil {
		s.fail(err)
		return false
	}
	s.launcher = launcher
	if !s.openReports() {
		launcher.Close()
		return false
	}
	return true
}

func (s *session) openLauncher() (Launcher, error) {
	if s.config.Remote != nil {
		var err error
		s.fleet, err = s.openFleet()
		return s.fleet, err
	}
	if len(s.config.Jobs) != 1 {
		proc.MakeRoomFor(s.config.Limit)
	}
	launcher, err := proc.NewLauncher(proc.Options{
		Grace: s.config.Grace,
		Env:   os.Environ(),
	})
	return local{launcher}, err
}

func (s *session) observe(event display.Event) {
	s.show(event)
	s.explainMissingFunction(event)
	s.explainNoMatch(event)
	s.toClean.note(event)
	if !s.config.KeepOpen && event.Kind == runner.Ended && event.Attempt > 0 {
		s.toClean.noteResult(event.Value, event.Result)
	}
	s.feeder.note(event)
	if w := s.config.watching; w != nil {
		w.rounds.note(event, s.output)
	}
	s.pace.note(event)
	if event.Final && !s.config.KeepOpen && (event.Value.CanBeUpToDate() || s.config.Transfer) {
		s.checker.Forget(event.Value)
	}
	s.unfinished.note(event, s.config.KeepOpen)
}

func (s *session) close(counts runner.Counts) {
	s.closeReports()
	s.rememberDurations()
	s.record(func(r *Result) { r.JobsFailed = r.JobsFailed || counts.Failed > 0 || s.unfinished.remain() })
	result := s.snapshot()
	if result.Signal != 0 && result.Internal != nil { // the signal would hide it
		s.output.Warn(result.Internal.Error())
	}
	if s.launcher != nil && result == (Result{}) {
		s.feeder.sayWhatWasLeftOut(s.output)
	}
	if err := s.output.Close(counts, result.Signal != syscall.SIGPIPE); err != nil {
		s.fail(err)
	}
}

// fail stops the run because taskq itself cannot go on.
func (s *session) fail(err error) {
	s.record(func(r *Result) {
		if r.Internal == nil {
			r.Internal = err
		}
	})
	s.stop(errors.New("taskq could not go on"))
}

func (s *session) refuse(err error) { s.record(func(r *Result) { r.Input = err }) }

func (s *session) record(change func(*Result)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.result)
}

func (s *session) snapshot() Result {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.result
}
