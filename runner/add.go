package runner

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/taskq/taskq/internal/job"
)

// validate refuses a batch that could never finish, but does not look for cycles.
func (r *Runner[T]) validate(tasks []Task[T]) error {
	batch := map[string]*Task[T]{}
	for i := range tasks {
		task := &tasks[i]
		switch {
		case task.Repeat != nil && (task.Service || len(task.Needs) > 0):
			return fmt.Errorf("task %q repeats, so it can neither have needs nor be a service", task.Name)
		case batch[task.Name] != nil || r.named[task.Name] != nil:
			return fmt.Errorf("two tasks are named %q", task.Name)
		case task.Name != "":
			batch[task.Name] = task
		}
		if err := r.validateUses(task); err != nil {
			return err
		}
	}
	for i := range tasks {
		for _, name := range tasks[i].Needs {
			need := batch[name]
			if earlier := r.named[name]; earlier != nil {
				need = &earlier.Task
			}
			switch {
			case need == nil:
				return fmt.Errorf("task %q needs %q, which does not exist", tasks[i].Name, name)
			case need.Repeat != nil:
				return fmt.Errorf("task %q needs %q, which repeats", tasks[i].Name, name)
			}
		}
	}
	return nil
}

func (r *Runner[T]) validateUses(task *Task[T]) error {
	if task.Service && len(task.Uses) > 0 {
		return fmt.Errorf("task %q is a service, so it cannot use a resource", task.Name)
	}
	for i, use := range task.Uses {
		switch known := r.resources.named[use.Resource]; {
		case known == nil:
			return fmt.Errorf("task %q uses %q, which does not exist", task.Name, use.Resource)
		case use.Units < 1 || use.Units > known.size:
			return fmt.Errorf("task %q uses %d units of %q, which has %d", task.Name, use.Units, use.Resource,
				known.size)
		case slices.ContainsFunc(task.Uses[:i], func(earlier Use) bool { return earlier.Resource == use.Resource }):
			return fmt.Errorf("task %q uses %q twice", task.Name, use.Resource)
		}
	}
	return nil
}

// add enters a valid batch. Its tasks share one now, so that equal delays
// are equal due times.
func (r *Runner[T]) add(tasks []Task[T], now time.Time) {
	entries := make([]*entry[T], len(tasks))
	for i := range tasks {
		e := &entry[T]{Task: tasks[i], id: r.nextID}
		r.nextID++
		entries[i], r.live[e.id] = e, e
		r.enter(e, blocked)
		if r.options.KeepOpen {
			r.kept = append(r.kept, e)
		}
		if e.Priority != 0 || e.Rank != 0 || len(e.Uses) > 0 {
			r.ready.beginOrdering()
		}
		if e.Name != "" {
			r.named[e.Name] = e
		}
		if e.Service {
			r.services.all = append(r.services.all, e)
		} else {
			r.jobs++
			r.liveJobs++
		}
	}
	if len(r.services.all) > 0 {
		r.findServices(entries)
	}
	for _, e := range entries {
		r.link(e)
		r.follow(e)
	}
	if r.ready.ordered {
		r.inheritPriorities(entries)
	}
	if r.options.KeepOpen {
		r.carryOver(entries, now)
	}
	for _, e := range entries {
		if r.needsMet(e, now) {
			r.unblock(e, now)
		}
	}
}

// findServices gives each new task the services that it needs, directly or not. The
// search stops at a service that outlives its dependants, since that keeps its own up.
func (r *Runner[T]) findServices(added []*entry[T]) {
	sorted, _ := job.NeedsFirst(added, func(e *entry[T]) (needs []*entry[T]) { // Add's caller has ruled out cycles.
		for _, name := range e.Needs {
			if need := r.named[name]; need.id >= added[0].id {
				needs = append(needs, need)
			}
		}
		return needs
	})
	for _, e := range sorted {
		for _, name := range e.Needs {
			need := r.named[name]
			if need.Service {
				e.services = append(e.services, need)
			}
			if !need.Service || need.AllowFailure || need.Conditional || need.state == ended {
				e.services = append(e.services, need.services...)
			}
		}
		slices.SortFunc(e.services, func(a, b *entry[T]) int { return a.id - b.id })
		e.services = slices.Clone(slices.Compact(e.services))
	}
}

// link makes e wait for its needs, and for each of its services as for a direct need.
func (r *Runner[T]) link(e *entry[T]) {
	waitFor := func(need *entry[T]) {
		if need.state != ended || r.options.KeepOpen {
			need.dependants = append(need.dependants, e)
		}
		if !need.released {
			e.unmet++
		}
	}
	for _, name := range e.Needs {
		if need := r.named[name]; !need.Service {
			waitFor(need)
		}
	}
	for _, service := range e.services {
		waitFor(service)
		service.users++
		service.needed = true
		r.forgetEndedUsers(service)
	}
}

// forgetEndedUsers keeps a service from holding on to all of an endless stream.
// It waits until half have ended, so that the cost for each stays constant.
func (r *Runner[T]) forgetEndedUsers(service *entry[T]) {
	if !r.options.KeepOpen && len(service.dependants) > 2*service.users {
		service.dependants = slices.DeleteFunc(service.dependants, func(e *entry[T]) bool { return e.state == ended })
	}
}

// inheritPriorities raises all that the new tasks wait for to their
// priority. The highest go first, so that a batch raises no task twice.
func (r *Runner[T]) inheritPriorities(added []*entry[T]) {
	var dependants []*entry[T]
	for _, e := range added {
		if len(e.Needs) > 0 {
			dependants = append(dependants, e)
		}
	}
	slices.SortStableFunc(dependants, func(a, b *entry[T]) int { return cmp.Compare(b.Priority, a.Priority) })
	for _, dependant := range dependants {
		for raised := []*entry[T]{dependant}; len(raised) > 0; raised = raised[1:] {
			for _, name := range raised[0].Needs {
				if need := r.named[name]; need.state != ended && need.Priority < dependant.Priority {
					r.raise(need, dependant.Priority)
					raised = append(raised, need)
				}
			}
		}
	}
}

func (r *Runner[T]) raise(e *entry[T], priority int) {
	e.Priority = priority
	if e.state == pending && e.turn != nil {
		// If it waited for a resource, it may be first in line for it now.
		e.turn.moveTo(nil)
		e.turn.priority = priority
		e.turn.moveTo(&r.ready.turns)
	}
}
