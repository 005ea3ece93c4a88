package queue

import (
	"context"
	"errors"
	"slices"
)

// An Action is a user's command on jobs that it is given by name, such as Queue.Retry.
type Action func(q Queue, ctx context.Context, names []string) ([]*Record, error)

// Applied is what became of the jobs of a selection.
type Applied struct {
	// Selected names them all.
	Selected []string
	// Changed has those for which there was something to do.
	Changed map[string]bool
	// PassedOver has the reason for each of those that the action does not fit.
	PassedOver map[string]error
	// Stopping has those whose attempt is now to be stopped, as they were before.
	Stopping map[string]*Record
}

// Apply acts on the selected jobs, each of which must still be admitted when it
// is changed. If the action refuses a job that was given by its own name, nothing
// is changed. Any other is passed over.
func (q Queue) Apply(ctx context.Context, s Selection, act Action) (Applied, error) {
	records, err := q.Select(ctx, s)
	if err != nil || len(records) == 0 {
		return Applied{}, err
	}
	applied := Applied{Selected: NamesOf(records), Changed: map[string]bool{}, PassedOver: map[string]error{}}
	applied.Stopping = map[string]*Record{}
	q.selecting = &selecting{applied, s}
	_, err = act(q, ctx, applied.Selected)
	return applied, err
}

// selecting keeps a user's command to a selection, and notes what becomes of each job.
type selecting struct {
	Applied
	selection Selection
}

var errLeftSelection = Refuse(errors.New("a job has changed since it was selected"))

// withinSelection makes a user's rule keep to the selection of Apply, if there is one.
func (q Queue) withinSelection(apply rule) rule {
	s := q.selecting
	if s == nil {
		return apply
	}
	named := distinct(s.selection.Names)
	return func(i int, d *draft) error {
		name := string(d.Name)
		_, isNamed := slices.BinarySearch(named, name)
		err := apply(i, d)
		switch {
		case errors.Is(err, errUnchanged):
			// An earlier try counts only if it was stored, and its answer lost.
			if d.before != nil && d.before.Request != d.Request {
				delete(s.Changed, name)
				delete(s.Stopping, name)
			}
			return err
		case isNamed && err != nil:
			return err
		case err == nil && s.selection.admits(d.before):
			s.Changed[name] = true
			if delete(s.Stopping, name); d.Attempt != nil && (d.deleted || d.Attempt.Stop != 0) {
				s.Stopping[name] = d.before
			}
			return nil
		case err == nil:
			err = errLeftSelection
		}
		delete(s.Changed, name)
		delete(s.Stopping, name)
		s.PassedOver[name] = err
		return errUnchanged
	}
}
