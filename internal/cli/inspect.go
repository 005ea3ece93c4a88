package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/queue/console"
)

// This file has the commands that look at queued jobs.

func lsCommand() *cli.Command {
	return &cli.Command{
		Name:      "ls",
		Usage:     "list the queue's jobs",
		ArgsUsage: "[NAME...]",
		Description: `Lists the jobs in the order they were added. Finished ones are kept for 7 days,
or as long as their keep says.
` + aboutNames + `

Examples:
  taskq ls
  taskq ls --state failed 'backup-*'
  taskq ls --json | jq -r '.[] | select(.failed > 0).name'`,
		Flags: queueFlags(stateFlag(), jsonFlag()),
		Action: action(func(c *invocation) error {
			selection := c.selection()
			return withQueue(c, func(q *console.Console) error { return q.ListJobs(c.ctx, selection, c.isOn("json")) })
		}),
	}
}

func historyCommand() *cli.Command {
	return &cli.Command{
		Name:      "history",
		Usage:     "list the runs of queued jobs",
		ArgsUsage: "[NAME...]",
		Description: `Lists runs, oldest first, and the ticks that had none, with their cause. With no
NAME it means every job. taskq logs --run prints the output of one run.
` + aboutNames + `

Examples:
  taskq history report
  taskq history --json | jq '.[] | select(.status == "failed")'`,
		Flags: queueFlags(jsonFlag()),
		Action: onQueue(func(c *invocation, q *console.Console) error {
			return q.History(c.ctx, c.operands, c.isOn("json"))
		}),
	}
}

func logsCommand() *cli.Command {
	return &cli.Command{
		Name:      "logs",
		Usage:     "print a queued job's output",
		ArgsUsage: "NAME",
		Description: `Prints what the job's attempts and ticks wrote, each stream to its own. After
a retry it prints the new run. To learn whether a job succeeded, use taskq wait.
` + aboutNames + `

Examples:
  taskq logs report -f
  taskq logs report --run 3`,
		Flags: queueFlags(
			general.toggle("follow f", "go on until the job, or the run, has finished"),
			general.text("run", "print only run `N`, as taskq history numbers them"),
		),
		Before: takes(1, 1, "the name of a job", seeLs),
		Action: action(func(c *invocation) error {
			run := c.count("run")
			if run != nil && *run == 0 {
				c.reject("run", "runs count from 1", "`taskq history` lists their numbers")
			}
			return withQueue(c, func(q *console.Console) error {
				return q.LogsOfAll(c.ctx, c.operands[0], run, c.isOn("follow"))
			})
		}),
	}
}

func waitCommand() *cli.Command {
	return &cli.Command{
		Name:      "wait",
		Usage:     "wait for queued jobs to finish",
		ArgsUsage: "[NAME...]",
		Description: `Exits 0 if the jobs succeeded, and 1 if not. With no NAME it means every job in
the pool that does not repeat, also those that finished days ago.
` + aboutNames + `

Examples:
  taskq wait "$(taskq add 'make test')"
  taskq wait $(taskq add -f jobs.yaml)`,
		Flags: queueFlags(),
		Action: onQueue(func(c *invocation, q *console.Console) error {
			failed, err := q.Wait(c.ctx, c.operands)
			if failed && err == nil {
				return errJobFailed
			}
			return err
		}),
	}
}
