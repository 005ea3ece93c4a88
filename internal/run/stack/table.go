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

// Controls are how a Table acts on its run.
type Controls struct {
	Restart, Stop func(*job.Node)
	// Usage measures a job that is running.
	Usage func(*job.Node) runner.Usage
	// CatchUp has a watched run look at its files now. It reports whether another run is to follow.
	CatchUp func() (isReplaced bool)
	// Due returns the jobs that a change to their files is about to start again.
	Due func() map[*job.Node]bool
}

// Table holds the state and the latest output of a run's jobs. Any goroutine may use it.
type Table struct {
	jobfile string

	mu    sync.Mutex
	order []*row
	rows  map[int]*row // By the job's ID.
	// controls is nil from List until Steer.
	controls *Controls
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

// NewTable returns a table of no jobs.
func NewTable(jobfile string) *Table { return &Table{jobfile: jobfile} }

// List replaces the jobs. One that was listed before keeps its output and its count of
// restarts and, if it goesOn, its state. The others are waiting.
func (t *Table) List(jobs job.View, goesOn func(*job.Node) bool) {
	t.change(func() {
		earlier := map[string][]*row{}
		for _, r := range t.order {
			earlier[r.Name] = append(earlier[r.Name], r)
		}
		t.order, t.rows, t.controls = nil, map[int]*row{}, nil
		for _, j := range jobs {
			r := &row{Job: Job{Name: j.Title(), StackPID: os.Getpid()}}
			if same := earlier[r.Name]; len(same) > 0 {
				r, earlier[r.Name] = same[0], same[1:]
			}
			if r.node = j.Node; !goesOn(j.Node) {
				r.reset()
			}
			t.order, t.rows[j.ID] = append(t.order, r), r
		}
	})
}

func (r *row) reset() {
	r.State, r.Reason, r.Service, r.ended, r.kept = Waiting, "", r.node.Service, false, jobLog
	r.Reused = r.Reused && r.node.Reuse
	if r.Service {
		r.kept = serviceLog
	}
	if r.node.Repeats() {
		r.State = Scheduled
	}
}

// Steer follows List, once the run can act on its jobs. It passes on what was asked for meanwhile.
func (t *Table) Steer(controls Controls) {
	var rows []*row
	t.change(func() { t.controls, rows = &controls, t.order })
	for _, r := range rows {
		t.request(r, func() {})
	}
}

// request calls ask, with the lock, and has the run do what the row then asks for.
func (t *Table) request(r *row, ask func()) {
	act := func() {}
	t.change(func() {
		ask()
		switch controls, n := t.controls, r.node; {
		case controls == nil || t.rows[n.ID] != r:
		case r.stopping:
			act = func() { controls.Stop(n) }
		case r.restarting:
			act = func() { controls.Restart(n) }
		}
	})
	act()
}

func (t *Table) find(name string) *row {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range t.order {
		if r.Name == name {
			return r
		}
	}
	return nil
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
	t.change(func() {
		if r := t.rows[id]; r != nil {
			change(r)
		}
	})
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

// SetKey says that a service is this run's own, and what it has been started with. Only one with a key can be held.
func (t *Table) SetKey(id int, key string) {
	t.changeRow(id, func(r *row) { r.key, r.Reused = key, false })
}

// SetReused says that a service is another run's, until SetKey.
func (t *Table) SetReused(id int) { t.changeRow(id, func(r *row) { r.key, r.Reused = "", true }) }

// SetDone is for a job that a resume leaves out.
func (t *Table) SetDone(id int) { t.changeRow(id, func(r *row) { r.State, r.ended = Succeeded, true }) }

// Observe follows a job's state.
func (t *Table) Observe(event runner.Event[job.Entry]) {
	if event.Carried && event.Kind != runner.Ready { // It may have been starting.
		return
	}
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
	status := Status{Jobfile: t.jobfile, Dirs: map[string]string{}}
	t.mu.Lock()
	rows, controls := t.order, t.controls
	t.mu.Unlock()
	for _, r := range rows {
		t.mu.Lock()
		j, n, since := r.Job, r.node, r.since
		j.State = r.state()
		t.mu.Unlock()
		if j.Service {
			status.Dirs[j.Name] = RealPath(n.Dir)
		}
		if !since.IsZero() {
			j.Uptime = time.Since(since).Seconds()
		}
		if withFigures && !since.IsZero() && controls != nil {
			usage := controls.Usage(n)
			j.CPU, j.Memory = usage.CPU.Seconds(), usage.Memory
		}
		status.Jobs = append(status.Jobs, j)
	}
	return status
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
