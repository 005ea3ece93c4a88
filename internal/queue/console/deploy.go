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

// What an Origin has for a file, if its jobs were piped in.
const piped, pipedCrontab = "-", "the piped crontab"

// From marks the batch as that of a file, or of a pipe.
func (b *Batch) From(path string, isCrontab bool, pruning Pruning) error {
	// Links stay as they are, so that current/jobs.yaml is one file through every release.
	absolute, errPath := filepath.Abs(path)
	host, errHost := os.Hostname()
	info, errFile := os.Stat(path)
	isDescriptor := strings.HasPrefix(absolute, "/dev/fd/") || strings.HasPrefix(absolute, "/proc/") ||
		absolute == "/dev/stdin"
	switch {
	case cmp.Or(errPath, errHost, errFile) == nil && info.Mode().IsRegular() && !isDescriptor:
		b.host, b.file = queue.Text(host), queue.Text(absolute)
	case isCrontab:
		b.host, b.file = queue.Text(host), pipedCrontab
	case pruning != NoPruning:
		return hint.Errorf("save the jobs in a file, and name that with -f",
			"--prune knows a file by its host and path, so it cannot take stdin or a pipe")
	}
	b.pruning = pruning
	for i := range b.specs {
		if b.file != "" || b.names[i] != "" {
			b.specs[i].Origin.Host, b.specs[i].Origin.File = b.host, cmp.Or(b.file, piped)
		}
	}
	return nil
}

func (b *Batch) prunes() bool { return b.pruning != NoPruning }

// dropped selects the jobs that the batch's file has had, and has no more. Without
// pruning, those are only the repeats, which would run beside their successors for ever.
func (b *Batch) dropped() queue.Selection {
	present := make(map[queue.Text]bool, len(b.names))
	for _, name := range b.names {
		present[queue.Text(name)] = true
	}
	return queue.Selection{Where: func(r *queue.Record) bool {
		return r.Spec.Origin.File == b.file && r.Spec.Origin.Host == b.host && !present[r.Name] &&
			(b.prunes() || r.Spec.Repeats() && !r.Finished())
	}}
}

// toPrune returns the jobs that adding the batch would remove.
func (c *Console) toPrune(ctx context.Context, batch *Batch) ([]*queue.Record, error) {
	hasRepeats := slices.ContainsFunc(batch.specs, func(spec queue.Spec) bool { return spec.Repeats() })
	keepsEarlier := batch.file == pipedCrontab && batch.Force
	if !batch.prunes() && (batch.file == "" || !hasRepeats || keepsEarlier) {
		return nil, nil
	}
	dropped, err := c.Queue.Select(ctx, batch.dropped())
	switch names := phrase.Some(queue.NamesOf(dropped)); {
	case len(dropped) == 0:
	case batch.file == pipedCrontab && !batch.prunes(): // It may be that crontab edited, or another.
		return nil, queue.Refuse(hint.Errorf("add --prune to remove them, or --force to keep them",
			"an earlier piped crontab added jobs that this one lacks: %s", names))
	case len(batch.names) == 0 && batch.pruning != PruneEvenIfEmpty:
		const advice = "check that the file is whole; if it is meant to be empty, add --allow-empty"
		return nil, queue.Refuse(hint.Errorf(advice,
			"%s has no jobs, so --prune would remove all that it added, history included: %s", batch.file, names))
	}
	return dropped, err
}

// addPlan is what an add does to jobs that are not its own.
type addPlan struct {
	dropped []*queue.Record
	// followers wait for a matrix of the batch, which has these members.
	followers []*queue.Record
	members   map[queue.Text][]queue.Text
}

// plan completes the batch, and refuses one that cannot be added here.
func (c *Console) plan(ctx context.Context, batch *Batch) (plan addPlan, err error) {
	if err := c.complete(ctx, batch); err != nil {
		return plan, err
	}
	summary, err := c.Queue.Summary(ctx, 0)
	if err != nil {
		return plan, err
	}
	if err := c.Queue.checkDurable(ctx, summary.Counts); err != nil {
		return plan, err
	}
	plan.members = map[queue.Text][]queue.Text{}
	for i := range batch.specs {
		if matrix := batch.specs[i].Origin.Matrix; matrix != "" {
			plan.members[matrix] = append(plan.members[matrix], queue.Text(batch.names[i]))
		}
	}
	held := []queue.State{queue.Waiting, queue.Skipped, queue.Paused}
	if len(plan.members) > 0 && slices.ContainsFunc(held, func(s queue.State) bool { return summary.Counts[s] > 0 }) {
		needsMatrix := func(r *queue.Record) bool { return len(r.Spec.Matrices) > 0 }
		if plan.followers, err = c.Queue.Select(ctx, queue.Selection{States: held, Where: needsMatrix}); err != nil {
			return plan, err
		}
	}
	plan.dropped, err = c.toPrune(ctx, batch)
	return plan, err
}

// PreviewAdd prints what Add would do, a line for each job, and changes nothing.
func (c *Console) PreviewAdd(ctx context.Context, batch Batch) error {
	titles := make([]string, len(batch.names))
	for i, name := range batch.names {
		titles[i] = (&job.Job{Name: name, Cmd: batch.specs[i].Cmd}).Title()
	}
	plan, err := c.plan(ctx, &batch)
	if err != nil {
		return err
	}
	effects, err := c.Queue.PreviewAdd(ctx, batch.names, batch.specs)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(c.Stdout)
	for i, effect := range effects {
		verb, remark := describeEffect(effect)
		fmt.Fprintf(out, "%-8s%s%s\n", verb, cell(titles[i]), remark)
	}
	for _, record := range plan.dropped {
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

// Limit lets at most so many of the file's jobs run at a time, across all workers. It must follow From.
func (b *Batch) Limit(concurrency int) {
	for i := range b.specs {
		b.specs[i].Limits.Group, b.specs[i].Limits.Concurrency = b.host+":"+cmp.Or(b.file, piped), concurrency
	}
}
