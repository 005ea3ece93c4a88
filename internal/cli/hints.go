package cli

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/input"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/shell"
	"github.com/taskq/taskq/jobfile"
)

// This file explains an unknown flag or command, if possible with a line that taskq accepts.

// explainUsage replaces the library's error about the flags in args.
func explainUsage(command *cli.Command, args []string, cause error) error {
	line, foreign := translate(command, args)
	typed, advice := line.badFlag, seeHelp(command)
	var names []string
	for _, f := range command.Flags {
		names = append(names, "--"+f.Names()[0])
	}
	_, known := findFlag(command, flagName(typed))
	switch closest, last := hint.Closest(typed, names), len(line.operands)-1; {
	case foreign != nil && len(line.unread) == 0:
		return foreign
	case typed == "":
		return cmp.Or(explainToggle(line), hint.Errorf(advice, "%w", cause))
	case known:
		return hint.Errorf(advice, "%s needs a value", typed)
	case command.Name == "add" && !strings.HasPrefix(typed, "--"):
		advice = "quote a command whole, as in `taskq add 'ls -l'`"
	case command.Name == "each" && typed == "--watch":
		advice = "each reads its input once; only run can watch, and a jobfile's matrix can take the place of the items"
	case command.Name == "each" && withoutCounterpart(typed) != "":
		advice = withoutCounterpart(typed)
	case command.Name == "run" && isFlagOfEach(typed) && (last < 0 || asksForItems(args)):
		advice = "it is a flag of each, which runs a command for items; " + seeHelp(eachCommand())
	case closest != "" && len(typed) > len("-x"):
		advice = "did you mean " + closest + "?"
	case command.Name == "run" && last >= 0 && !input.LooksLikeJobfile(line.operands[last]):
		typed, advice = line.unread[0], adviseOnArgs(line)
	}
	return hint.Errorf(advice, "unknown flag %s", typed)
}

// explainToggle returns the error for a flag such as --quiet=maybe, or nil.
func explainToggle(line commandLine) error {
	for _, word := range line.flags {
		name, value, hasValue := strings.Cut(word, "=")
		f, _ := findFlag(line.command, flagName(word))
		if _, err := strconv.ParseBool(value); err != nil && hasValue && !f.TakesValue() {
			return hint.Errorf("write "+name+" alone, or "+name+"=false", "%s %q: neither true nor false", name, value)
		}
	}
	return nil
}

func isFlagOfEach(typed string) bool {
	_, found := findFlag(eachCommand(), flagName(typed))
	return found
}

// adviseOnArgs is for an unknown flag that follows the name of a job, or of a program.
func adviseOnArgs(line commandLine) string {
	line.passed = line.unread
	if first := line.operands[0]; !line.has("file") && !input.NamesFile(first) && !projectHasJob(first) {
		return "to run a command: " + asCommands(line)
	}
	return "to pass it to the job: " + line.spell()
}

// synonyms are what other queues call our commands. Programs such as kill are left out: they may be meant for each.
var synonyms = map[string]string{"resume": "unpause", "show": "ls", "remove": "rm", "delete": "rm", "stop": "cancel"}

func unknownCommand(args []string) error {
	name := args[0]
	flagsFirst := strings.HasPrefix(name, "-")
	for i, arg := range args {
		if flagsFirst && findCommand(arg) != nil && (arg == "each" || !asksForItems(args)) {
			if line := corrected(arg, slices.Concat(args[:i], args[i+1:])); line != "" {
				return hint.Errorf("did you mean "+line+"?", "the command must come before its flags")
			}
		}
	}
	if line := corrected("run", args); line != "" && projectHasJob(name) {
		return hint.Errorf("did you mean "+line+"?", "unknown command %q", name)
	}
	if name == "watch" || name == "ui" || name == "list" {
		return hint.Errorf("it is a flag of run: `taskq run --"+name+"`", "unknown command %q", name)
	}
	var names []string
	for _, command := range commands() {
		names = append(names, command.Name)
	}
	advice, closest := "the commands are "+strings.Join(names, ", "), cmp.Or(synonyms[name], hint.Closest(name, names))
	_, err := os.Stat(name)
	isOperand := err == nil || strings.ContainsAny(name, ". ") || asksForItems(args) || closest == "" && stdinIsPipe()
	if flagsFirst || isOperand {
		if guess := guessCommand(args); guess != "" {
			advice = "did you mean " + guess + "?"
		}
		return hint.Errorf(advice, "a command must come before %q", name)
	}
	if closest != "" {
		advice = "did you mean " + pasteable(closest) + "?"
	}
	return hint.Errorf(advice, "unknown command %q", name)
}

// guessCommand returns the use of run or each that args were meant for, or "".
func guessCommand(args []string) string {
	switch line, _ := translate(runCommand(), args); {
	case line.badFlag != "":
	case len(line.operands) == 0 || line.operands[0] == "-" || input.LooksLikeJobfile(line.operands[0]):
		return corrected("run", args)
	case len(line.operands) == 1 && isPlainFile(line.operands[0]):
		if _, err := input.Open(line.operands[0], input.YAML, jobfile.Defaults{}); err != nil {
			args = append([]string{"--format", input.Lines}, args...)
		}
		return corrected("run", args)
	}
	switch line, _ := translate(eachCommand(), args); {
	case line.badFlag != "" || len(line.operands) == 0:
		return ""
	case line.operands[0] != ":::" && (asksForItems(line.operands) || stdinIsPipe() || stdinIsFile()),
		corrected("run", line.flags) == "":
		return corrected("each", args)
	default:
		return asCommands(line)
	}
}

// isPlainFile reports whether path is a file to be read, and not a program.
func isPlainFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 == 0
}

// corrected returns the named command with args, in taskq's own flags, or "" if it would be refused.
func corrected(name string, args []string) string {
	line, foreign := translate(findCommand(name), args)
	line.command.Action = func(*cli.Context) error { return nil }
	line.command.OnUsageError = func(_ *cli.Context, err error, _ bool) error { return err }
	switch {
	case line.badFlag != "" || !slices.Contains(line.flags, "--help") && newApp(line.command).Run(line.args()) != nil:
		return ""
	case foreign != nil:
		return line.spell()
	}
	return pasteable(append([]string{name}, args...)...)
}

// pasteable quotes a taskq command for a hint.
func pasteable(args ...string) string { return "`taskq " + shell.Join(args) + "`" }

// spell returns the line as a command that can be pasted.
func (l commandLine) spell() string {
	args := []string{l.command.Name}
	for _, word := range l.flags {
		if f, _ := findFlag(l.command, flagName(word)); f.TakesValue() {
			args = append(args, strings.SplitN(word, "=", 2)...)
		} else {
			args = append(args, word)
		}
	}
	if len(l.operands) > 0 && l.operands[0] != "-" && strings.HasPrefix(l.operands[0], "-") {
		args = append(args, "--")
	}
	return pasteable(append(args, l.operandsAndPassed()...)...)
}

// asCommands returns the command that runs the line's operands, which name no jobfile.
func asCommands(line commandLine) string {
	commands := slices.Concat(line.operands, line.passed)
	switch {
	case commands[0] == ":::":
		commands = commands[1:]
	case asksForItems(commands):
		line.command = eachCommand()
		return line.spell()
	case !areWholeCommands(commands):
		commands = []string{shell.Join(commands)}
	}
	args := []string{"run"}
	for _, command := range commands {
		args = append(args, "-c", command)
	}
	return pasteable(append(args, line.flags...)...)
}

// areWholeCommands tells quoted commands from a program and its arguments.
func areWholeCommands(operands []string) bool { return strings.ContainsAny(operands[0], " \t\n") }

// asksForItems reports whether args have a list or a placeholder, as for each.
func asksForItems(args []string) bool {
	return commandLine{operands: args}.mentions(":::", "{}", "{.}", "{/", "{#}", "{%}", "{1}")
}
