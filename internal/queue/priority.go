package queue

import (
	"context"
	"slices"

	"github.com/taskq/taskq/runner"
)

func (job *addition) priority() int { return higher(job.Spec.Priority, job.Inherited) }

func higher(own int, inherited *int) int {
	if inherited == nil {
		return own
	}
	return max(own, *inherited)
}

// followPriority moves a ready job to the end of those of its new priority.
func (d *draft) followPriority() {
	if d.State == Ready && d.Run.Priority != d.Priority() {
		d.join(Back)
	}
}

// passOn notes that the needs are to have at least the priority.
func passOn(owed map[Text]int, needs []Text, priority int) map[Text]int {
	for _, name := range needs {
		if noted, is := owed[name]; !is || noted < priority {
			owed[name] = priority
		}
	}
	return owed
}

// owedOutside returns the priorities that an add passes on to jobs that are not its own.
func owedOutside(jobs []addition) map[Text]int {
	owed := map[Text]int{}
	for _, job := range slices.Backward(jobs) { // Each comes before its needs.
		delete(owed, job.Name)
		passOn(owed, job.Spec.Needs, job.priority())
	}
	return owed
}

// raise gives jobs the priorities that they are owed, and likewise all that they need.
func (q Queue) raise(ctx context.Context, owed map[Text]int) error {
	isLower := func(r *Record) bool { return r != nil && r.State != State(runner.OK) && r.Priority() < owed[r.Name] }
	for len(owed) > 0 {
		var names []string
		for name := range owed {
			names = append(names, string(name))
		}
		records, err := q.Get(ctx, names...)
		if err != nil {
			return err
		}
		records = slices.DeleteFunc(records, func(r *Record) bool { return !isLower(r) })
		slices.SortFunc(records, byAdding)
		further := map[Text]int{}
		for piece := range slices.Chunk(records, jobsPerStep) {
			_, err := q.updateKnown(ctx, piece, func(_ int, d *draft) error {
				if !isLower(&d.Record) {
					return errUnchanged
				}
				d.Inherited = new(owed[d.Name])
				d.followPriority()
				passOn(further, d.Spec.Needs, d.Priority())
				return nil
			})
			if err != nil {
				return err
			}
		}
		owed = further
	}
	return nil
}
