package cli

import (
	"os"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/hint"
	"github.com/taskq/taskq/jobfile"
)

func schemaCommand() *cli.Command {
	return &cli.Command{
		Name:      "schema",
		Usage:     "print the JSON Schema of a jobfile, for editors",
		UsageText: "taskq schema",
		Description: `Example:
  taskq schema > taskq.schema.json`,
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return hint.Errorf("to validate a jobfile: taskq check FILE", "schema takes no operands")
			}
			_, err := os.Stdout.Write(jobfile.Schema())
			return internalError(err)
		},
	}
}
