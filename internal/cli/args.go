package cli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// commandLine is a command's arguments, sorted for the library. Given them as typed, it would
// take flags after an operand for operands, and refuse -j4, and -e beside --env.
type commandLine struct {
	command  *cli.Command
	flags    []string // Each is --long or --long=value.
	operands []string
	passed   []string // The arguments for the jobs of run, after --.
	// unread are the arguments from the first word with a flag that is unknown or lacks its value.
	unread  []string
	badFlag string // That flag, as typed.
}

// split separates a command's flags from its operands.
func split(command *cli.Command, args []string) commandLine {
	line := commandLine{command: command}
	for len(args) > 0 {
		switch arg := args[0]; {
		case arg == "--" && command.Name == "run" && len(line.operands) > 0:
			line.passed, args = args[1:], nil
		case arg == "--":
			line.addOperands(args[1:])
			args = nil
		case len(arg) > 1 && arg[0] == '-':
			args = line.readFlags(args)
		case command.Name == "each": // The flags after its first operand are the program's.
			line.operands, args = args, nil
		default:
			line.operands, args = append(line.operands, arg), args[1:]
		}
	}
	return line
}

// addOperands takes the words that follow the end of the flags.
func (l *commandLine) addOperands(words []string) {
	if i := slices.Index(words, "--"); i > 0 && l.command.Name == "run" {
		words, l.passed = words[:i], words[i+1:]
	}
	l.operands = append(l.operands, words...)
}

// readFlags adds the flags in args[0], such as -qj4, and returns the arguments still to be read.
func (l *commandLine) readFlags(args []string) []string {
	flags, word, rest := l.flags, args[0], args[1:]
	for {
		typed, value, hasValue := strings.Cut(word, "=")
		f, known := findFlag(l.command, flagName(typed))
		if short, isShort := findFlag(l.command, word[1:2]); !known && isShort {
			if !short.TakesValue() {
				flags, word = append(flags, "--"+short.Long), "-"+word[2:]
				continue
			}
			f, known, value, hasValue = short, true, word[2:], true
		}
		switch {
		case known && hasValue:
			flags = append(flags, "--"+f.Long+"="+value)
		case known && !f.TakesValue():
			flags = append(flags, "--"+f.Long)
		case known && len(rest) > 0:
			flags, rest = append(flags, "--"+f.Long+"="+rest[0]), rest[1:]
		default:
			l.unread, l.badFlag = args, typed
			return nil
		}
		l.flags = flags
		return rest
	}
}

// flagName returns the name in -n, --name or --name=value.
func flagName(word string) string {
	name, _, _ := strings.Cut(word, "=")
	return strings.TrimPrefix(strings.TrimPrefix(name, "-"), "-")
}

// value returns what the flag of that long name was last given.
func (l commandLine) value(name string) (value string, given bool) {
	for _, word := range slices.Backward(l.flags) {
		if flagName(word) == name {
			_, value, _ = strings.Cut(word, "=")
			return value, true
		}
	}
	return "", false
}

func (l commandLine) has(name string) bool {
	_, given := l.value(name)
	return given
}

// mentions reports whether an operand contains one of the texts.
func (l commandLine) mentions(texts ...string) bool {
	all := strings.Join(l.operands, " ")
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(all, text) })
}

// args returns the line for cli.App.Run.
func (l commandLine) args() []string {
	start := append([]string{"taskq", l.command.Name}, l.flags...)
	switch {
	case slices.Contains(l.flags, "--help"):
		return []string{"taskq", "help", l.command.Name}
	case len(l.unread) > 0:
		return append(start, l.unread[0]) // The library refuses it.
	}
	return slices.Concat(start, []string{"--"}, l.operandsAndPassed())
}

func (l commandLine) operandsAndPassed() []string {
	if len(l.passed) == 0 {
		return l.operands
	}
	return slices.Concat(l.operands, []string{"--"}, l.passed)
}
