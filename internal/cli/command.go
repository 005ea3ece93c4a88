package cli

import (
	"cmp"
	goflag "flag"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/text/hint"
)

// A flag is declared once, as data. Parsing, the help, the man page and the
// completions all go by that.
type flag = manual.Flag

// command is a description, and the call that it leads to.
type command struct {
	manual.Command
	action func(*invocation) error
}

// findFlag looks a flag up by its long or its short name.
func (c *command) findFlag(name string) (flag, bool) {
	if name == "help" || name == "h" {
		return flag{Long: "help"}, true
	}
	i := slices.IndexFunc(c.Flags, func(f flag) bool { return name == f.Long || name == f.Short && name != "" })
	if i < 0 {
		return flag{}, false
	}
	return c.Flags[i], true
}

func (c *command) seeHelp() string { return "see `taskq " + c.Name + " --help`" }

// run has the library parse the flags that were typed. It does without the
// library's App, whose help templates call methods by name: the linker would then
// have to keep every method of every library, which adds half to the binary.
func (c *command) run(line commandLine) error {
	set := goflag.NewFlagSet(c.Name, goflag.ContinueOnError)
	set.SetOutput(io.Discard) // Main reports the error.
	for _, f := range c.Flags {
		if !line.names(f) {
			continue
		}
		if err := libraryFlag(f).Apply(set); err != nil {
			return internalError(err)
		}
	}
	if err := set.Parse(line.flags); err != nil {
		return hint.Errorf(c.seeHelp(), "%w", err)
	}
	if err := c.checkOperands(line.operands); err != nil {
		return err
	}
	parsed := cli.NewContext(nil, set, nil)
	return c.action(&invocation{ctx: parsed.Context, command: c, commandLine: line, parsed: parsed})
}

func (c *command) checkOperands(operands []string) error {
	advice := cmp.Or(c.Operands.Hint, c.seeHelp())
	switch {
	case len(operands) < c.Operands.Least:
		return hint.Errorf(advice, "%s needs %s", c.Name, c.Operands.Noun)
	case len(operands) > c.Operands.Most:
		return hint.Errorf(advice, "unexpected %q", operands[c.Operands.Most])
	}
	return nil
}

// libraryFlag makes every value a string, since the library reads 010 as 8 and explains nothing.
func libraryFlag(f flag) cli.Flag {
	switch {
	case f.Repeatable:
		return &cli.GenericFlag{Name: f.Long, Value: &list{}}
	case f.TakesValue():
		return &cli.StringFlag{Name: f.Long}
	}
	return &cli.BoolFlag{Name: f.Long}
}

// list is the value of a repeatable flag. The library's own splits and trims what it is given.
type list []string

func (l *list) String() string { return "" }

func (l *list) Set(value string) error {
	*l = append(*l, value)
	return nil
}
