package cli

import (
	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/queue/console"
)

func waitCommand() command {
	return command{manual.Command{
		Name:     "wait",
		Summary:  "wait for queued jobs to finish",
		Synopsis: "taskq wait [flags] [NAME...]",
		Description: `Exits 0 if the jobs succeeded, and 1 if not. With no NAME it means every job in the pool that neither repeats nor is paused, also those that finished days ago. ` + aboutNames + `

Examples:
  taskq wait "$(taskq add 'make test')"
  taskq wait $(taskq add -f jobs.yaml)`,
		Flags:    queueFlags(),
		Operands: jobNames(0, manual.Many),
	}, func(c *invocation) error {
		return withQueue(c, func(q *console.Console) error {
			failed, err := q.Wait(c.ctx, c.operands)
			if failed && err == nil {
				return errJobFailed
			}
			return err
		})
	}}
}
