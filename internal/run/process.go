package run

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/taskq/taskq/internal/display/spool"
	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/runner"
)

// processes holds those of a watch's services. Each runs apart from its attempt,
// so that an attempt of the next run can go on with it.
type processes struct {
	spools spool.Store

	mu     sync.Mutex
	byNode map[*job.Node]*process
	count  int
}

// process is the running command of a service.
type process struct {
	// node has the job that it was started as, with the ID that the job has now.
	node     *job.Node
	command  proc.Command
	terminal *proc.Terminal

	stdout, stderr relay
	stop           context.CancelCauseFunc
	// started is closed once there is a process, and ended once outcome is set.
	started, ended chan struct{}
	outcome        runner.Result
}

// processStage runs a service's command on a goroutine of its own, so that it can outlast the attempt.
func (w *watcher) processStage() Stage {
	if w == nil || !w.run.isLocal() {
		return Stage{}
	}
	return Stage{canOutlastItsRun, func(ctx context.Context, a *Attempt) runner.Result {
		if ctx.Err() != nil {
			return a.Next(ctx) // Nothing is started.
		}
		a.Launched = true
		return w.attend(ctx, a, w.run.handover.processes.start(w.run, a))
	}}
}

func canOutlastItsRun(j *job.Job) bool { return j.Service && !j.Interactive && !j.OnlyGathers() }

// adopt sends an attempt only through the stages that follow a process which runs already.
func (w *watcher) adopt(a *Attempt) {
	r := w.run
	p := r.handover.processes.find(a.Node)
	a.Node, a.Command, a.Launched = p.node, p.command, true
	attend := Stage{Run: func(ctx context.Context, a *Attempt) runner.Result {
		if p.terminal != nil && a.Streams.Terminal == nil {
			defer r.output.FollowWindow(a.Node.Job, p.terminal.Resize)()
		}
		return w.attend(ctx, a, p)
	}}
	a.rest = append(r.listFollowingStages(), attend)
}

// attend shows the process's output as the attempt's, until the process ends or is left for the next run.
func (w *watcher) attend(ctx context.Context, a *Attempt, p *process) runner.Result {
	defer p.stdout.sendTo(a.Streams.Stdout)()
	defer p.stderr.sendTo(a.Streams.Stderr)()
	n, starting := a.Value.Node, p.started
	for stopping := ctx.Done(); ; {
		select {
		case <-starting:
			starting = nil
			a.Streams.Started()
		case <-stopping:
			if isClosed(p.started) && w.outlasts(n, context.Cause(ctx)) {
				return runner.Result{Status: runner.OK, Carried: true}
			}
			stopping, starting = nil, nil
			p.stop(context.Cause(ctx))
		case <-p.ended:
			w.run.handover.processes.remove(n)
			w.run.checker.Rescan()
			return p.outcome
		}
	}
}

// outlasts reports whether a service that is to stop for that cause goes on in the next run.
func (w *watcher) outlasts(n *job.Node, cause error) bool {
	return isEdit(cause) && w.successors[n] != nil && canOutlastItsRun(w.successors[n].Job)
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (ps *processes) start(r *run, a *Attempt) *process {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	ps.count++
	call := a.Call
	call.Command.ID = -ps.count // That of a job is positive, and may be another job's in the next run.
	p := &process{
		node: a.Value.Node, command: call.Command, terminal: call.Streams.Terminal,
		started: make(chan struct{}), ended: make(chan struct{}),
	}
	p.stdout.waiting, p.stderr.waiting = ps.spools.New(), ps.spools.New()
	call.Streams.Stdout, call.Streams.Started = &p.stdout, func() { close(p.started) }
	if call.Streams.Stderr != nil {
		call.Streams.Stderr = &p.stderr
	}
	ctx, stop := context.WithCancelCause(context.Background())
	ps.byNode[p.node], p.stop = p, stop
	go func() {
		defer close(p.ended)
		defer stop(nil)
		p.outcome = r.launch(ctx, call)
	}()
	return p
}

// find returns nil if the job has no process.
func (ps *processes) find(n *job.Node) *process {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return ps.byNode[n]
}

func (ps *processes) remove(n *job.Node) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	delete(ps.byNode, n)
}

// move gives a process to a node of the next run, and returns what it was started as.
// One that is stale keeps its old job, whose cleanup is the one to follow it.
func (ps *processes) move(from, to *job.Node, isStale bool) *job.Node {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p, node := ps.byNode[from], to
	if isStale {
		node = &job.Node{Job: p.node.Job, ID: to.ID, Needs: to.Needs, Dependants: to.Dependants}
	}
	delete(ps.byNode, from)
	ps.byNode[to], p.node = p, node
	return node
}

// close stops those that no run has taken over, the latest first.
func (ps *processes) close() {
	ps.mu.Lock()
	left := slices.SortedFunc(maps.Values(ps.byNode), func(a, b *process) int { return a.command.ID - b.command.ID })
	ps.mu.Unlock()
	for _, p := range left {
		p.stop(errors.New("taskq is ending"))
		<-p.ended
	}
	ps.spools.Close()
}

// relay passes one stream of a process to the attempt that attends it, and keeps what comes between two.
type relay struct {
	mu      sync.Mutex
	to      io.Writer
	waiting spool.Spool
}

func (r *relay) Write(chunk []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.to == nil {
		return r.waiting.Write(chunk)
	}
	return r.to.Write(chunk)
}

func (r *relay) sendTo(to io.Writer) (stop func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.to = to; to != nil {
		_ = r.waiting.Drain(func(chunk []byte) { _, _ = to.Write(chunk) }, nil) // A lost line stops no service.
	}
	return func() { r.sendTo(nil) }
}
