package cli

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/queue/connect"
)

func workersCommand() *cli.Command {
	return &cli.Command{
		Name:      "workers",
		Usage:     "list the live workers",
		UsageText: "taskq workers [flags]",
		Description: `Shows each worker as of its last heartbeat.

Example:
  taskq workers --queue redis://queue.example:6379`,
		Flags:  queueFlags(jsonFlag()),
		Action: listWorkers,
	}
}

func listWorkers(c *cli.Context) error {
	if err := wantOperands(c, 0, 0); err != nil {
		return err
	}
	return withQueue(c, func(q connect.Connection) error {
		workers, err := q.Workers(c.Context)
		if err != nil {
			return err
		}
		rows := make([]workerRow, len(workers))
		for i, w := range workers {
			rows[i] = workerRow{Name: w.Name, Slots: w.Slots, Running: w.Running, Started: w.Started.UTC(), Seen: w.Seen.UTC()}
		}
		slices.SortFunc(rows, func(a, b workerRow) int { return strings.Compare(a.Name, b.Name) })
		return printListing(c, rows, "NAME RUNNING SLOTS STARTED SEEN", noWorkers(q))
	})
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
