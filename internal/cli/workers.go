package cli

import (
	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/queue/console"
)

func workersCommand() command {
	return command{manual.Command{
		Name:     "workers",
		Summary:  "list the live workers",
		Synopsis: "taskq workers [flags]",
		Description: `Shows each worker as of its last heartbeat.

Example:
  taskq workers --queue redis://queue.example:6379`,
		Flags: queueFlags(jsonFlag()),
	}, func(c *invocation) error {
		return withQueue(c, func(q *console.Console) error { return q.ListWorkers(c.ctx, c.isOn("json")) })
	}}
}
