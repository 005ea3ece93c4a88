package cli

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/text/hint"
)

// group is a heading in the help. Its methods declare a flag under it.
//
// names is a long name and perhaps a short one, as in "jobs j". In usage, backquotes mark the placeholder
// of the value, which also says whether it is a path: see manual.Kind. Numbers and durations are text
// flags too, since the library's own read 010 as 8 and give no hint.
type group string

const general group = ""

// toggle declares a flag without a value.
func (g group) toggle(names, usage string) cli.Flag {
	n := strings.Fields(names)
	return &flag{&cli.BoolFlag{Name: n[0], Aliases: n[1:], Category: string(g), Usage: usage}, n, nil}
}

func (g group) text(names, usage string) cli.Flag { return g.choice(names, usage, "") }

// textOr is text for a flag whose help says what holds without it.
func (g group) textOr(names, usage, byDefault string) cli.Flag {
	return g.choice(names, usage, byDefault)
}

// choice declares a flag with a fixed set of values, in which a shell must find nothing to quote.
func (g group) choice(names, usage, byDefault string, choices ...string) cli.Flag {
	n, usage := strings.Fields(names), usage+oneOf(choices)
	f := &cli.StringFlag{Name: n[0], Aliases: n[1:], Category: string(g), Usage: usage, DefaultText: byDefault}
	return &flag{f, n, choices}
}

// list declares a flag that may be repeated.
func (g group) list(names, usage string, choices ...string) cli.Flag {
	n, usage := strings.Fields(names), usage+oneOf(choices)+"; may be repeated"
	f := &cli.GenericFlag{Name: n[0], Aliases: n[1:], Category: string(g), Usage: usage, Value: &values{}}
	return &flag{f, n, choices}
}

func oneOf(choices []string) string {
	if last := len(choices) - 1; last > 0 {
		return ": " + strings.Join(choices[:last], ", ") + " or " + choices[last]
	}
	return ""
}

// commonFirst moves the named flags to a group of their own, with which the help begins.
func commonFirst(names string, flags []cli.Flag) (sorted []cli.Flag) {
	for name := range strings.FieldsSeq(names) {
		i := slices.IndexFunc(flags, func(f cli.Flag) bool { return f.Names()[0] == name })
		sorted = append(sorted, commonFlag{flags[i].(*flag)})
		flags = slices.Delete(flags, i, i+1)
	}
	return append(sorted, flags...)
}

type commonFlag struct{ *flag }

func (commonFlag) GetCategory() string { return "Common flags" }

// words converts constants to the choices of a flag.
func words[T ~string](constants ...T) (choices []string) {
	for _, constant := range constants {
		choices = append(choices, string(constant))
	}
	return choices
}

// flag adds choices to one of the library's flags. It also keeps the names, which the
// library would work out with a regular expression, thousands of times at each start.
type flag struct {
	libraryFlag
	names, choices []string
}

type libraryFlag interface {
	cli.DocGenerationFlag
	cli.CategorizableFlag
}

func (f *flag) Names() []string   { return f.names }
func (f *flag) String() string    { return f.names[0] }
func (f *flag) Choices() []string { return f.choices }

// values holds what a list was given. cli.StringSlice would corrupt bytes that are not UTF-8.
type values []string

// aliasCopy is what the library sets a flag to once more, for its other name. No argument holds a NUL.
const aliasCopy = "\x00"

func (v *values) String() string    { return "" }
func (v *values) Serialize() string { return aliasCopy }

func (v *values) Set(value string) error {
	if value != aliasCopy {
		*v = append(*v, value)
	}
	return nil
}

// findFlag looks a flag up by its long or its short name.
func findFlag(command *cli.Command, name string) (manual.Flag, bool) {
	for _, f := range append(slices.Clip(command.Flags), cli.HelpFlag) {
		if slices.Contains(f.Names(), name) {
			return manual.Describe(f), true
		}
	}
	return manual.Flag{}, false
}

func seeHelp(command *cli.Command) string { return "see `taskq " + command.Name + " --help`" }

const many = math.MaxInt

// takes bounds the number of a command's operands. noun names a missing one, as in "the name of a job".
func takes(least, most int, noun, advice string) cli.BeforeFunc {
	return func(c *cli.Context) error {
		advice := cmp.Or(advice, seeHelp(c.Command))
		switch {
		case c.NArg() < least:
			return hint.Errorf(advice, "%s needs %s", c.Command.Name, noun)
		case c.NArg() > most:
			return hint.Errorf(advice, "unexpected %q", c.Args().Get(most))
		}
		return nil
	}
}

func takesNone(advice string) cli.BeforeFunc { return takes(0, 0, "", advice) }
