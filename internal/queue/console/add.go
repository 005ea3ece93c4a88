package console

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/schedule"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/jobfile"
)

// Batch is jobs that have been checked, and are added whole or not at all.
type Batch struct {
	names []string // An empty one is replaced by a random one.
	specs []queue.Spec
	// needs are those of a single command, and may be globs or the name of a matrix.
	needs []string
	// host and file are empty unless the jobs are those of a file.
	host, file queue.Text
	pruning    Pruning
	// pools holds the title of a job for each pool that any names.
	pools map[string]string
}

// Empty reports whether there is nothing to add or to remove.
func (b *Batch) Empty() bool { return len(b.names) == 0 && !b.prunes() }

// BatchOfCommand returns the one job that runs cmd.
func BatchOfCommand(name, cmd string, needs []string, change Change) (Batch, error) {
	j, err := jobfile.Command(cmd, jobfile.Defaults{})
	if err != nil {
		return Batch{}, err
	}
	spec := queue.SpecOf(&j)
	change.Cmd = &cmd
	err = change.apply(&spec)
	return Batch{names: []string{name}, specs: []queue.Spec{spec}, needs: needs}, err
}

// BatchOf reads jobs to their end.
func BatchOf(jobs iter.Seq2[job.Job, error]) (Batch, error) {
	const mostJobs = 200_000
	batch := Batch{pools: map[string]string{}}
	seen := map[string]bool{}
	for j, err := range jobs {
		if err == nil {
			err = jobfile.CheckQueued(&j)
		}
		switch {
		case err != nil:
			return Batch{}, err
		case len(batch.names) == mostJobs:
			return Batch{}, hint.Errorf("split them over several calls", "add takes at most 200,000 jobs at once")
		case seen[j.Name]:
			return Batch{}, hint.Errorf("give each job a name of its own", "two jobs are named %q", j.Name)
		}
		seen[j.Name] = j.Name != ""
		if j.Pool != "" && batch.pools[j.Pool] == "" {
			batch.pools[j.Pool] = j.Title()
		}
		spec := queue.SpecOf(&j)
		spec.Origin.Matrix = queue.Text(j.Matrix)
		batch.names, batch.specs = append(batch.names, j.Name), append(batch.specs, spec)
	}
	return batch, nil
}

// nameTheRest gives the jobs without a name random ones. They are given in order,
// which lets a store in a file write neighbours together.
func (b *Batch) nameTheRest() {
	random := make([]string, len(b.names))
	for i := range random {
		random[i] = "job-" + queue.NewID()[3:]
	}
	slices.Sort(random)
	for i, name := range b.names {
		if name == "" {
			b.names[i] = random[i]
		}
	}
}

// complete fills in what the jobs take from the place where they are added.
func (c *Console) complete(ctx context.Context, batch *Batch) error {
	if err := batch.checkPool(c.Queue.Pool); err != nil {
		return err
	}
	zone := sync.OnceValue(schedule.LocalZone)
	batch.nameTheRest()
	for i := range batch.specs {
		c.makeAbsolute(&batch.specs[i], zone)
	}
	if len(batch.needs) == 0 {
		return nil
	}
	needs, err := c.expand(ctx, batch.needs...)
	for _, need := range needs {
		// A glob may match the job that is being replaced.
		if need != batch.names[0] || slices.Contains(batch.needs, need) {
			batch.specs[0].Needs = append(batch.specs[0].Needs, queue.Text(need))
		}
	}
	return err
}

// Add stores the batch and prints its names.
func (c *Console) Add(ctx context.Context, batch Batch) error {
	if err := c.complete(ctx, &batch); err != nil {
		return err
	}
	if batch.prunes() {
		return c.addAndPrune(ctx, &batch)
	}
	added, err := c.Queue.Add(ctx, batch.names, batch.specs)
	if err != nil {
		return err
	}
	return c.tellAdded(ctx, &batch, added)
}

func (c *Console) tellAdded(ctx context.Context, batch *Batch, added []*queue.Record) error {
	for _, record := range added {
		if record.Replaced() {
			c.note("%q is running, and the new job waits for that attempt to end", record.Name)
		}
	}
	_, err := fmt.Fprintln(c.Stdout, strings.Join(batch.names, "\n"))
	if obstacle := c.whyNothingStarts(ctx); obstacle != "" {
		c.note("%s", obstacle)
	}
	return err
}
