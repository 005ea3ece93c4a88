package run

import (
	"errors"
	"fmt"
	"iter"
	"sync"
	"time"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/schedule"
	"github.com/taskq/taskq/internal/record/resume"
	"github.com/taskq/taskq/internal/record/runlog"
	"github.com/taskq/taskq/internal/run/backlog"
	"github.com/taskq/taskq/runner"
)

// feeder gives the runner its jobs: all at once, or as a stream is read.
type feeder struct {
	run     *run
	backlog *backlog.Backlog
	// log is nil without a run log, and resumer unless the run resumes.
	log     *runlog.Log
	resumer *resume.Resumer

	mu      sync.Mutex // held while jobs are admitted
	stopped bool
	// given counts the jobs of the input, and admitted those that the runner has got.
	given, admitted int
}

func newFeeder(r *run) *feeder {
	return &feeder{run: r, backlog: backlog.New(r.runner, r.Output.Mode == display.Ordered)}
}

// observer lets go of what a stream's jobs hold, as they start and end.
func (f *feeder) observer(r *run) (Observer, error) {
	if !r.isStream() {
		return Observer{}, nil
	}
	return Observer{
		Admit: func(jobs job.View, _ int) { f.backlog.Admit(jobs) },
		Event: func(event Event) {
			f.backlog.Observe(event.Event)
			if event.Final && !r.KeepOpen {
				r.Input.Graph.Release(event.Value.Node)
			}
		},
	}, nil
}

// start begins to feed. The goroutine that reads a stream is cut off by stop
// rather than joined, since nothing interrupts a read of stdin.
func (f *feeder) start() (stop func()) {
	r := f.run
	if r.Input.Stream == nil {
		f.admit(r.Input.Selected, nil)
		f.end(r.Input.Selected.Stack())
		return func() {}
	}
	over := make(chan struct{})
	stream, stopCounting := f.counted()
	go func() {
		for e, err := range entriesOf(stream, r.Input.Graph, r.backend) {
			if !f.admit(job.View{e}, err) || !f.backlog.AwaitRoom(over) {
				break
			}
		}
		f.end(r.Input.Graph.Stack())
	}()
	return func() {
		close(over)
		stopCounting()
		f.mu.Lock()
		defer f.mu.Unlock()
		f.stopped = true
	}
}

// entriesOf appends the jobs of a stream to the graph, up to the first that the backend refuses.
func entriesOf(stream iter.Seq2[job.Job, error], graph *job.Graph, backend Backend) iter.Seq2[job.Entry, error] {
	return func(yield func(job.Entry, error) bool) {
		owners := outputOwners{}
		for j, err := range stream {
			if err == nil {
				err = backend.Check(&j)
			}
			var n *job.Node
			if err == nil {
				n = graph.Append(&j)
				err = owners.add(n)
			}
			if err != nil {
				yield(job.Entry{}, err)
				return
			}
			if !yield(n.Whole(), nil) {
				return
			}
		}
	}
}

// admit adds jobs, or notes the error that came in their place. It reports whether the run takes more.
func (f *feeder) admit(jobs job.View, err error) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.stopped {
		return false
	}
	if err == nil {
		f.given += len(jobs)
		for i := range f.run.observers {
			if read := f.run.observers[i].Read; read != nil {
				read(jobs)
			}
		}
		err = f.add(f.leaveOutDone(jobs))
	}
	return f.accept(err)
}

func (f *feeder) accept(err error) bool {
	if err != nil && !errors.Is(err, runner.ErrClosed) {
		f.run.failOrRefuse(err)
	}
	return err == nil
}

func (f *feeder) leaveOutDone(jobs job.View) job.View {
	const longHistory = 10_000
	switch {
	case f.resumer != nil:
		if f.given == longHistory {
			backlog.CollectSooner()
		}
		return f.tracked(f.resumer.Choose(jobs))
	case f.log != nil:
		f.log.Admit(jobs)
	}
	return jobs
}

func (f *feeder) tracked(jobs []runlog.Job) job.View {
	f.log.Track(jobs...)
	return runlog.ViewOf(jobs)
}

func (f *feeder) add(jobs job.View) (err error) {
	r := f.run
	tasks := make([]runner.Task[job.Entry], len(jobs))
	for i, j := range jobs {
		if tasks[i], err = taskOf(j); err != nil {
			return err
		}
	}
	r.controls.admit(jobs, f.admitted)
	for i := range r.observers {
		if admit := r.observers[i].Admit; admit != nil {
			admit(jobs, f.admitted)
		}
	}
	f.admitted += len(jobs)
	r.pace.rank(tasks)
	if err := r.backend.Admit(tasks); err != nil {
		return err
	}
	return r.runner.Add(tasks...)
}

// end follows the last job. stack holds the services that the run is for, if it is for nothing else.
func (f *feeder) end(stack job.View) {
	r := f.run
	f.mu.Lock()
	if f.resumer != nil && !f.stopped {
		rest := f.resumer.End()
		r.cleanups.inherit(f.tracked(rest.Uncleaned))
		for _, warning := range rest.Warnings {
			r.output.Warn(warning)
		}
		f.accept(f.add(f.tracked(rest.Jobs)))
	}
	f.mu.Unlock()
	if stack != nil {
		r.runner.SetGoals(func(service job.Entry) bool { return stack.Has(service.ID) })
	}
	r.runner.Close()
	r.output.InputDone()
}

func (f *feeder) sayWhatWasLeftOut() {
	if f.given == 0 {
		f.run.output.Note("no jobs to run")
	} else if f.admitted < f.given {
		f.run.output.Note(fmt.Sprintf("resumed: %d of %d had already succeeded", f.given-f.admitted, f.given))
	}
}

func taskOf(j job.Entry) (runner.Task[job.Entry], error) {
	task := runner.Task[job.Entry]{
		Value: j, Name: j.Name, Needs: j.WaitNames(), Delay: j.Delay, Times: j.Times,
		Retries: j.Retries, Backoff: j.Backoff, AllowFailure: j.AllowFailure, Service: j.Service,
		Priority: j.Priority, Slots: j.Slots, Conditional: j.If != "",
		// Any of these keys gives some stage work to do.
		Empty: j.OnlyGathers() && j.If == "" && j.Cleanup == "" && j.Inputs == nil,
	}
	for _, use := range j.Uses {
		task.Uses = append(task.Uses, runner.Use(use))
	}
	if j.Interactive {
		task.Uses = append(task.Uses, runner.Use{Resource: terminalResource, Units: 1})
	}
	if !j.IsScheduled() {
		return task, nil
	}
	rule, err := schedule.New(schedule.Spec{At: j.At, Delay: j.Delay, Every: j.Every, Cron: j.Cron, TZ: j.TZ})
	if err != nil {
		return task, err
	}
	first := rule.First(time.Now())
	task.At, task.Delay = first, 0
	if rule.Repeats() {
		task.Repeat = func(after time.Time) time.Time { return rule.Next(first, after) }
	}
	return task, nil
}
