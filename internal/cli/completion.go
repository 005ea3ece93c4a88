package cli

import (
	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/text/hint"
)

func completionCommand() command {
	return command{manual.Command{
		Name:     "completion",
		Summary:  "print the Tab completion script for a shell",
		Synopsis: "taskq completion bash|zsh|fish",
		Description: `The script holds the commands and flags, so print it again after an upgrade. It asks taskq only for the names of jobs, which runs none of them.

Examples:
  eval "$(taskq completion bash)"
  taskq completion fish > ~/.config/fish/completions/taskq.fish`,
		Operands: manual.Operands{Least: 1, Most: 1, Noun: "a shell: bash, zsh or fish", Choices: []string{"bash", "zsh", "fish"}, Hint: "for example: `taskq completion bash`"},
	}, func(c *invocation) error {
		script := map[string]func([]manual.Command) string{
			"bash": manual.Bash, "zsh": manual.Zsh, "fish": manual.Fish,
		}[c.operands[0]]
		if script == nil {
			return hint.Errorf("for example: `taskq completion bash`", "name one shell: bash, zsh or fish")
		}
		return show(script(describeCommands()))
	}}
}
