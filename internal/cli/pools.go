package cli

import (
	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/queue/console"
)

func poolsCommand() command {
	return command{manual.Command{
		Name:     "pools",
		Summary:  "list the queue's pools",
		Synopsis: "taskq pools [flags]",
		Description: `Shows each pool that has been used, with its jobs, its live workers and its health.

Example:
  taskq pools --queue redis://queue.example:6379`,
		Flags: queueFlags(jsonFlag()),
	}, func(c *invocation) error {
		return withQueue(c, func(q *console.Console) error { return q.ListPools(c.ctx, c.isOn("json")) })
	}}
}
