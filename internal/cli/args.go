package cli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/hint"
	"github.com/taskq/taskq/internal/spelling"
)

// takesProgram reports whether a command's operands are a program and its own
// flags, so that taskq's end at the first of them.
func takesProgram(command *cli.Command) bool { return command.Name == "each" }

// flagsFirst rewrites a command's arguments as --long=value flags, "--" and the
// operands. The library ignores flags after an operand, and refuses -j4, -qk
// and a mix of one flag's two names.
func flagsFirst(command *cli.Command, args []string) ([]string, error) {
	var flags, operands []string
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		switch {
		case arg == "--":
			operands, args = append(operands, args...), nil
		case len(arg) > 1 && arg[0] == '-':
			flag, rest, err := readFlag(command, arg, args)
			if err != nil {
				return nil, err
			}
			if flag == "--help" {
				return []string{flag}, nil
			}
			flags, args = append(flags, flag), rest
		case takesProgram(command):
			operands, args = append([]string{arg}, args...), nil
		default:
			operands = append(operands, arg)
		}
	}
	return slices.Concat(flags, []string{"--"}, operands), nil
}

// readFlag returns the first flag in arg, and the arguments still to be read.
func readFlag(command *cli.Command, arg string, rest []string) (string, []string, error) {
	typed, value, hasValue := strings.Cut(arg, "=")
	flag := findFlag(command, strings.TrimPrefix(typed[1:], "-"))
	if short := findFlag(command, arg[1:2]); flag == nil && short != nil {
		flag, typed, value, hasValue = short, arg[:2], arg[2:], true
		if !short.TakesValue() {
			rest, hasValue = append([]string{"-" + value}, rest...), false
		}
	}
	if flag == nil {
		return "", nil, unknownFlag(command, typed)
	}
	long := "--" + flag.Names()[0]
	switch {
	case hasValue:
		return long + "=" + value, rest, nil
	case !flag.TakesValue():
		return long, rest, nil
	case len(rest) == 0:
		return "", nil, hint.Errorf(seeHelp("taskq "+command.Name), "%s needs a value", typed)
	}
	return long + "=" + rest[0], rest[1:], nil
}

func findFlag(command *cli.Command, name string) cli.DocGenerationFlag {
	for _, flag := range append(slices.Clip(command.Flags), cli.HelpFlag) {
		if slices.Contains(flag.Names(), name) {
			return flag.(cli.DocGenerationFlag)
		}
	}
	return nil
}

func unknownFlag(command *cli.Command, typed string) error {
	var names []string
	for _, flag := range command.Flags {
		names = append(names, "--"+flag.Names()[0])
	}
	advice := seeHelp("taskq " + command.Name)
	if strings.HasPrefix(typed, "-P") && slices.Contains(names, "--jobs") {
		advice = "the number of jobs at a time is -j, as in -j 4"
	} else if command.Name == "add" && !strings.HasPrefix(typed, "--") {
		advice = "quote a command whole, as in taskq add 'ls -l'"
	} else if closest := spelling.Closest(typed, names); closest != "" && len(typed) > len("-x") {
		advice = "did you mean " + closest + "?"
	}
	return hint.Errorf(advice, "unknown flag %s", typed)
}
