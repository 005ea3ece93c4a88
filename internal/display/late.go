package display

import (
	"io"

	"github.com/taskq/taskq/internal/display/console"
	"github.com/taskq/taskq/internal/job"
)

// LateWriters returns where a background process of a job that has ended writes. Its
// lines are shown as they come, in any mode that shows all output. Call finish before Close.
func (o *Output) LateWriters(j *job.Job) (out, errs io.Writer, finish func()) {
	switch {
	case o.options.Covered, o.options.Mode == Failed:
		return io.Discard, io.Discard, func() {}
	case o.options.Mode == Raw:
		return o.console.Relay(stdout), o.console.Relay(stderr), func() {}
	}
	a := &attempt{job: j}
	for s := range a.writers {
		a.writers[s].init(o, a, console.Stream(s))
	}
	return &a.writers[stdout], &a.writers[stderr], func() {
		a.writers[stdout].finish()
		a.writers[stderr].finish()
	}
}
