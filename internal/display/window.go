package display

import (
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/rivo/uniseg"
	"golang.org/x/term"

	"github.com/taskq/taskq/internal/job"
)

// FollowWindow gives resize the room that the job's lines have on taskq's
// terminal, at once and after each change, until stop is called. Off a terminal
// it never calls resize.
func (o *Output) FollowWindow(j *job.Job, resize func(columns, rows int)) (stop func()) {
	window := stdout
	if !o.console.terminal[window] {
		window = stderr
	}
	if !o.console.terminal[window] {
		return func() {}
	}
	measure := func() {
		const narrowest = 20
		if columns, rows, err := term.GetSize(int(o.console.outlets[window].file.Fd())); err == nil && columns > 0 {
			resize(max(columns-o.labelWidth(j), min(columns, narrowest)), rows)
		}
	}
	// The window may change while taskq is suspended, and then only CONT tells.
	changes := make(chan os.Signal, 1)
	signal.Notify(changes, syscall.SIGWINCH, syscall.SIGCONT)
	measure()
	var follower sync.WaitGroup
	follower.Go(func() {
		for range changes {
			measure()
		}
	})
	return func() {
		signal.Stop(changes)
		close(changes)
		follower.Wait()
	}
}

func (o *Output) labelWidth(j *job.Job) (columns int) {
	if o.options.Timestamps {
		columns += len(timestampLayout + " ")
	}
	if o.options.Tag {
		columns += max(o.nameWidth, uniseg.StringWidth(o.names.title(j))) + len(" | ")
	}
	return columns
}
