package proc

import (
	"strings"

	"github.com/taskq/taskq/internal/job/command"
	"github.com/taskq/taskq/internal/text/shell"
)

// longestScript is the most that Linux takes in one argument. Longer text goes
// to the shell even if plain, so that it fails as it would there.
const longestScript = 128<<10 - 1

// program is what one exec takes.
type program struct {
	path string
	argv []string
}

// programs returns the ways to execute the command, in the order to try them.
// The last is sh, which knows what to do or to say whatever keeps a program from
// starting: a script with no #!, a later match in PATH, the statuses 126 and 127.
func (c *Command) programs(env environment) []program {
	direct, throughShell := c.arguments(env)
	sh := program{shell.System, throughShell}
	if path, found := env.lookPath(direct, c.Dir); found {
		return []program{{path, direct}, sh}
	}
	return []program{sh}
}

// arguments returns those that run the command without /bin/sh in between, or
// nil, and those that make /bin/sh run it.
func (c *Command) arguments(env environment) (direct, throughShell []string) {
	direct = c.explicit()
	if direct != nil {
		return direct, viaShell(direct)
	}
	if !env.hasFunctions && len(c.Cmd) <= longestScript {
		direct = shell.PlainWords(c.Cmd)
	}
	return direct, shell.WithScript([]string{shell.System}, c.Cmd, c.Args...)
}

// viaShell returns the arguments that make /bin/sh execute argv.
func viaShell(argv []string) []string {
	return append([]string{shell.System, "-c", `exec "$@"`, "taskq"}, argv...)
}

// explicit returns the arguments of a command that names its program, shell or
// interpreter, and nil for any other.
func (c *Command) explicit() []string {
	switch {
	case c.Argv == nil && c.Shell != "":
		return shell.WithScript(strings.Fields(c.Shell), c.Cmd, c.Args...)
	case c.Argv == nil:
		return shell.Interpreted(c.Cmd, c.Args...)
	}
	argv := make([]string, len(c.Argv))
	for i, arg := range c.Argv {
		argv[i] = command.WithSlot(arg, c.Slot)
	}
	return argv
}
