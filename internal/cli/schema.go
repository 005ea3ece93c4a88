package cli

import (
	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/jobfile"
)

func schemaCommand() command {
	return command{manual.Command{
		Name:     "schema",
		Summary:  "print the JSON Schema of a jobfile, for editors",
		Synopsis: "taskq schema",
		Description: `Example:
  taskq schema > taskq.schema.json`,
		Operands: manual.Operands{Hint: "to validate a jobfile: `taskq check FILE`"},
	}, func(*invocation) error {
		return show(string(jobfile.Schema()))
	}}
}
