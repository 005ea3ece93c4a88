package run

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/runner"
)

// cleanups runs the cleanup commands of jobs.
type cleanups struct {
	run *run

	mu sync.Mutex
	// started lists the jobs that have one, in the order of their first starts.
	started []*job.Node
	// due has an entry, by ID, for each of them. It is the job as it has done something
	// since its last cleanup, which an edit may have changed since, or else nil.
	due map[int]*job.Node
}

func hasCleanup(j *job.Job) bool { return j.Cleanup != "" }

func (c *cleanups) observer(*run) (Observer, error) {
	c.due = map[int]*job.Node{}
	return Observer{Event: func(event Event) {
		if n := event.Value.Node; event.Kind == runner.Started && hasCleanup(n.Job) {
			c.mu.Lock()
			defer c.mu.Unlock()
			if _, listed := c.due[n.ID]; !listed {
				c.started, c.due[n.ID] = append(c.started, n), nil
			}
		}
	}}, nil
}

// inherit adds the jobs of an earlier run, which started before all of this one's.
func (c *cleanups) inherit(jobs job.View) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, j := range slices.Backward(jobs) {
		if !c.run.steering.isAnotherRuns(j.Node) { // The log does not say that it was only reused.
			c.started, c.due[j.ID] = slices.Insert(c.started, 0, j.Node), j.Node
		}
	}
}

// keptCleanup is the place of a job in the order of cleanups, with its entry of due.
type keptCleanup struct{ job, due *job.Node }

// takeOver is for the cleanups that the run before has handed over.
func (c *cleanups) takeOver(kept []keptCleanup) {
	for _, k := range kept {
		c.started, c.due[k.job.ID] = append(c.started, k.job), k.due
	}
}

// handOver returns the order of cleanups for the next run, in which each job is its successor.
// It leaves to that run the cleanup of each job that goes on, as the node that goesOn has for it.
func (c *cleanups) handOver(successors, goesOn map[*job.Node]*job.Node) (kept []keptCleanup) {
	for _, n := range c.started {
		k := keptCleanup{job: successors[n]}
		if next := goesOn[n]; next != nil && c.setDue(n.ID, nil) != nil && hasCleanup(next.Job) {
			k.due = next
		}
		if k.job != nil {
			kept = append(kept, k)
		}
	}
	return kept
}

// setDue returns what was due before.
func (c *cleanups) setDue(id int, due *job.Node) (was *job.Node) {
	c.mu.Lock()
	defer c.mu.Unlock()
	was, c.due[id] = c.due[id], due
	return was
}

// stage makes the cleanup of a job that is stopped or restarted part of an
// attempt, so that the two cannot overlap.
func (c *cleanups) stage() Stage {
	return Stage{hasCleanup, func(ctx context.Context, a *Attempt) runner.Result {
		if a.Restarted && a.Number == 1 {
			c.runWithin(a)
		}
		result := a.Next(ctx)
		if result.Status != runner.Skipped && !result.UpToDate {
			c.setDue(a.Node.ID, a.Node)
		}
		if cause := context.Cause(ctx); errors.Is(cause, runner.ErrRestarted) || errors.Is(cause, runner.ErrStopped) {
			c.runWithin(a)
		}
		return result
	}}
}

// runWithin shows the command's output as the job's own. Its failure is only a warning.
func (c *cleanups) runWithin(a *Attempt) {
	owner := c.setDue(a.Node.ID, nil)
	if owner == nil {
		return
	}
	r, own := c.run, a.Attempt
	own.Slot, own.Number, own.Units = max(own.Slot, 1), 1, nil
	call := r.callOf(r.Input.Graph.AppendCleanup(owner), own)
	cleanup := &Attempt{Attempt: own, Call: call, run: r,
		rest: []Stage{envFilesStage(r), faultStage(), terminalStage(r)}}
	if result := cleanup.Next(r.cleaning); result.Status != runner.OK {
		r.output.Warn(r.output.Title(call.Node.Job) + ": " + result.Reason)
	}
}

// runAll runs the commands that are due, the last job's first and one at a time, and adds them to counts.
func (c *cleanups) runAll(counts runner.Counts) runner.Counts {
	if len(c.started) == 0 {
		return counts
	}
	r := c.run
	r.output.Shield()
	// They have a runner of their own, as the run's has halted. Its IDs are moved past that one's.
	first := r.feeder.admitted
	execute := func(ctx context.Context, a runner.Attempt[job.Entry]) runner.Result {
		a.ID += first
		return r.execute(ctx, a)
	}
	observe := func(event display.Event) {
		event.ID += first
		r.record(event)
		r.observe(event)
	}
	own := runner.New(execute, runner.Options[job.Entry]{Limit: 1, Observe: observe})
	for _, n := range slices.Backward(c.started) {
		if owner := c.setDue(n.ID, nil); owner != nil {
			cleanup := r.Input.Graph.AppendCleanup(owner).Whole()
			r.saver.name(job.View{cleanup})
			// Add refuses only names, needs and a closed runner.
			_ = own.Add(runner.Task[job.Entry]{Value: cleanup, AllowFailure: owner.AllowFailure})
		}
	}
	own.Close()
	ended := own.Run(r.cleaning)
	counts.OK += ended.OK
	counts.Failed += ended.Failed
	counts.Allowed += ended.Allowed
	counts.Cancelled += ended.Cancelled
	return counts
}
