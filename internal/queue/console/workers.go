package console

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taskq/taskq/internal/queue"
)

// ListWorkers prints the live workers.
func (c *Console) ListWorkers(ctx context.Context, asJSON bool) error {
	workers, err := c.Queue.Workers(ctx)
	if err != nil {
		return err
	}
	return printListing(c, asJSON, workerRowsOf(workers), "NAME RUNNING SLOTS STARTED SEEN", c.NoWorkers())
}

func workerRowsOf(workers []queue.Worker) []workerRow {
	rows := make([]workerRow, len(workers))
	for i, w := range workers {
		rows[i] = workerRow{
			Name: w.Name, Slots: w.Slots, Running: w.Running, Started: w.Started.UTC(), Seen: w.Seen.UTC(),
		}
	}
	slices.SortFunc(rows, func(a, b workerRow) int { return strings.Compare(a.Name, b.Name) })
	return rows
}

// workerRow is a contract: it is what workers --json prints.
type workerRow struct {
	Name    string    `json:"name"`
	Running int       `json:"running"`
	Slots   int       `json:"slots"`
	Started time.Time `json:"started"`
	Seen    time.Time `json:"seen"`
}

func (r workerRow) cells() []string {
	return []string{r.Name, strconv.Itoa(r.Running), strconv.Itoa(r.Slots), timeCell(&r.Started), timeCell(&r.Seen)}
}

// Lost is how a job is shown that is running on a worker that is not alive. It
// is never stored: the job stays running until another worker takes it back.
const Lost queue.State = "lost"

// liveWorkers are those that were alive at one moment.
type liveWorkers struct {
	all   []queue.Worker
	names map[string]bool
	at    time.Time
}

func (c *Console) liveWorkers(ctx context.Context) (liveWorkers, error) {
	live := liveWorkers{names: map[string]bool{}, at: c.Queue.Now()}
	workers, err := c.Queue.Workers(ctx)
	for _, worker := range workers {
		live.names[worker.Name] = true
	}
	live.all = workers
	return live, err
}

// haveLost is false for an attempt that began later, whose worker may be new.
func (w liveWorkers) haveLost(r *queue.Record) bool {
	return r.Attempt != nil && !w.names[r.Attempt.Worker] && r.Attempt.Started.Before(w.at)
}

func workerIsGone(name string) string { return "worker " + name + " is gone" }

// lack names a resource for want of which none of them could run the job, or is empty.
func (w liveWorkers) lack(r *queue.Record) string {
	if r.Finished() {
		return ""
	}
	return r.Spec.Limits.LackedByAll(w.all)
}
