package stack

import (
	"bytes"
	"context"
	"io"
	"os"
	"sync"
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/runner"
)

// A row keeps at least so much of its job's output, and at most twice that.
const serviceLog, jobLog = 1 << 20, 64 << 10

// Table holds the state and the latest output of a run's jobs. Any goroutine may use it.
type Table struct {
	jobfile string
	usage   func(*job.Node) runner.Usage
	order   []int
	rows    map[int]*row // By the job's ID. It is never changed.

	mu sync.Mutex
	// changed is closed at the next change. It is nil while nobody waits.
	changed chan struct{}
}

type row struct {
	Job
	node   *job.Node
	since  time.Time // When the running attempt started.
	starts int
	key    string
	// restarting and stopping hold from a request until the event that answers it.
	restarting, stopping, ended bool

	log           []byte
	kept, dropped int
}

// NewTable lists the jobs as waiting. usage measures one that is running.
func NewTable(jobfile string, jobs job.View, usage func(*job.Node) runner.Usage) *Table {
	t := &Table{jobfile: jobfile, usage: usage, rows: map[int]*row{}}
	for _, j := range jobs {
		r := &row{Job: Job{Name: j.Title(), State: Waiting, Service: j.Service, StackPID: os.Getpid()}}
		r.node, r.kept = j.Node, jobLog
		if j.Service {
			r.kept = serviceLog
		}
		if j.Repeats() {
			r.State = Scheduled
		}
		t.order, t.rows[j.ID] = append(t.order, j.ID), r
	}
	return t
}

func (t *Table) find(name string) (id int, _ *row) {
	for _, id := range t.order {
		if t.rows[id].Name == name {
			return id, t.rows[id]
		}
	}
	return 0, nil
}

func (t *Table) change(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
	if t.changed != nil {
		close(t.changed)
		t.changed = nil
	}
}

// changeRow passes over a job that is not listed, such as a cleanup.
func (t *Table) changeRow(id int, change func(*row)) {
	if r := t.rows[id]; r != nil {
		t.change(func() { change(r) })
	}
}

// await calls holds, with the lock, until it is true or ctx ends.
func (t *Table) await(ctx context.Context, holds func() bool) {
	for {
		ended := ctx.Err() != nil // One more look follows the end, for the last of the output.
		t.mu.Lock()
		if t.changed == nil {
			t.changed = make(chan struct{})
		}
		held, changed := holds(), t.changed
		t.mu.Unlock()
		if held || ended {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// SetKey says what a service has been started with. Only one with a key can be held.
func (t *Table) SetKey(id int, key string) { t.changeRow(id, func(r *row) { r.key = key }) }

// SetReused says whether a service is another run's.
func (t *Table) SetReused(id int, reused bool) { t.changeRow(id, func(r *row) { r.Reused = reused }) }

// SetDone is for a job that a resume leaves out.
func (t *Table) SetDone(id int) { t.changeRow(id, func(r *row) { r.State, r.ended = Succeeded, true }) }

// Observe follows a job's state.
func (t *Table) Observe(event runner.Event[job.Entry]) {
	t.changeRow(event.Value.ID, func(r *row) {
		switch event.Kind {
		case runner.Restarted:
			r.State, r.Reason, r.restarting, r.ended = Waiting, "", false, false
		case runner.Started:
			r.State, r.Reason, r.since, r.ended = Running, "", event.Start, false
			if r.Service {
				r.State = Starting
			}
			if r.starts++; r.starts > 1 && !event.Value.Repeats() {
				r.Restarts++
			}
		case runner.Ready:
			r.State = Ready
		case runner.Ended:
			r.State, r.Reason, r.since = stateAfter(event), event.Reason, time.Time{}
			r.ended, r.stopping = event.Final, r.stopping && !event.Final
		default:
		}
	})
}

func stateAfter(event runner.Event[job.Entry]) State {
	switch {
	case event.Retrying, event.ByHand && !event.Final:
		return Restarting
	case !event.Final:
		return Scheduled
	case event.Status.IsFailure():
		return Failed
	case event.Status == runner.Skipped && event.Attempt > 0:
		return LeftOut
	case event.Status == runner.Skipped:
		return Skipped
	case event.Status == runner.Cancelled || event.Value.Service:
		return Stopped
	}
	return Succeeded
}

func (r *row) state() State {
	switch {
	case r.stopping:
		return Stopping
	case r.restarting:
		return Restarting
	}
	return r.State
}

func (t *Table) status(withFigures bool) Status {
	status := Status{Jobfile: t.jobfile}
	for _, id := range t.order {
		t.mu.Lock()
		r := t.rows[id]
		j, since := r.Job, r.since
		j.State = r.state()
		t.mu.Unlock()
		if !since.IsZero() {
			j.Uptime = time.Since(since).Seconds()
		}
		if withFigures && !since.IsZero() {
			usage := t.usage(r.node)
			j.CPU, j.Memory = usage.CPU.Seconds(), usage.Memory
		}
		status.Jobs = append(status.Jobs, j)
	}
	return status
}

// hold writes a byte if the service is ready and has the key, and returns when that attempt has ended.
func (t *Table) hold(ctx context.Context, r *row, key string, w io.Writer) {
	t.mu.Lock()
	fits, starts := r.state() == Ready && r.key == key && key != "", r.starts
	t.mu.Unlock()
	if !fits {
		return
	}
	if _, err := w.Write([]byte{'\n'}); err == nil {
		t.await(ctx, func() bool { return r.state() != Ready || r.starts != starts })
	}
}

// Log returns a writer that keeps the end of a job's output, and never waits for a client.
func (t *Table) Log(id int) io.Writer { return logWriter{t, id} }

type logWriter struct {
	table *Table
	id    int
}

func (w logWriter) Write(data []byte) (int, error) {
	w.table.changeRow(w.id, func(r *row) {
		if r.log = append(r.log, data...); len(r.log) > 2*r.kept {
			cut := len(r.log) - r.kept
			cut = bytes.LastIndexByte(r.log[cut-r.kept/2:cut], '\n') + 1 + cut - r.kept/2 // At a line's start.
			r.log, r.dropped = r.log[:copy(r.log, r.log[cut:])], r.dropped+cut
		}
	})
	return len(data), nil
}

// copyLog says where a slow follower has missed some output.
func (t *Table) copyLog(ctx context.Context, r *row, follow bool, w io.Writer) {
	var chunk []byte
	for sent := 0; ; {
		t.await(ctx, func() bool {
			chunk = chunk[:0]
			if sent < r.dropped {
				chunk, sent = append(chunk, "[taskq: earlier output is no longer kept]\n"...), r.dropped
			}
			chunk, sent = append(chunk, r.log[sent-r.dropped:]...), r.dropped+len(r.log)
			return len(chunk) > 0 || !follow
		})
		if _, err := w.Write(chunk); err != nil || !follow || len(chunk) == 0 {
			return
		}
	}
}
