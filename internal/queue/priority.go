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

func (d *draft) hasOtherPlace() bool {
	return d.Run.Priority != d.Priority() || d.Run.Lane != d.Spec.lane().Name
}

// followPriority moves a ready job to the end of those of its new priority and limits.
func (d *draft) followPriority() {
	if d.State == Ready && d.hasOtherPlace() {
		d.join(Back)
	}
}

// setMinimum notes that the needs are to have at least the priority.
func setMinimum(minimums map[Text]int, needs []Text, priority int) {
	for _, name := range needs {
		if noted, is := minimums[name]; !is || noted < priority {
			minimums[name] = priority
		}
	}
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
	lower, raised, err := q.lowerNeeds(ctx, minimums)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(lower, jobsPerStep) {
		_, err := q.updateKnown(ctx, batch, func(_ int, d *draft) error {
			if !d.isBelow(raised[d.Name]) {
				return errUnchanged
			}
			d.Inherited = new(raised[d.Name])
			d.followPriority()
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Record) isBelow(priority int) bool {
	return r != nil && r.State != State(runner.OK) && r.Priority() < priority
}

// lowerNeeds returns the jobs that raise is to change, the nearest first, and their new priorities.
func (q Queue) lowerNeeds(ctx context.Context, minimums map[Text]int) (lower []*Record, raised map[Text]int, _ error) {
	// Down a longer chain, reading all jobs at once is quicker than a step for each.
	const longChain = 200
	known, raised := map[Text]*Record{}, map[Text]int{}
	for depth := 0; len(minimums) > 0; depth++ {
		var unread []string
		for name := range minimums {
			if known[name] == nil {
				unread = append(unread, string(name))
			}
		}
		read, err := q.Get(ctx, unread...)
		if depth == longChain && err == nil {
			read, err = recordsOf(q.Scan(ctx))
		}
		if err != nil {
			return nil, nil, err
		}
		for _, record := range read {
			if record != nil {
				known[record.Name] = record
			}
		}
		further, level := map[Text]int{}, len(lower)
		for name, minimum := range minimums {
			before, seen := raised[name]
			if !known[name].isBelow(minimum) || seen && before >= minimum {
				continue
			}
			if !seen {
				lower = append(lower, known[name])
			}
			raised[name] = minimum
			setMinimum(further, known[name].Spec.Needs, minimum)
		}
		slices.SortFunc(lower[level:], byAdding)
		minimums = further
	}
	return lower, raised, nil
}
