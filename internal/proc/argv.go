package proc

import (
	"strconv"
	"strings"

	"github.com/taskq/taskq/internal/shell"
)

// longestScript is the most that Linux takes in one argument. Longer text goes
// to the shell even if plain, so that it fails as it would there.
const longestScript = 128<<10 - 1

// direct returns the arguments to execute without /bin/sh in between, or nil.
func (c *Command) direct(env environment) []string {
	switch {
	case c.Argv != nil || c.Shell != "":
		return c.explicit()
	case env.hasFunctions || len(c.Script) > longestScript:
		return nil
	}
	return shell.PlainWords(c.Script)
}

// throughShell returns the arguments that make /bin/sh run the command.
func (c *Command) throughShell() []string {
	if c.Argv != nil || c.Shell != "" {
		return append([]string{shell.System, "-c", `exec "$@"`, "taskq"}, c.explicit()...)
	}
	return shell.WithScript([]string{shell.System}, c.Script)
}

// explicit returns the arguments of a command that names its program or shell.
func (c *Command) explicit() []string {
	if c.Argv == nil {
		return shell.WithScript(strings.Fields(c.Shell), c.Script)
	}
	argv := make([]string, len(c.Argv))
	for i, arg := range c.Argv {
		argv[i] = strings.ReplaceAll(arg, "\x00", strconv.Itoa(c.Slot))
	}
	return argv
}
