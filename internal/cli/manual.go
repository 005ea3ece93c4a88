package cli

import (
	"github.com/taskq/taskq/internal/cli/manual"
)

func manualCommand() command {
	return command{manual.Command{
		Name:     "manual",
		Summary:  "print the man page",
		Synopsis: "taskq manual",
		Description: `Example:
  taskq manual > taskq.1 && man ./taskq.1`,
		Operands: manual.Operands{Hint: "for one command: `taskq COMMAND --help`"},
	}, func(*invocation) error {
		return show(manual.Page(version(), describeCommands()))
	}}
}
