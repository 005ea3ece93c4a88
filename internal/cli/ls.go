package cli

import (
	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/queue/console"
)

func lsCommand() command {
	return command{manual.Command{
		Name:     "ls",
		Summary:  "list the queue's jobs",
		Synopsis: "taskq ls [flags] [NAME...]",
		Description: `Lists the jobs in the order they were added. Finished ones are kept for 7 days, or as long as their keep says. ` + aboutNames + `

Examples:
  taskq ls
  taskq ls --state failed 'backup-*'
  taskq ls --json | jq -r '.[] | select(.failed > 0).name'`,
		Flags:    queueFlags(stateFlag(), jsonFlag()),
		Operands: jobNames(0, manual.Many),
	}, func(c *invocation) error {
		selection := c.selection()
		if c.err != nil {
			return c.err
		}
		return withQueue(c, func(q *console.Console) error { return q.ListJobs(c.ctx, selection, c.isOn("json")) })
	}}
}
