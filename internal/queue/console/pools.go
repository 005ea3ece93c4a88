package console

import (
	"context"
	"slices"
	"strconv"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/text/phrase"
)

// PausePool keeps every job of the pool from starting, or lets them start again.
func (c *Console) PausePool(ctx context.Context, paused bool) error {
	if err := c.Queue.SetPaused(ctx, paused); err != nil || paused {
		return err
	}
	summary, err := c.Queue.Summary(ctx, 0)
	if n := summary.Counts[queue.Paused]; n > 0 {
		c.note("%s paused one by one, and still so; %s lets them start", phrase.Count(n, "job"),
			c.suggest("unpause", "*"))
	}
	return err
}

// poolPaused is the note for a pool that is.
func (c *Console) poolPaused() string {
	return "pool " + c.Queue.Pool + " is paused; " + c.suggestFlag("unpause", "--all") + " lets its jobs start"
}

// SayIfPaused is for whoever is about to wait for the pool's jobs to start.
func (c *Console) SayIfPaused(ctx context.Context, say func(note string)) {
	if c.Queue.IsPaused(ctx) {
		say(c.poolPaused())
	}
}

// whyNothingStarts returns a note, or "" if jobs can start or the store cannot say.
func (c *Console) whyNothingStarts(ctx context.Context) string {
	switch {
	case c.Queue.IsPaused(ctx):
		return c.poolPaused()
	case c.lacksWorkers(ctx):
		return c.NoWorkers()
	}
	return ""
}

// ListPools prints all the pools at the queue's address.
func (c *Console) ListPools(ctx context.Context, asJSON bool) error {
	names, err := c.Queue.store.Pools(ctx)
	if err != nil {
		return err
	}
	slices.Sort(names)
	rows := make([]poolRow, len(names))
	for i, name := range names {
		rows[i], err = c.describePool(ctx, name)
		if err != nil {
			return err
		}
	}
	return printListing(c, asJSON, rows, "NAME JOBS READY RUNNING WORKERS STATE", "the queue has no pools")
}

func (c *Console) describePool(ctx context.Context, name string) (poolRow, error) {
	pool, err := c.Queue.OpenPool(ctx, name)
	if err != nil {
		return poolRow{}, err
	}
	defer pool.Close()
	s, err := readStatus(ctx, pool)
	row := poolRow{
		Name: name, Ready: s.Jobs[queue.Ready], Running: s.Jobs[queue.Running], Workers: len(s.Workers),
		Paused: s.Paused, Healthy: s.Healthy,
	}
	for _, n := range s.Jobs {
		row.Jobs += n
	}
	return row, err
}

// poolRow is a contract: it is what pools --json prints.
type poolRow struct {
	Name    string `json:"name"`
	Jobs    int    `json:"jobs"`
	Ready   int    `json:"ready"`
	Running int    `json:"running"`
	Workers int    `json:"workers"`
	Paused  bool   `json:"paused"`
	Healthy bool   `json:"healthy"`
}

func (r poolRow) cells() []string {
	return []string{
		r.Name, strconv.Itoa(r.Jobs), strconv.Itoa(r.Ready), strconv.Itoa(r.Running), strconv.Itoa(r.Workers),
		poolState(r.Paused, r.Healthy),
	}
}

func poolState(paused, healthy bool) string {
	switch {
	case paused:
		return "paused"
	case healthy:
		return "healthy"
	}
	return "unhealthy"
}
