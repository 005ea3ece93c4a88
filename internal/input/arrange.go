package input

import (
	"cmp"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/shard"
	"github.com/taskq/taskq/internal/run/timings"
)

// Arrangement says how the selected jobs are split and ordered. Any of it has a
// stream read to its end first.
type Arrangement struct {
	// Order beats that of a jobfile.
	Order   job.Order
	Timings *timings.Table
	Part    shard.Part
}

func (a Arrangement) apply(in *Input) error {
	in.Order, in.Timings = cmp.Or(a.Order, in.Order), a.Timings
	if in.Order != job.LongestFirst && a.Timings == nil && a.Part.Count == 0 {
		return nil
	}
	jobs, err := in.collect()
	if err != nil {
		return err
	}
	if a.Part.Count > 0 {
		share := a.Part.Take(pointersTo(jobs), a.Timings)
		own := make([]job.Job, len(share.Jobs))
		for i, position := range share.Jobs {
			own[i] = jobs[position]
		}
		jobs, in.Share = own, &share
	}
	in.replace(jobs)
	return nil
}
