package cli

import (
	"os"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/hint"
	"github.com/taskq/taskq/internal/manual"
)

func completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print the Tab completion script for a shell",
		UsageText: "taskq completion bash|zsh|fish",
		Description: `The script never runs taskq, so print it again after an upgrade.

Examples:
  eval "$(taskq completion bash)"
  taskq completion fish > ~/.config/fish/completions/taskq.fish`,
		Action: func(c *cli.Context) error {
			script := map[string]func([]manual.Command) string{
				"bash": manual.Bash, "zsh": manual.Zsh, "fish": manual.Fish,
			}[c.Args().First()]
			if script == nil || c.NArg() > 1 {
				return hint.Errorf("for example: taskq completion bash", "name one shell: bash, zsh or fish")
			}
			_, err := os.Stdout.WriteString(script(describeCommands()))
			return internalError(err)
		},
	}
}
