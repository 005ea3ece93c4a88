package cli

import (
	"slices"

	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/queue/console"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/jobfile"
)

func editCommand() command {
	return command{manual.Command{
		Name:     "edit",
		Summary:  "change a queued job",
		Synopsis: "taskq edit NAME [flags]",
		Description: `Changes what the flags name, from the job's next attempt on. Any of --at, --delay, --every and --cron replaces the whole schedule. ` + aboutNames + `

Examples:
  taskq edit report --cron '0 4 * * *'
  taskq edit report --cmd 'make report FULL=1' --timeout 1h`,
		Flags:    queueFlags(editFlags()...),
		Operands: manual.Operands{Least: 1, Most: 1, Noun: "the name of a job", Hint: "give one name, as `taskq ls` lists them; a new command goes after --cmd"},
	}, edit}
}

func editFlags() []flag {
	return slices.Concat([]flag{{Long: "cmd", Placeholder: "COMMAND", Usage: "run COMMAND instead"}}, specFlags(), jobFlags())
}

func edit(c *invocation) error {
	if !slices.ContainsFunc(editFlags(), func(f flag) bool { return c.given(f.Long) }) {
		return hint.Errorf("say what to change, as in --cmd 'make test' or --delay 5m", "nothing to edit")
	}
	if _, err := jobfile.Command(c.text("cmd"), jobfile.Defaults{}); err != nil && c.given("cmd") {
		return err
	}
	change := c.change()
	change.Cmd = optional(c, "cmd", c.text)
	if c.err != nil {
		return c.err
	}
	return withQueue(c, func(q *console.Console) error { return q.EditAll(c.ctx, c.operands[0], change) })
}
