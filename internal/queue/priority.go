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

// setMinimum notes that the needs are to have at least the priority.
func setMinimum(minimums map[Text]int, needs []Text, priority int) map[Text]int {
	for _, name := range needs {
		if noted, is := minimums[name]; !is || noted < priority {
			minimums[name] = priority
		}
	}
	return minimums
}

// minimumsOutside returns the priorities that an add passes on to jobs that are not its own.
func minimumsOutside(jobs []addition) map[Text]int {
	minimums := map[Text]int{}
	for _, job := range slices.Backward(jobs) { // Each comes before its needs.
		delete(minimums, job.Name)
		setMinimum(minimums, job.Spec.Needs, job.priority())
	}
	return minimums
}

// raise gives jobs at least those priorities, and likewise all that they need.
func (q Queue) raise(ctx context.Context, minimums map[Text]int) error {
	isLower := func(r *Record) bool {
		return r != nil && r.State != State(runner.OK) && r.Priority() < minimums[r.Name]
	}
	for len(minimums) > 0 {
		var names []string
		for name := range minimums {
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
				d.Inherited = new(minimums[d.Name])
				d.followPriority()
				setMinimum(further, d.Spec.Needs, d.Priority())
				return nil
			})
			if err != nil {
				return err
			}
		}
		minimums = further
	}
	return nil
}
