package console

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/phrase"
)

// Pruning says whether adding a file removes the jobs which an earlier add of it
// made, and which it lacks.
type Pruning int

// The kinds of pruning.
const (
	NoPruning Pruning = iota
	// Prune refuses a file that has lost all its jobs, as a truncated one has.
	Prune
	PruneEvenIfEmpty
)

// From marks the batch as that of a file.
func (b *Batch) From(path string, pruning Pruning) error {
	// Links stay as they are, so that current/jobs.yaml is one file through every release.
	absolute, errPath := filepath.Abs(path)
	host, errHost := os.Hostname()
	info, errFile := os.Stat(path)
	isDescriptor := strings.HasPrefix(absolute, "/dev/fd/") || strings.HasPrefix(absolute, "/proc/") ||
		absolute == "/dev/stdin"
	if cmp.Or(errPath, errHost, errFile) != nil || !info.Mode().IsRegular() || isDescriptor {
		if pruning != NoPruning {
			return hint.Errorf("save the jobs in a file, and name that with -f",
				"--prune knows a file by its host and path, so it cannot take stdin or a pipe")
		}
		return nil
	}
	b.host, b.file, b.pruning = queue.Text(host), queue.Text(absolute), pruning
	for i := range b.specs {
		b.specs[i].Origin.Host, b.specs[i].Origin.File = b.host, b.file
	}
	return nil
}

func (b *Batch) prunes() bool { return b.pruning != NoPruning }

// dropped selects the jobs that the batch's file has had, and has no more.
func (b *Batch) dropped() queue.Selection {
	present := make(map[queue.Text]bool, len(b.names))
	for _, name := range b.names {
		present[queue.Text(name)] = true
	}
	return queue.Selection{Where: func(r *queue.Record) bool {
		return r.Spec.Origin.File == b.file && r.Spec.Origin.Host == b.host && !present[r.Name]
	}}
}

// toPrune returns the jobs that adding the batch would remove.
func (c *Console) toPrune(ctx context.Context, batch *Batch) ([]*queue.Record, error) {
	dropped, err := c.Queue.Select(ctx, batch.dropped())
	if err != nil || len(dropped) == 0 || len(batch.names) > 0 || batch.pruning == PruneEvenIfEmpty {
		return dropped, err
	}
	return nil, queue.Refuse(hint.Errorf("check that the file is whole; if it is meant to be empty, add --allow-empty",
		"%s has no jobs, so --prune would remove all that it added, history included: %s", batch.file,
		phrase.Some(queue.NamesOf(dropped))))
}

// addAndPrune removes last, so that a batch that is refused removes nothing. The
// pool is frozen in between, or a new job could start one that is about to go.
func (c *Console) addAndPrune(ctx context.Context, batch *Batch) error {
	dropped, err := c.toPrune(ctx, batch)
	if err != nil {
		return err
	}
	var added []*queue.Record
	var pruned queue.Applied
	var errPrune error
	err = c.Queue.FrozenIf(ctx, len(dropped) > 0, func(ctx context.Context) (err error) {
		if len(batch.names) > 0 {
			added, err = c.Queue.Add(ctx, batch.names, batch.specs)
		}
		if err == nil && len(dropped) > 0 {
			pruned, errPrune = c.Queue.Apply(ctx, batch.dropped(), queue.Queue.Remove)
		}
		return err
	})
	if err != nil {
		return err
	}
	errSettle := c.Queue.Settle(ctx)
	if len(batch.names) > 0 {
		err = c.tellAdded(ctx, batch, added)
	}
	if errPrune != nil {
		return fmt.Errorf("the jobs were added, but the old ones were not all removed: %w", errPrune)
	}
	for _, name := range pruned.Selected {
		if pruned.PassedOver[name] == nil {
			c.note("removed %q", name)
		}
	}
	return cmp.Or(err, errSettle)
}

// PreviewAdd prints what Add would do, a line for each job, and changes nothing.
func (c *Console) PreviewAdd(ctx context.Context, batch Batch) error {
	titles := make([]string, len(batch.names))
	for i, name := range batch.names {
		titles[i] = (&job.Job{Name: name, Cmd: batch.specs[i].Cmd}).Title()
	}
	if err := c.complete(ctx, &batch); err != nil {
		return err
	}
	effects, err := c.Queue.PreviewAdd(ctx, batch.names, batch.specs)
	var dropped []*queue.Record
	if err == nil && batch.prunes() {
		dropped, err = c.toPrune(ctx, &batch)
	}
	if err != nil {
		return err
	}
	out := bufio.NewWriter(c.Stdout)
	for i, effect := range effects {
		verb, remark := describeEffect(effect)
		fmt.Fprintf(out, "%-8s%s%s\n", verb, cell(titles[i]), remark)
	}
	for _, record := range dropped {
		fmt.Fprintf(out, "%-8s%s\n", "remove", cell(string(record.Name)))
	}
	return out.Flush()
}

func describeEffect(e queue.Effect) (verb, remark string) {
	switch {
	case e.Before == nil:
		return "add", ""
	case e.Kept:
		return "keep", ""
	case len(e.Changed) == 0:
		return "replace", " (the same, and it starts over)"
	}
	return "replace", " (" + strings.Join(e.Changed, ", ") + ")"
}

// checkPool refuses a job for another pool. No step spans two pools, so neither
// could the batch be added whole, nor one job wait for another.
func (b *Batch) checkPool(own string) error {
	for _, pool := range slices.Sorted(maps.Keys(b.pools)) {
		if pool != own {
			advice := "add that pool's jobs from a file of their own, with --pool " + pool +
				", or use `taskq run --remote FILE`"
			return queue.Refuse(hint.Errorf(advice,
				"job %q is for the pool %s, but one add fills one pool, here %s", b.pools[pool], pool, own))
		}
	}
	return nil
}
