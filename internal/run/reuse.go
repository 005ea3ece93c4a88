package run

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/run/stack"
	"github.com/taskq/taskq/internal/run/uptodate"
	"github.com/taskq/taskq/jobfile"
	"github.com/taskq/taskq/runner"
	"github.com/taskq/taskq/timer"
)

// reuseStage stands in for a service that another run has ready. It comes before the stage
// of cleanups, since the service is not this run's to clean up after.
func (s *steering) reuseStage() Stage {
	return Stage{func(j *job.Job) bool { return j.Reuse }, s.reuse}
}

func (s *steering) reuse(ctx context.Context, a *Attempt) runner.Result {
	r, n, service := s.run, a.Node, s.serviceOf(a.Node)
	earlier, owners := s.lost.take(n), stack.Owners(service)
	for earlier.pid != 0 && isComing(service, owners) && timer.Sleep(ctx, 50*time.Millisecond) {
		owners = stack.Owners(service)
	}
	key, title := s.keyOf(ctx, n), r.output.Title(n.Job)
	for _, owner := range owners {
		if owner.Hold(ctx, service, key, r.output.TailWriter(a.ID), func() {
			r.output.Note(fmt.Sprintf("using %s of the stack in process %d", title, owner.PID))
			if s.table != nil {
				s.table.SetReused(n.ID)
			}
			r.screen.ready(a.ID)
			a.Ready()
		}) {
			return s.lose(ctx, n, owner.PID)
		}
	}
	switch {
	case ctx.Err() != nil, earlier.isRestarting && !has(service, owners, stack.Ready):
		return s.lose(ctx, n, earlier.pid)
	case len(owners) > 0:
		r.output.Note(fmt.Sprintf("starting %s, since that of the stack in process %d is not ready, "+
			"or has another command, other variables or other files", title, owners[0].PID))
	}
	if s.table != nil {
		s.table.SetKey(n.ID, key)
	}
	return a.Next(ctx)
}

// lose ends an attempt that has used the service of that process. A run that stays
// open restarts along with the owner, or else fails until the service is back.
func (s *steering) lose(ctx context.Context, n *job.Node, pid int) runner.Result {
	switch service := s.serviceOf(n); {
	case s.table == nil:
	case ctx.Err() != nil:
		s.lost.note(n, loss{pid: pid}, nil)
	case has(service, stack.Owners(service), stack.Restarting, stack.Waiting, stack.Starting, stack.Ready):
		s.lost.note(n, loss{pid: pid, isRestarting: true}, nil)
		s.run.controls.restart(n)
	default:
		s.lost.note(n, loss{pid: pid}, func(ctx context.Context) { s.awaitReturn(ctx, n) })
	}
	if ctx.Err() != nil {
		return cancelled(ctx)
	}
	return failure(fmt.Errorf("it has stopped in the stack in process %d", pid))
}

// awaitReturn restarts a lost service, and what has failed with it, once any stack has it ready with the same key.
func (s *steering) awaitReturn(ctx context.Context, n *job.Node) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	service, key := s.serviceOf(n), ""
	for timer.Sleep(ctx, 250*time.Millisecond) {
		owners := stack.Owners(service)
		if !has(service, owners, stack.Ready) {
			key = ""
			continue
		}
		if key == "" {
			key = s.keyOf(ctx, n)
		}
		for _, owner := range owners {
			if owner.Hold(ctx, service, key, io.Discard, stop) {
				s.run.controls.restart(n)
				return
			}
		}
	}
}

func has(service stack.Service, owners []stack.Run, states ...stack.State) bool {
	return slices.ContainsFunc(owners, func(r stack.Run) bool { return slices.Contains(states, r.StateOf(service)) })
}

func isComing(service stack.Service, owners []stack.Run) bool {
	return !has(service, owners, stack.Ready) && has(service, owners, stack.Restarting, stack.Waiting, stack.Starting)
}

// isAnotherRuns reports whether n is a service that may be reused, and a running stack has it.
func (s *steering) isAnotherRuns(n *job.Node) bool {
	return n.Reuse && len(stack.Owners(s.serviceOf(n))) > 0
}

// keyOf covers the files of the service and of its needs, so that no test meets an outdated build.
func (s *steering) keyOf(ctx context.Context, n *job.Node) string {
	key := job.Key{}.With("files", s.run.checker.Snapshot(ctx, uptodate.SourcesOf(n, nil), nil).Contents()...)
	for each := range job.WithNeeds(n) {
		current := each.Job
		if each.Unresolved != nil {
			current = jobfile.Reread(each.Job, nil)
		}
		answers, err := s.run.checker.AnswersOf(ctx, current)
		if each.Computes || err != nil { // The value may differ in any other run.
			key = key.With("process", fmt.Sprint(os.Getpid()))
		}
		key = key.With("job", current.Digest("", job.Logged|job.Inherited|job.Patterns).String(), answers)
		key = key.With("scripts", variablesOfScripts(current)...)
	}
	return fmt.Sprint(key)
}

// variablesOfScripts returns the inherited variables that are named in the shell scripts which a job runs.
func variablesOfScripts(j *job.Job) (pairs []string) {
	const longest = 256 << 10
	for _, path := range j.Scripts() {
		file, err := tree.New(j.Dir, nil).Open(path)
		if err != nil {
			continue
		}
		text, _ := io.ReadAll(io.LimitReader(file, longest)) // What cannot be read names nothing.
		file.Close()
		script := job.Job{}
		if script.Cmd, script.Env = string(text), j.Env; isShellScript(path, script.Cmd) {
			pairs = append(pairs, script.InheritedVariables()...)
		}
	}
	return pairs
}

func isShellScript(path, text string) bool {
	first, _, _ := strings.Cut(text, "\n")
	return strings.HasSuffix(path, ".sh") || strings.HasPrefix(first, "#!") && strings.Contains(first+" ", "sh ")
}

// lostServices holds the reused services of a run that stays open, from the end of one attempt until the next.
type lostServices struct {
	mu      sync.Mutex
	byID    map[int]loss
	waiters sync.WaitGroup
}

// loss is the zero value for a service that was not reused.
type loss struct {
	pid int
	// isRestarting is set if the next attempt is only to follow the owner's restart.
	isRestarting bool
	stopWaiting  context.CancelFunc
}

// note runs await, unless that is nil, until the next attempt or the end of the run.
func (l *lostServices) note(n *job.Node, lost loss, await func(context.Context)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	ctx, stop := context.WithCancel(context.Background())
	if l.byID == nil {
		l.byID = map[int]loss{}
	}
	lost.stopWaiting = stop
	if l.byID[n.ID] = lost; await != nil {
		l.waiters.Go(func() { await(ctx) })
	}
}

func (l *lostServices) take(n *job.Node) loss {
	l.mu.Lock()
	defer l.mu.Unlock()
	lost, isLost := l.byID[n.ID]
	if isLost {
		lost.stopWaiting()
		delete(l.byID, n.ID)
	}
	return lost
}

// close follows the last attempt.
func (l *lostServices) close() {
	for _, lost := range l.byID {
		lost.stopWaiting()
	}
	l.waiters.Wait()
}
