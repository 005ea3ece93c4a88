package run

import (
	"context"
	"errors"
	"syscall"

	"github.com/taskq/taskq/internal/display/ui"
)

// openView shows the run full-screen, if that was asked for, until closeView.
func (s *session) openView(jobs context.Context) (closeView func()) {
	if s.view == nil {
		return func() {}
	}
	collectSooner() // The emulators' buffers are large, and would put off collections for too long.
	uncover := s.output.Cover(s.view.Note)
	s.view.Open()
	context.AfterFunc(jobs, s.view.Stopping)
	return func() {
		s.view.Close()
		uncover()
	}
}

// newView returns nil unless the run is to have one.
func (s *session) newView() *ui.View {
	if !s.config.Output.Covered {
		return nil
	}
	// The keys become the signals that the terminal would have sent, so that both have one meaning.
	raise := func(sig syscall.Signal) func() {
		const ourGroup = 0
		return func() { _ = syscall.Kill(ourGroup, sig) } // We may always signal ourselves.
	}
	return ui.New(ui.Options{
		Title: s.output.Title, Color: s.config.Output.Color.Enabled(true),
		Controls: ui.Controls{
			Restart: s.rerun, Stop: s.stopJob, Limit: s.runner.Limit, ChangeLimit: s.changeLimit,
			Quit:      func() { s.stop(errors.New("the run was stopped with q")) },
			Interrupt: raise(syscall.SIGINT), Suspend: raise(syscall.SIGTSTP),
			Fail: s.fail,
		},
	})
}
