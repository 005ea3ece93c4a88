package cli

import (
	"math"

	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/queue/console"
)

func historyCommand() command {
	return command{manual.Command{
		Name:     "history",
		Summary:  "list the runs of queued jobs",
		Synopsis: "taskq history [flags] [NAME...]",
		Description: `Lists runs, oldest first, and the ticks that had none, with their cause. With no NAME it means every job. taskq logs --run prints the output of one run. ` + aboutNames + `

Examples:
  taskq history report
  taskq history --json | jq '.[] | select(.status == "failed")'`,
		Flags:    queueFlags(jsonFlag()),
		Operands: jobNames(0, math.MaxInt),
	}, func(c *invocation) error {
		return withQueue(c, func(q *console.Console) error { return q.History(c.ctx, c.operands, c.isOn("json")) })
	}}
}
