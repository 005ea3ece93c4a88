package cli

import (
	"errors"

	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/queue/console"
)

func logsCommand() command {
	return command{manual.Command{
		Name:     "logs",
		Summary:  "print a queued job's output",
		Synopsis: "taskq logs [flags] NAME",
		Description: `Prints the last 1 MiB that the job's attempts and ticks wrote, each stream to its own. ` + aboutNames + `

Examples:
  taskq logs report -f
  taskq logs report --run 3`,
		Flags: queueFlags(
			flag{Long: "follow", Short: "f", Usage: "go on until the job, or the run, has finished"},
			flag{Long: "run", Placeholder: "N", Usage: "print only run N, as taskq history numbers them"},
		),
		Operands: jobNames(1, 1),
	}, func(c *invocation) error {
		run := c.count("run")
		if run != nil && *run == 0 {
			c.reject("run", "`taskq history` lists their numbers", errors.New("runs count from 1"))
		}
		if c.err != nil {
			return c.err
		}
		return withQueue(c, func(q *console.Console) error { return q.LogsOfAll(c.ctx, c.operands[0], run, c.isOn("follow")) })
	}}
}
