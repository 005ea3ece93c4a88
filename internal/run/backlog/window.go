package backlog

import (
	"slices"
	"sync"

	"github.com/taskq/taskq/internal/job"
)

const (
	// heldPerSlot allows for one block that is being worked on, and the next.
	heldPerSlot = 2
	// In ordered output, a job that has ended holds its output until those before
	// it have. Jobs go on past a slow one until they reach both of these.
	spanPerSlot = 4
	spanBytes   = 8 << 20
)

// window bounds the jobs in hand that have a Stdin, which may be large.
type window struct {
	// ordered is set if the jobs' output is.
	ordered bool
	// slots is the limit or, if there is none, one more than the jobs that run.
	slots func() int

	mu sync.Mutex
	// held are the jobs that have not ended, oldest first.
	held []windowPlace
	// next is the place of the next job.
	next windowPlace
}

// windowPlace counts the jobs that came before a job, and their bytes.
type windowPlace struct {
	job         *job.Job
	jobs, bytes int64
}

func (w *window) enter(j *job.Job) {
	if j.Stdin == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held = append(w.held, windowPlace{j, w.next.jobs, w.next.bytes})
	w.next.jobs++
	w.next.bytes += j.Stdin.Size()
}

func (w *window) leave(j *job.Job) {
	if j.Stdin == nil {
		return
	}
	j.Stdin.Release()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held = slices.DeleteFunc(w.held, func(p windowPlace) bool { return p.job == j })
}

func (w *window) hasRoom() bool {
	w.mu.Lock()
	if len(w.held) == 0 {
		w.mu.Unlock()
		return true
	}
	held, oldest, next := len(w.held), w.held[0], w.next
	w.mu.Unlock()
	n := w.slots()
	withinSpan := next.jobs-oldest.jobs < int64(spanPerSlot*n) || next.bytes-oldest.bytes < spanBytes
	return held < heldPerSlot*n && (withinSpan || !w.ordered)
}
