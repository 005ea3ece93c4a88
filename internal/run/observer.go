package run

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/job"
)

// An Observer follows a run. Any of its functions may be nil.
type Observer struct {
	// Read hears of every job of the input, in order, also of one that a resume leaves out.
	Read func(job.View)
	// Admit hears of the jobs that the runner is about to get. Their task IDs count up from first.
	Admit func(jobs job.View, first int)
	// Event hears of each change in a job's state, after the display.
	Event func(Event)
	// Record hears of it even while a slow reader holds the display up. It needs a run log.
	Record func(display.Event)
	// Close follows the last event.
	Close func() error
}

// Event is a change in the state of one job.
type Event struct {
	display.Event
	// Output is set for an attempt that has failed.
	Output display.Failure
}

func (r *run) openObservers() error {
	for _, open := range r.listObservers() {
		observer, err := open(r)
		if _, isOfAFile := errors.AsType[*fs.PathError](err); isOfAFile {
			return internalError{err}
		} else if err != nil {
			return err
		}
		r.observers = append(r.observers, observer)
	}
	return nil
}

func (r *run) observe(e display.Event) {
	event := Event{e, r.output.Observe(e)}
	for i := range r.observers {
		if hear := r.observers[i].Event; hear != nil {
			hear(event)
		}
	}
}

func (r *run) record(event display.Event) {
	for i := range r.observers {
		if hear := r.observers[i].Record; hear != nil {
			hear(event)
		}
	}
}

func (r *run) closeObservers() {
	for _, observer := range r.observers {
		if observer.Close == nil {
			continue
		}
		if err := observer.Close(); err != nil {
			r.fail(err)
		}
	}
}

func (r *run) newOutput() *display.Output {
	options := r.Output
	options.Stdout, options.Stderr = cmp.Or(options.Stdout, os.Stdout), cmp.Or(options.Stderr, os.Stderr)
	options.Counts, options.TimeLeft = r.runner.Counts, r.pace.timeLeft
	if !r.isStream() {
		options.Jobfile, options.Jobs = true, r.Input.Selected.Jobs()
	}
	if r.Spacing == 0 { // Under --rate, a job may wait though slots are free.
		options.Pending = func(most int) []*job.Job { return job.View(r.runner.Pending(most)).Jobs() }
	}
	options.Reported = r.LogPath != "" || r.JUnitPath != ""
	if r.OutputDir != "" {
		options.Saved = r.saver.files
	}
	options.OnBroken = func(err error) {
		if errors.Is(err, syscall.EPIPE) {
			r.change(func(result *Result) { result.Signal = cmp.Or(result.Signal, syscall.SIGPIPE) })
			r.stop(errors.New("taskq's output was closed"))
		} else {
			r.fail(err)
		}
	}
	if r.handover != nil {
		options.Earlier = r.handover.output
	}
	output := display.New(options)
	if r.Warnings != nil {
		r.Warnings.SendTo(output.Warn)
	}
	return output
}
