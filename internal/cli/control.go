package cli

import (
	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/console"
	"github.com/taskq/taskq/internal/text/hint"
)

// control is a command that does one thing to the selected jobs.
type control struct {
	name, summary, description string
	// done is the name's past tense.
	done string
	act  queue.Action
	// instead is the flag that may stand in for names, as it does in example.
	instead flag
	example string
}

func (k control) command() command {
	start := "taskq " + k.name
	return command{manual.Command{
		Name: k.name, Summary: k.summary, Synopsis: start + " [flags] [NAME...]",
		Description: k.description + " " + aboutNames + "\n\nExamples:\n  " + start + " report\n  " + start + " " + k.example,
		Flags:       queueFlags(k.instead),
		Operands:    jobNames(0, manual.Many),
	}, k.run}
}

func (k control) run(c *invocation) error {
	selection, wholePool := c.selection(), c.isOn("all")
	switch {
	case c.err != nil:
		return c.err
	case wholePool && len(selection.Names) > 0:
		return hint.Errorf("give either names or --all", "unexpected %q beside --all", selection.Names[0])
	case wholePool:
		return withQueue(c, func(q *console.Console) error { return q.PausePool(c.ctx, k.name == "pause") })
	case len(selection.Names)+len(selection.States) == 0:
		return hint.Errorf("`taskq ls` lists the names", "%s needs the name of a job, or --%s", k.name, k.instead.Long)
	}
	return withQueue(c, func(q *console.Console) error { return q.Apply(c.ctx, selection, k.act, k.done) })
}

func rmCommand() command {
	return control{
		name: "rm", done: "removed", act: queue.Queue.Remove, summary: "remove queued jobs",
		description: "Stops the jobs if they are running, and forgets them, their history and their output.",
		instead:     stateFlag(), example: "--state ok",
	}.command()
}

func cancelCommand() command {
	return control{
		name: "cancel", done: "cancelled", act: queue.Queue.Cancel, summary: "stop the current run of queued jobs",
		description: "The jobs are kept. One that repeats goes on with its next tick.",
		instead:     stateFlag(), example: "--state ready 'test:*'",
	}.command()
}

func retryCommand() command {
	return control{
		name: "retry", done: "retried", act: queue.Queue.Retry, summary: "run finished jobs again",
		description: "Their earlier runs stay in the history. A job that repeats gets one run now, between its ticks.",
		instead:     stateFlag(), example: "--state failed,timeout",
	}.command()
}

func pauseCommand() command {
	return control{
		name: "pause", done: "paused", act: queue.Queue.Pause, summary: "keep queued jobs from starting",
		description: "An attempt that is running goes on to its end.",
		instead:     flag{Long: "all", Usage: "hold the whole pool, with the jobs that are added later"}, example: "--all",
	}.command()
}

func unpauseCommand() command {
	return control{
		name: "unpause", done: "unpaused", act: queue.Queue.Unpause, summary: "let paused jobs start again",
		description: "A job whose time came while it was paused runs once, now.",
		instead:     flag{Long: "all", Usage: "undo pause --all; jobs that were paused by name stay so"}, example: "--all",
	}.command()
}
