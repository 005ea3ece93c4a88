package run

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/stack"
	"github.com/taskq/taskq/runner"
)

// feeder is the state of the goroutine that reads a stream.
type feeder struct {
	counts func() runner.Counts
	window window
	// These count the text of the jobs that have not started, by whether they could at once.
	readyBytes, waitingBytes atomic.Int64
	paused                   atomic.Bool
	// varied is set once the stream has held a job that is not plain.
	varied atomic.Bool
	room   chan struct{}

	mu              sync.Mutex // held while jobs are admitted
	stopped         bool
	given, admitted int
	goals           stack.Goals
	// uncleaned are the jobs of an earlier run whose cleanup has yet to run.
	uncleaned []*job.Job
}

// feed gives the runner its jobs. The goroutine that reads a stream is cut off
// rather than joined, since nothing interrupts a read of stdin.
func (s *session) feed() (stop func()) {
	f := &s.feeder
	f.counts, f.room = s.runner.Counts, make(chan struct{}, 1)
	f.window.slots, f.window.ordered = s.slots, s.config.Output.Mode == display.Ordered
	done := func() {
		s.endInput()
		if f.goals.AreAllServices() {
			s.runner.Sustain(f.goals.Include)
		}
		s.runner.Close()
		s.output.InputDone()
	}
	over := make(chan struct{})
	stop = func() {
		close(over)
		f.mu.Lock()
		defer f.mu.Unlock()
		f.stopped = true
		s.toClean.inherit(f.uncleaned)
	}
	if s.config.Stream == nil || s.config.usesDurations() {
		s.admit(s.wholeInput())
		done()
		return stop
	}
	if s.reports.log != nil && s.config.Output.Mode == display.Ordered {
		s.reports.log.KeepOrder()
	}
	go func() {
		defer done()
		for j, err := range s.config.checkedStream() {
			if !s.admit([]*job.Job{j}, err) || !f.awaitRoom(over) {
				return
			}
		}
	}()
	return stop
}

// endInput acts on what a resumed run can tell only once it has seen every job.
func (s *session) endInput() {
	f := &s.feeder
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.stopped || s.reports.log == nil {
		return
	}
	rest := s.reports.log.EndInput()
	f.uncleaned = rest.Uncleaned
	for _, warning := range rest.Warnings {
		s.output.Warn(warning)
	}
	if err := s.add(rest.Jobs); err != nil && !errors.Is(err, runner.ErrClosed) {
		s.refuse(err)
	}
}

// admit adds jobs, or notes the error that came in their place. It reports
// whether the run takes more.
func (s *session) admit(jobs []*job.Job, err error) bool {
	f := &s.feeder
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.stopped {
		return false
	}
	if s.config.Resume && f.given == mostReady {
		collectSooner()
	}
	if err == nil {
		f.given += len(jobs)
		if s.config.Stream != nil || stack.HasService(jobs) {
			f.goals.Add(jobs)
		}
		s.nameFiles(jobs...)
		s.checker.Enrol(jobs...)
		if s.reports.log != nil {
			jobs = s.reports.log.Admit(jobs)
		}
		err = s.add(jobs)
	}
	if err != nil && !errors.Is(err, runner.ErrClosed) {
		s.refuse(err)
	}
	return err == nil
}

func (s *session) add(jobs []*job.Job) (err error) {
	if s.config.KeepOpen {
		s.byHand.enrol(jobs, s.feeder.admitted)
	}
	if s.view != nil {
		s.view.Add(jobs, s.feeder.admitted)
	}
	s.feeder.admitted += len(jobs)
	tasks := make([]runner.Task[*job.Job], len(jobs))
	for i, j := range jobs {
		tasks[i], err = taskOf(j)
		if err != nil {
			return err
		}
		s.feeder.countText(j, +1)
		s.feeder.window.enter(j)
	}
	s.rank(jobs, tasks)
	if err := s.fleet.place(jobs, tasks); err != nil {
		return err
	}
	return s.runner.Add(tasks...)
}

func (f *feeder) sayWhatWasLeftOut(out *display.Output) {
	if f.given == 0 {
		out.Note("no jobs to run")
	} else if f.admitted < f.given {
		out.Note(fmt.Sprintf("resumed: %d of %d had already succeeded", f.given-f.admitted, f.given))
	}
}
