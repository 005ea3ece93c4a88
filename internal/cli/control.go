package cli

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/console"
)

// control is a command that does one thing to the selected jobs.
type control struct {
	name, summary, description string
	// done is the name's past tense.
	done string
	act  queue.Action
	// instead is the flag that may stand in for names, as it does in example.
	instead cli.Flag
	example string
}

func (k control) command() *cli.Command {
	return &cli.Command{
		Name:      k.name,
		Usage:     k.summary,
		ArgsUsage: "[NAME...]",
		Description: fmt.Sprintf("%s\n%s\n\nExamples:\n  taskq %s report\n  taskq %[3]s %s",
			k.description, aboutNames, k.name, k.example),
		Flags:  queueFlags(k.instead),
		Action: action(k.run),
	}
}

func (k control) run(c *invocation) error {
	selection := c.selection()
	switch {
	case c.isOn("all") && len(selection.Names) > 0:
		c.refuse("give either names or --all", "unexpected %q beside --all", selection.Names[0])
	case c.isOn("all"):
		return withQueue(c, func(q *console.Console) error { return q.PausePool(c.ctx, k.name == "pause") })
	case len(selection.Names)+len(selection.States) == 0:
		c.refuse(seeLs, "%s needs the name of a job, or --%s", k.name, k.instead.Names()[0])
	}
	return withQueue(c, func(q *console.Console) error { return q.Apply(c.ctx, selection, k.act, k.done) })
}

func rmCommand() *cli.Command {
	return control{
		name: "rm", done: "removed", act: queue.Queue.Remove, summary: "remove queued jobs",
		description: "Stops the jobs if they are running, and forgets them, their history and their\noutput.",
		instead:     stateFlag(), example: "--state ok",
	}.command()
}

func cancelCommand() *cli.Command {
	return control{
		name: "cancel", done: "cancelled", act: queue.Queue.CancelAndEnd,
		summary:     "stop the current run of queued jobs",
		description: "The jobs are kept. One that repeats goes on with its next tick.",
		instead:     stateFlag(), example: "--state ready 'test:*'",
	}.command()
}

func retryCommand() *cli.Command {
	return control{
		name: "retry", done: "retried", act: queue.Queue.Retry, summary: "run finished jobs again",
		description: "Their earlier runs stay in the history. A job that repeats gets one run now,\nbetween its ticks.",
		instead:     stateFlag(), example: "--state failed,timeout",
	}.command()
}

func pauseCommand() *cli.Command {
	return control{
		name: "pause", done: "paused", act: queue.Queue.Pause, summary: "keep queued jobs from starting",
		description: "An attempt that is running goes on to its end.",
		instead:     general.toggle("all", "hold the whole pool, with the jobs that are added later"), example: "--all",
	}.command()
}

func unpauseCommand() *cli.Command {
	return control{
		name: "unpause", done: "unpaused", act: queue.Queue.Unpause, summary: "let paused jobs start again",
		description: "A job whose time came while it was paused runs once, now.",
		instead:     general.toggle("all", "undo pause --all; jobs that were paused by name stay so"), example: "--all",
	}.command()
}
