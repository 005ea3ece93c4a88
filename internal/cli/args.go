package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/text/hint"
)

// commandLine is a command's arguments in the only form that the library reads
// correctly. It ignores flags after an operand, and refuses -j4 and -qk.
type commandLine struct {
	flags    []string // Each is --long or --long=value.
	operands []string
	// passed are the arguments after --, of a command that passes them on.
	passed []string
	// foreign is the first flag that is another tool's, and advice says what taskq has instead.
	foreign, advice string
}

// longName returns the name in --long or --long=value.
func longName(flag string) string {
	name, _, _ := strings.Cut(flag[len("--"):], "=")
	return name
}

// wantsHelp looks only at the last flag, since --help ends the line.
func (l commandLine) wantsHelp() bool { return len(l.flags) > 0 && l.flags[len(l.flags)-1] == "--help" }

// names reports whether f is among the line's flags.
func (l commandLine) names(f flag) bool {
	return slices.ContainsFunc(l.flags, func(typed string) bool { return longName(typed) == f.Long })
}

// split separates a command's flags from its operands.
func (c *command) split(args []string) (line commandLine, err error) {
	var beforeWord commandLine
	for typed := args; len(args) > 0 && err == nil; {
		// After a short switch, the rest of its word takes that word's place in args.
		arg, fromWord := args[0], typed[len(typed)-len(args):]
		args = args[1:]
		if arg == fromWord[0] {
			beforeWord = line
		}
		switch {
		case arg == "--":
			c.endFlags(&line, args)
			return line, nil
		case len(arg) > 1 && arg[0] == '-':
			args, err = c.readFlag(&line, arg, args)
			if c.Operands.PassesOn && hint.Of(err) == c.seeHelp() && errors.Is(err, errUnknownFlag) && namesJobs(line) {
				return line, misplacedArgs(c, beforeWord, fromWord)
			}
			if line.wantsHelp() {
				return commandLine{flags: []string{"--help"}}, nil
			}
		case c.Operands.Takes == manual.Program:
			line.operands, args = append([]string{arg}, args...), nil
		default:
			line.operands = append(line.operands, arg)
		}
	}
	return line, err
}

// endFlags takes what follows --. With no operand before it, -- only ends the flags.
func (c *command) endFlags(line *commandLine, rest []string) {
	split := slices.Index(rest, "--")
	switch {
	case c.Operands.PassesOn && len(line.operands) > 0:
		line.passed = rest
	case c.Operands.PassesOn && split > 0:
		line.operands, line.passed = rest[:split], rest[split+1:]
	default:
		line.operands = append(line.operands, rest...)
	}
}

// readFlag adds the first flag in arg to the line, and returns the arguments still to be read.
func (c *command) readFlag(line *commandLine, arg string, rest []string) ([]string, error) {
	typed, value, hasValue := strings.Cut(arg, "=")
	f, known := c.findFlag(strings.TrimPrefix(typed[1:], "-"))
	if short, isShort := c.findFlag(arg[1:2]); !known && isShort {
		f, known, typed, value, hasValue = short, true, arg[:2], arg[2:], true
		if !short.TakesValue() {
			rest, hasValue = append([]string{"-" + value}, rest...), false
		}
	}
	if !known {
		if rest, isForeign := c.readForeign(line, arg, rest); isForeign {
			return rest, nil
		}
		return nil, unknownFlag(c, typed)
	}
	word := "--" + f.Long
	switch {
	case hasValue:
		word += "=" + value
	case f.TakesValue() && len(rest) == 0:
		return nil, hint.Errorf(c.seeHelp(), "%s needs a value", typed)
	case f.TakesValue():
		word, rest = word+"="+rest[0], rest[1:]
	}
	line.flags = append(line.flags, word)
	return rest, nil
}
