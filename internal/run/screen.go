package run

import (
	"context"
	"errors"
	"syscall"

	"github.com/taskq/taskq/internal/display/ui"
	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/run/backlog"
)

// screen shows the run full-screen, if that was asked for.
type screen struct {
	run  *run
	view *ui.View // nil if it was not
}

func (s *screen) observer(r *run) (Observer, error) {
	if !r.Output.Covered {
		return Observer{}, nil
	}
	// The keys become the signals that the terminal would have sent, so that both have one meaning.
	raise := func(sig syscall.Signal) func() {
		const ourGroup = 0
		return func() { _ = syscall.Kill(ourGroup, sig) } // We may always signal ourselves.
	}
	s.view = ui.New(ui.Options{
		Title: r.output.Title, Color: r.Output.Color.Enabled(true),
		Controls: ui.Controls{
			Restart: r.controls.rerun, Stop: func(n *job.Node) { r.controls.stop(n) },
			Limit: r.runner.Limit, ChangeLimit: r.controls.changeLimit,
			Quit:      func() { r.quit(errors.New("the run was stopped with q")) },
			Interrupt: raise(syscall.SIGINT), Suspend: raise(syscall.SIGTSTP), Fail: r.fail,
		},
	})
	if h := r.handover; h != nil {
		s.view.Continue(h.view, func(n *job.Node) *job.Node { return h.kept(n).earlier })
	}
	return Observer{Admit: s.view.Add, Event: func(event Event) { s.view.Observe(event.Event) }}, nil
}

// open takes over the terminal, until the function that it returns is called.
func (s *screen) open() (closeScreen func()) {
	if s.view == nil {
		return func() {}
	}
	backlog.CollectSooner() // The emulators' buffers are large, and would put off collections for too long.
	uncover := s.run.output.Cover(s.view.Note)
	s.view.Open()
	context.AfterFunc(s.run.running, s.view.Stopping)
	return func() {
		s.view.Close()
		uncover()
	}
}

// terminal returns the pane of a task, or nil.
func (s *screen) terminal(id int) *proc.Terminal {
	if s.view == nil {
		return nil
	}
	return s.view.Terminal(id)
}

func (s *screen) ready(id int) {
	if s.view != nil {
		s.view.Ready(id)
	}
}

// suspend gives the terminal back while pause runs.
func (s *screen) suspend(pause func()) {
	if s.view != nil {
		s.view.Suspend(pause)
	} else {
		s.run.output.Suspend(pause)
	}
}
