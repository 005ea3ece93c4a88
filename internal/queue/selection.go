package queue

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/shell"
	"github.com/taskq/taskq/runner"
)

// States returns all that a job can be in, in the order of its life.
func States() []State {
	return []State{
		Scheduled, Waiting, Ready, Running, Paused,
		State(runner.OK), State(runner.Failed), State(runner.TimedOut), State(runner.Cancelled), Skipped, Damaged,
	}
}

// Find is Get for a user's command: never in the middle of a bulk add.
func (q Queue) Find(ctx context.Context, names ...string) ([]*Record, error) {
	for {
		items, err := readInSteps(ctx, q, append([]string{bulkKey}, names...))
		if err != nil {
			return nil, err
		}
		if !bulkAddOf(items[0]).sealed() {
			return recordsOf(items[1:], nil)
		}
		if err := q.awaitBulkAdd(ctx, false); err != nil {
			return nil, err
		}
	}
}

// Jobs returns every job, in the order in which they were added.
func (q Queue) Jobs(ctx context.Context) ([]*Record, error) { return q.jobsIn(ctx, nil) }

// jobsIn is Jobs, but may leave out those that are in none of the states, if there are any.
func (q Queue) jobsIn(ctx context.Context, states []State) ([]*Record, error) {
	if err := q.awaitBulkAdd(ctx, false); err != nil {
		return nil, err
	}
	var stored []State
	if len(states) > 0 && !slices.Contains(states, Damaged) { // Only reading a record shows damage.
		stored = append(slices.Clip(states), adding)
	}
	items, err := q.Scan(ctx, stored...)
	if slices.ContainsFunc(items, func(item Stored) bool { return bulkAddOf(item).sealed() }) {
		return q.jobsIn(ctx, states)
	}
	records, err := recordsOf(items, err)
	records = slices.DeleteFunc(records, func(r *Record) bool { return r == nil })
	slices.SortFunc(records, byAdding)
	return records, err
}

// Selection says which jobs a user's command is about. The zero value is all.
type Selection struct {
	// Each of Names is a job's name or, if there is no such job, a matrix's name
	// or a glob. It must match some job.
	Names []string
	// States, if there are any, leave out the jobs that are in another.
	States []State
	// Where, if set, leaves out the jobs for which it is false.
	Where func(*Record) bool
}

func (s Selection) admits(r *Record) bool {
	return r != nil && (len(s.States) == 0 || slices.Contains(s.States, r.State)) && (s.Where == nil || s.Where(r))
}

// Select returns the jobs in the order in which they were added. It reads the
// others only if there is a name that is no job's.
func (q Queue) Select(ctx context.Context, s Selection) (selected []*Record, err error) {
	if len(s.Names) == 0 {
		selected, err = q.jobsIn(ctx, s.States)
	} else {
		selected, err = q.named(ctx, distinct(s.Names))
	}
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(selected, func(r *Record) bool { return !s.admits(r) }), nil
}

// named returns the jobs that names, globs and matrices stand for, in the order of adding.
func (q Queue) named(ctx context.Context, names []string) ([]*Record, error) {
	found, err := q.Find(ctx, names...)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(found, nil) {
		slices.SortStableFunc(found, byAdding)
		return found, nil
	}
	all, err := q.Jobs(ctx)
	if err != nil {
		return nil, err
	}
	return matchNames(all, names)
}

func byAdding(a, b *Record) int { return a.Added.Compare(b.Added) }

func matchNames(all []*Record, names []string) ([]*Record, error) {
	exists, wanted := make(map[Text]bool, len(all)), map[Text]bool{}
	for _, record := range all {
		exists[record.Name] = true
	}
	for _, name := range names {
		if exists[Text(name)] {
			wanted[Text(name)] = true
			continue
		}
		matches, err := matchGlob(all, name)
		if err != nil {
			return nil, err
		}
		for _, record := range matches {
			wanted[record.Name] = true
		}
	}
	return slices.DeleteFunc(all, func(r *Record) bool { return !wanted[r.Name] }), nil
}

func matchGlob(all []*Record, glob string) (matches []*Record, err error) {
	var malformed error
	// Brackets alone make no glob: a name such as test[1] must not stand for test1 once it has gone.
	match, isGlob := job.MatchName, strings.ContainsAny(glob, "*?")
	if !isGlob {
		match = func(a, b string) (bool, error) { return a == b, nil }
	}
	for _, record := range all {
		matched, err := match(glob, string(record.Name))
		if matrix := string(record.Spec.Origin.Matrix); !matched && matrix != "" {
			matched, err = match(glob, matrix)
		}
		if matched {
			matches = append(matches, record)
		} else if err != nil {
			malformed = err
		}
	}
	switch {
	case matches != nil:
		return matches, nil
	case malformed != nil:
		return nil, Refuse(malformed)
	case isGlob:
		return nil, Refuse(hint.Errorf(hint.Of(NoSuchJob(glob)), "no job matches %q", glob))
	case slices.ContainsFunc(all, func(r *Record) bool { return strings.HasPrefix(string(r.Name), glob+":") }):
		// A job that was migrated from format 1 does not know its matrix.
		return nil, Refuse(hint.Errorf("the glob "+shell.Quote(glob+":*")+" takes the jobs whose names begin so",
			"no job is named %q", glob))
	}
	if closest := hint.Closest(glob, NamesOf(all)); closest != "" {
		return nil, Refuse(hint.Errorf(fmt.Sprintf("did you mean %q?", closest), "%w", NoSuchJob(glob)))
	}
	return nil, NoSuchJob(glob)
}

// NamesOf returns the name of each record.
func NamesOf(records []*Record) []string {
	names := make([]string, len(records))
	for i, record := range records {
		names[i] = string(record.Name)
	}
	return names
}
