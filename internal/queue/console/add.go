package console

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/schedule"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/shell"
	"github.com/taskq/taskq/jobfile"
)

// Batch is jobs that have been checked, and are added whole or not at all.
type Batch struct {
	names []string // An empty one is replaced by a random one.
	specs []queue.Spec
	// needs are those of a single command, and may be globs or the name of a matrix.
	needs []string
	// host and file are empty unless the jobs are those of a file or a piped crontab.
	host, file queue.Text
	pruning    Pruning
	// environment is the submitter's, if any job is to get it.
	environment []string
	// Force takes over the jobs of other files.
	Force bool
	// pools holds the title of a job for each pool that any names. It is nil for a single command.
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
		spec.Limits.Slots, spec.Limits.Uses = j.Slots, map[string]int{}
		for _, use := range j.Uses {
			spec.Limits.Uses[use.Resource] = use.Units
		}
		if len(j.Uses) == 0 {
			spec.Limits.Uses = nil
		}
		spec.Origin.Matrix = queue.Text(j.Matrix)
		batch.names, batch.specs = append(batch.names, j.Name), append(batch.specs, spec)
	}
	return batch, nil
}

// nameTheRest names the jobs that have none. Random names are given in order, which
// lets a store in a file write neighbours together.
func (b *Batch) nameTheRest() {
	random := make([]string, len(b.names))
	for i := range random {
		random[i] = "job-" + queue.NewID()[3:]
	}
	slices.Sort(random)
	copies := map[string]int{}
	for i, name := range b.names {
		switch {
		case name != "":
		case b.specs[i].Repeats() && b.pools != nil: // Adding its input again must not make a second one.
			spec := b.specs[i]
			spec.Environment, spec.Expects = "", nil
			stored, _ := json.Marshal(spec) // It cannot fail for this type.
			copies[string(stored)]++
			b.names[i] = fmt.Sprintf("job-%.5x", sha256.Sum256(fmt.Append(stored, copies[string(stored)])))
		default:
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
	c.Queue.TakesOver = batch.Force
	variables := submittersVariables()
	environment := queue.EnvironmentName(variables)
	wanted := slices.ContainsFunc(batch.specs, func(spec queue.Spec) bool { return !spec.BareEnv })
	records := wanted && c.mayRecordEnvironment()
	for i := range batch.specs {
		if records && !batch.specs[i].BareEnv {
			batch.specs[i].Environment, batch.environment = environment, variables
		}
		c.makeAbsolute(&batch.specs[i], zone)
	}
	batch.nameTheRest()
	if len(batch.needs) == 0 {
		return nil
	}
	needs, err := c.Queue.Select(ctx, queue.Selection{Names: batch.needs})
	spec := &batch.specs[0]
	for _, need := range needs {
		// A glob may match the job that is being replaced.
		if name := string(need.Name); name != batch.names[0] || slices.Contains(batch.needs, name) {
			spec.Needs = append(spec.Needs, need.Name)
		}
		if matrix := need.Spec.Origin.Matrix; slices.Contains(batch.needs, string(matrix)) {
			spec.Matrices = append(spec.Matrices, matrix)
		}
	}
	spec.Matrices = slices.Compact(spec.Matrices)
	return err
}

// mayRecordEnvironment is true only of a private file, since variables hold secrets.
func (c *Console) mayRecordEnvironment() bool {
	if c.Queue.local == nil {
		return false
	}
	// A file that is missing or empty becomes private with its first job.
	if info, err := os.Stat(c.Queue.Address); err != nil || info.Size() == 0 || info.Mode()&0o044 == 0 {
		return true
	}
	c.note("others can read the queue, so jobs get only your PATH and their declared variables; `%s` changes that",
		shell.Join([]string{"chmod", "go-rw", c.Queue.Address}))
	return false
}

// Add stores the batch and prints its names. It removes last, so that a batch that is refused
// removes nothing. The pool is frozen in between, or a new job could start one that is about to go.
func (c *Console) Add(ctx context.Context, batch Batch) error {
	plan, err := c.plan(ctx, &batch)
	if err == nil {
		err = c.awaitRemoved(ctx, batch.names)
	}
	if err == nil && batch.environment != nil {
		err = c.Queue.StoreEnvironment(ctx, batch.environment)
	}
	if err != nil {
		return err
	}
	var added []*queue.Record
	var pruned queue.Applied
	var errRest error
	err = c.Queue.FrozenIf(ctx, len(plan.dropped)+len(plan.followers) > 0, func(ctx context.Context) (err error) {
		if len(batch.names) > 0 {
			if added, err = c.Queue.Add(ctx, batch.names, batch.specs); err != nil {
				return err
			}
		}
		if len(plan.followers) > 0 {
			errRest = c.Queue.FollowMatrices(ctx, queue.NamesOf(plan.followers), plan.members)
		}
		if errRest == nil && len(plan.dropped) > 0 {
			pruned, errRest = c.Queue.Apply(ctx, batch.dropped(), queue.Queue.Remove)
		}
		return nil
	})
	if err != nil {
		return err
	}
	errSettle := c.Queue.Settle(ctx)
	if len(batch.names) > 0 {
		err = c.tellAdded(ctx, &batch, added)
	}
	if errRest != nil {
		return fmt.Errorf("the jobs were added, but the old ones were not all updated or removed: %w", errRest)
	}
	for _, name := range pruned.Selected {
		if pruned.PassedOver[name] == nil {
			c.note("removed %q", name)
		}
	}
	return cmp.Or(err, errSettle, c.ensureStopped(ctx, pruned))
}

// awaitRemoved keeps a new job from running beside a removed one of the same name.
func (c *Console) awaitRemoved(ctx context.Context, names []string) error {
	name, err := c.Queue.Stopping(ctx, names)
	if name == "" {
		return err
	}
	c.note("waiting for the removed job %q to stop", name)
	return c.Queue.Follow(ctx, []queue.Topic{queue.TopicFinished}, func() (bool, error) {
		name, err := c.Queue.Stopping(ctx, names)
		return name == "" && err == nil, err
	})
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
