package run

import (
	"errors"
	"fmt"
	"iter"
	"sync"
	"time"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/run/backlog"
	"github.com/taskq/taskq/runner"
)

// feeder gives the runner its jobs: all at once, or as a stream is read.
type feeder struct {
	run     *run
	backlog *backlog.Backlog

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
		for e, err := range entriesOf(stream, r.Input.Graph, r.check) {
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

// entriesOf appends the jobs of a stream to the graph, up to the first that check refuses.
func entriesOf(stream iter.Seq2[job.Job, error], graph *job.Graph, check jobCheck) iter.Seq2[job.Entry, error] {
	return func(yield func(job.Entry, error) bool) {
		owners := outputOwners{}
		for j, err := range stream {
			if err == nil {
				err = check(&j)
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
		if longHistory := 10_000; f.run.Resume && f.given == longHistory {
			backlog.CollectSooner()
		}
		jobs, err = f.run.journal.choose(jobs)
	}
	if err == nil {
		err = f.add(jobs)
	}
	return f.accept(err)
}

func (f *feeder) accept(err error) bool {
	if err != nil && !errors.Is(err, runner.ErrClosed) {
		f.run.failOrRefuse(err)
	}
	return err == nil
}

func (f *feeder) add(jobs job.View) (err error) {
	r := f.run
	tasks := make([]runner.Task[job.Entry], len(jobs))
	for i, j := range jobs {
		if r.journal.onlyPrints(j.Node) {
			tasks[i].Value = j
		} else if tasks[i], err = taskOf(j); err != nil {
			return err
		}
		tasks[i].Progress = r.handover.kept(j.Node).progress
	}
	r.controls.admit(jobs, f.admitted)
	for i := range r.observers {
		if admit := r.observers[i].Admit; admit != nil {
			admit(jobs, f.admitted)
		}
	}
	f.admitted += len(jobs)
	r.pace.rank(tasks)
	r.memory.assign(tasks)
	if err := r.backend.Admit(tasks); err != nil {
		return err
	}
	return r.runner.Add(tasks...)
}

// end follows the last job. stack holds the services that the run is for, if it is for nothing else.
func (f *feeder) end(stack job.View) {
	r := f.run
	f.mu.Lock()
	if !f.stopped && r.Resume {
		f.accept(f.add(r.journal.end()))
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
	} else if leftOut := f.run.journal.leftOut.Load(); leftOut > 0 {
		f.run.output.Note(fmt.Sprintf("resumed: %d of %d had already succeeded", leftOut, f.given))
	}
}

func taskOf(j job.Entry) (runner.Task[job.Entry], error) {
	task := runner.Task[job.Entry]{
		Value: j, Name: j.Name, Needs: j.WaitNames(), Delay: j.Delay, Times: j.Times,
		After:   j.After,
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
	rule, err := scheduleOf(j.Job)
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
