package run

import (
	"context"
	"errors"
	"io"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/run/stack"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/runner"
)

// steering opens a run that stays up to taskq stack, and lets any run reuse such a run's services.
type steering struct {
	run *run
	// endsByItself is set for a plain stack, which is kept open only to be steered.
	endsByItself bool
	table        *stack.Table  // nil unless the run stays up
	server       *stack.Server // nil too if there can be no socket

	lost lostServices
}

// newSteering must come before the runner is made.
func newSteering(r *run) *steering {
	s := &steering{run: r}
	if !r.isLocal() || r.isStream() || r.testBackend != nil {
		return s
	}
	if !r.KeepOpen && r.Input.Selected.Stack() != nil {
		r.KeepOpen, s.endsByItself = true, true
	}
	switch h := r.handover; {
	case !r.KeepOpen:
	case h != nil && h.table != nil:
		s.table, s.server = h.table, h.server
	default:
		s.table = stack.NewTable(s.jobfile())
	}
	return s
}

func (s *steering) jobfile() string {
	if s.run.Input.Path == "" {
		return ""
	}
	return stack.RealPath(s.run.Input.Path)
}

func (s *steering) serviceOf(n *job.Node) stack.Service { return stack.ServiceOf(s.jobfile(), n.Job) }

// open refuses a second stack, before that has opened a run log.
func (s *steering) open() (refusal error) {
	if s.table == nil {
		return nil
	}
	r, h := s.run, s.run.handover
	s.table.List(r.Input.Selected, func(n *job.Node) bool { return h.kept(n).earlier != nil })
	if s.server != nil {
		return nil
	}
	quit := func() { r.quit(errors.New("the stack was stopped with taskq stack stop")) }
	server, err := stack.Listen(s.table, quit, func(others []stack.Run, silent error) bool {
		refusal = s.refuseSecond(r.Input.Selected, others, silent)
		return refusal == nil
	})
	if s.server = server; err != nil {
		r.output.Warn("taskq stack cannot reach this run: " + err.Error())
	}
	if h != nil {
		h.table, h.server = s.table, server
	}
	return refusal
}

// start follows the last job that the runner is given.
func (s *steering) start() {
	if r := s.run; s.table != nil {
		s.table.Steer(stack.Controls{
			Restart: r.controls.rerun, Stop: func(n *job.Node) { r.controls.stop(n) }, Usage: r.usageOf,
			CatchUp: r.watcher.catchUp, Due: r.watcher.due,
		})
	}
}

// admits refuses an edit that would make the run a second stack.
func (s *steering) admits(next *Config) error {
	if s.table == nil {
		return nil
	}
	others, silent := stack.Others(s.jobfile())
	return s.refuseSecond(next.Input.Selected, others, silent)
}

func (s *steering) refuseSecond(jobs job.View, others []stack.Run, silent error) error {
	goals := jobs.Stack()
	if goals == nil {
		return nil
	}
	for _, j := range jobs {
		for _, other := range others {
			if j.Service && (!j.Reuse || goals.Has(j.ID)) && other.StateOf(s.serviceOf(j.Node)) != "" {
				return hint.Errorf("`taskq stack ps` shows it, and `taskq stack stop` ends it",
					"%s is already part of the stack in process %d", j.Title(), other.PID)
			}
		}
	}
	return silent
}

func (s *steering) close() {
	s.lost.close()
	if s.server != nil && s.run.handover == nil { // Otherwise it is that one's to close.
		s.server.Close()
	}
}

func (s *steering) observer(r *run) (Observer, error) {
	if s.table == nil {
		return Observer{}, nil
	}
	return Observer{
		Admit: func(admitted job.View, _ int) {
			for _, j := range r.Input.Selected {
				if !admitted.Has(j.ID) {
					s.table.SetDone(j.ID)
				}
			}
		},
		Event: func(event Event) { s.table.Observe(event.Event) },
	}, nil
}

// logStage keeps each job's output for taskq stack logs.
func (s *steering) logStage() Stage {
	if s.table == nil {
		return Stage{}
	}
	return Stage{Run: func(ctx context.Context, a *Attempt) runner.Result {
		log := s.table.Log(a.Node.ID)
		for _, stream := range []*io.Writer{&a.Streams.Stdout, &a.Streams.Stderr} {
			if *stream != nil {
				*stream = io.MultiWriter(log, *stream)
			}
		}
		return a.Next(ctx)
	}}
}
