package display

import (
	"slices"
	"sync"
	"time"

	"github.com/taskq/taskq/internal/display/console"
	"github.com/taskq/taskq/internal/display/spool"
	"github.com/taskq/taskq/internal/job"
)

// stdoutQueue is the state of the together mode: the first attempt to print is
// live until it ends, and the output of the others waits for that.
type stdoutQueue struct {
	output *Output

	// mu is taken before a block's lock. It is held while the live attempt writes, so
	// that a slow reader holds up all jobs, and they do not fill the disk instead.
	mu sync.Mutex
	// attempts are those that run and have printed. The first is live.
	attempts []*attempt
	// since is when output began to wait for it.
	since time.Time
	ended endedOutput
}

// endedOutput is what waits of attempts that have ended. They share a spool, so any number takes little memory.
type endedOutput struct {
	spool spool.Spool
	count int
	jobs  []*job.Job // the first few
	// verbatim and open describe its end: as in console.Author, and whether it lacks a newline.
	verbatim, open bool
}

// join comes before each write of an attempt, and needs the lock.
func (q *stdoutQueue) join(a *attempt) {
	if a.joined {
		return
	}
	a.joined, q.attempts = true, append(q.attempts, a)
	if len(q.attempts) == 1 {
		a.block.live = true
	} else if len(q.attempts) == 2 && q.ended.count == 0 {
		q.since = time.Now()
	}
}

// leave follows the last write of an attempt. If that was live, it shows what has waited.
func (q *stdoutQueue) leave(a *attempt) {
	if !a.joined {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	o, place := q.output, slices.Index(q.attempts, a)
	q.attempts = slices.Delete(q.attempts, place, place+1)
	if place > 0 {
		o.checkRead(q.ended.add(a))
		return
	}
	if q.ended.count > 0 {
		by := console.Author{ID: o.console.NewAuthor().ID, Verbatim: q.ended.verbatim}
		o.console.Lock()
		o.checkRead(o.console.PutSpool(stdout, by, &q.ended.spool))
		o.console.Unlock()
		q.ended = endedOutput{spool: o.store.New()}
	}
	if len(q.attempts) > 0 {
		q.attempts[0].block.goLive()
		q.since = time.Now()
	}
}

// add ends an open line before another job's output, as the console would.
func (e *endedOutput) add(a *attempt) error {
	if e.count++; e.count <= mostNamed {
		e.jobs = append(e.jobs, a.job)
	}
	if e.open && !e.verbatim {
		_, _ = e.spool.Write([]byte("\n"))
	}
	e.verbatim, e.open = a.block.verbatim[stdout], false
	return a.block.spools[stdout].Drain(func(text []byte) {
		_, _ = e.spool.Write(text)
		e.open = text[len(text)-1] != '\n'
	}, nil)
}

// longWait returns a notice if output has waited long for the live attempt, or else "".
func (q *stdoutQueue) longWait() string {
	q.mu.Lock()
	defer q.mu.Unlock()
	waiting := len(q.attempts) - 1 + q.ended.count
	if waiting <= 0 || time.Since(q.since) < longSilence {
		return ""
	}
	jobs := slices.Clone(q.ended.jobs)
	for _, a := range q.attempts[1:min(len(q.attempts), 1+mostNamed-len(jobs))] {
		jobs = append(jobs, a.job)
	}
	names := &q.output.names
	return "the output of " + names.list(jobs, waiting) + " waits until " + names.title(q.attempts[0].job) +
		" ends (-o lines shows each line at once)"
}
