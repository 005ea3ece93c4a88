package console

import (
	"context"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/phrase"
)

// Selection is the jobs that a person has named: by name, glob or matrix, and by
// state. The zero value is all.
type Selection struct {
	Names  []string
	States []queue.State
}

func (c *Console) forQueue(ctx context.Context, s Selection) (queue.Selection, error) {
	selection := queue.Selection{Names: s.Names, States: s.States}
	if !slices.Contains(s.States, Lost) {
		return selection, nil
	}
	workers, err := c.liveWorkers(ctx)
	selection.States = append(slices.Clip(s.States), queue.Running)
	selection.Where = func(r *queue.Record) bool { return slices.Contains(s.States, r.State) || workers.haveLost(r) }
	return selection, err
}

// nothingSelected is the note for a selection that is sound, and has no jobs.
func (c *Console) nothingSelected(s Selection) string {
	if len(s.States) == 0 {
		return "pool " + c.Queue.Pool + " has no jobs"
	}
	states := make([]string, len(s.States))
	for i, state := range s.States {
		states[i] = string(state)
	}
	if len(s.Names) > 0 {
		return "none of those jobs is " + strings.Join(states, " or ")
	}
	return "no job is " + strings.Join(states, " or ")
}

// expand returns the names of the jobs that names, globs and matrices stand for.
func (c *Console) expand(ctx context.Context, names ...string) ([]string, error) {
	records, err := c.Queue.Select(ctx, queue.Selection{Names: names})
	return queue.NamesOf(records), err
}

// Apply acts on the selected jobs. Unless each was given by its own name, it says
// how many were done, which is a word such as "removed".
func (c *Console) Apply(ctx context.Context, s Selection, act queue.Action, done string) error {
	selection, err := c.forQueue(ctx, s)
	if err != nil {
		return err
	}
	applied, err := c.Queue.Apply(ctx, selection, act)
	selected, changed, passedOver := len(applied.Selected), len(applied.Changed), len(applied.PassedOver)
	switch {
	case err != nil:
		return err
	case selected == 0:
		c.note("%s", c.nothingSelected(s))
	case passedOver == selected:
		return firstReason(applied)
	case passedOver > 0:
		c.note("%s %s, and left %d alone: %s", done, phrase.Count(changed, "job"), passedOver,
			cell(firstReason(applied).Error()))
	case len(s.States) > 0 || !sameNames(s.Names, applied.Selected):
		c.note("%s %s", done, phrase.Count(changed, "job"))
	}
	return c.ensureStopped(ctx, applied)
}

func firstReason(applied queue.Applied) error {
	for _, name := range applied.Selected {
		if reason := applied.PassedOver[name]; reason != nil {
			return reason
		}
	}
	return nil
}

func sameNames(a, b []string) bool {
	distinct := func(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
	return slices.Equal(distinct(a), distinct(b))
}

// LogsOfAll prints the output of each job that a name, a glob or a matrix stands
// for: that of one run, if run is not nil.
func (c *Console) LogsOfAll(ctx context.Context, pattern string, run *int, follow bool) error {
	names, err := c.expand(ctx, pattern)
	if err != nil {
		return err
	}
	if follow && len(names) > 1 {
		return queue.Refuse(hint.Errorf("name one, as "+c.suggest("ls", pattern)+" lists them",
			"--follow is for one job, and %q matches %d", pattern, len(names)))
	}
	for _, name := range names {
		if name != pattern {
			c.note("the output of %q:", name)
		}
		if run != nil {
			err = c.LogsOfRun(ctx, name, *run, follow)
		} else {
			err = c.Logs(ctx, name, follow)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
