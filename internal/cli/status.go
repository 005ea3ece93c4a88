package cli

import (
	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/queue/console"
	"github.com/taskq/taskq/internal/text/hint"
)

func statusCommand() command {
	return command{manual.Command{
		Name:     "status",
		Summary:  "show whether all is well in a pool",
		Synopsis: "taskq status [flags]",
		Description: `Shows the jobs by state, the oldest wait, overdue ticks, recent failures and the workers. Exits 1 if work is due and no worker is alive, a tick is overdue, or a worker has met a damaged record.

Examples:
  taskq status
  taskq status --json | jq .oldest_wait`,
		Flags: queueFlags(
			flag{Long: "json", Usage: "print a JSON object"},
			flag{Long: "prometheus", Usage: "print metrics in Prometheus's text format"},
		),
		Operands: manual.Operands{Hint: "status is about a whole pool; for a job, give its name to `taskq ls` or `taskq history`"},
	}, status}
}

func status(c *invocation) error {
	format := console.StatusText
	switch {
	case c.isOn("json") && c.isOn("prometheus"):
		return hint.Errorf("keep one", "--json and --prometheus exclude each other")
	case c.isOn("json"):
		format = console.StatusJSON
	case c.isOn("prometheus"):
		format = console.StatusPrometheus
	}
	return withQueue(c, func(q *console.Console) error {
		healthy, err := q.Status(c.ctx, format)
		if err == nil && !healthy {
			return errJobFailed
		}
		return err
	})
}
