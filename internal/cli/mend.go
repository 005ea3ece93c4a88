package cli

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/input"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/shell"
	"github.com/taskq/taskq/jobfile"
)

// This file turns a line that taskq refuses into one that it takes, for a hint.

// pasteable quotes a taskq command for a hint.
func pasteable(args ...string) string { return "`taskq " + shell.Join(args) + "`" }

// spell returns the line as a command that can be pasted.
func (l commandLine) spell(name string) string {
	words := []string{name}
	for _, typed := range l.flags {
		if f, _ := findCommand(name).findFlag(longName(typed)); f.TakesValue() {
			words = append(words, strings.SplitN(typed, "=", 2)...)
		} else {
			words = append(words, typed)
		}
	}
	if len(l.operands) > 0 && l.operands[0] != "-" && strings.HasPrefix(l.operands[0], "-") {
		words = append(words, "--")
	}
	words = append(words, l.operands...)
	if len(l.passed) > 0 {
		words = slices.Concat(words, []string{"--"}, l.passed)
	}
	return pasteable(words...)
}

// mended returns the command with args, in taskq's own flags, or "" if it would be refused.
func (c *command) mended(args []string) string {
	line, err := c.split(args)
	switch {
	case err != nil || c.checkOperands(line.operands) != nil:
		return ""
	case line.foreign != "":
		return line.spell(c.Name)
	}
	return pasteable(append([]string{c.Name}, args...)...)
}

// asCommands returns the command that runs the line's operands, which name no jobfile.
func asCommands(line commandLine) string {
	commands := slices.Concat(line.operands, line.passed)
	switch {
	case commands[0] == ":::":
		commands = commands[1:]
	case asksForItems(commands):
		return line.spell("each")
	case !areWholeCommands(commands):
		commands = []string{shell.Join(commands)}
	}
	words := []string{"run"}
	for _, command := range commands {
		words = append(words, "-c", command)
	}
	return pasteable(append(words, line.flags...)...)
}

// areWholeCommands tells quoted commands from a program and its arguments.
func areWholeCommands(operands []string) bool { return strings.ContainsAny(operands[0], " \t\n") }

// asksForItems reports whether args have a list or a placeholder, as for each.
func asksForItems(args []string) bool {
	line := strings.Join(args, " ")
	return slices.ContainsFunc([]string{":::", "{}", "{.}", "{/", "{#}", "{%}", "{1}"}, func(mark string) bool {
		return strings.Contains(line, mark)
	})
}

func unknownCommand(args []string) error {
	name := args[0]
	flagsFirst := strings.HasPrefix(name, "-")
	for i, arg := range args {
		if command := findCommand(arg); command != nil && flagsFirst && (arg == "each" || !asksForItems(args)) {
			if mended := command.mended(slices.Concat(args[:i], args[i+1:])); mended != "" {
				return hint.Errorf("did you mean "+mended+"?", "the command must come before its flags")
			}
		}
	}
	if projectWith(name) != nil {
		if mended := findCommand("run").mended(args); mended != "" {
			return hint.Errorf("did you mean "+mended+"?", "unknown command %q", name)
		}
	}
	if name == "watch" || name == "ui" || name == "list" {
		return hint.Errorf("it is a flag of run: `taskq run --"+name+"`", "unknown command %q", name)
	}
	var names []string
	for command := range commands() {
		names = append(names, command.Name)
	}
	advice := "the commands are " + strings.Join(names, ", ")
	_, err := os.Stat(name)
	closest := cmp.Or(synonymOf(name), hint.Closest(name, names))
	if err == nil || flagsFirst || strings.ContainsAny(name, ". ") || asksForItems(args) || closest == "" && stdinIsPipe() {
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

// synonymOf returns the command that does what name does in other queues, or "".
// Programs such as kill are left out, since they may be meant for each.
func synonymOf(name string) string {
	switch name {
	case "resume":
		return "unpause"
	case "show":
		return "ls"
	case "remove", "delete":
		return "rm"
	case "stop":
		return "cancel"
	}
	return ""
}

// guessCommand returns the use of run or each that args were meant for, or "".
func guessCommand(args []string) string {
	run, each := findCommand("run"), findCommand("each")
	if line, err := run.split(args); err == nil {
		switch {
		case len(line.operands) == 0 || line.operands[0] == "-" || input.LooksLikeJobfile(line.operands[0]):
			return run.mended(args)
		case len(line.operands) == 1 && isPlainFile(line.operands[0]):
			if _, err := input.Open(line.operands[0], input.YAML, jobfile.Defaults{}); err != nil {
				args = append([]string{"--format", input.Lines}, args...)
			}
			return run.mended(args)
		}
	}
	line, err := each.split(args)
	switch {
	case err != nil || len(line.operands) == 0:
		return ""
	case line.operands[0] != ":::" && (asksForItems(line.operands) || stdinIsPipe() || stdinIsFile()):
		return each.mended(args)
	case run.mended(line.flags) == "":
		return each.mended(args)
	}
	return asCommands(line)
}

// isPlainFile reports whether path is a file to be read, and not a program.
func isPlainFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 == 0
}

// namesJobs reports whether a line of run ends in the name of a job.
func namesJobs(line commandLine) bool {
	return len(line.operands) > 0 && !input.LooksLikeJobfile(line.operands[len(line.operands)-1])
}

// misplacedArgs is the error for an unknown flag, the first of args, that follows a job's name.
func misplacedArgs(c *command, line commandLine, args []string) error {
	line.passed = args
	if first := line.operands[0]; !line.names(flag{Long: "file"}) && !input.NamesFile(first) && projectWith(first) == nil {
		return hint.Errorf("to run a command: "+asCommands(line), "%w %s", errUnknownFlag, args[0])
	}
	return hint.Errorf("to pass it to the job: "+line.spell(c.Name), "%w %s", errUnknownFlag, args[0])
}

var errUnknownFlag = errors.New("unknown flag")

func unknownFlag(command *command, typed string) error {
	var names []string
	for _, flag := range command.Flags {
		names = append(names, "--"+flag.Long)
	}
	advice := command.seeHelp()
	if command.Name == "add" && !strings.HasPrefix(typed, "--") {
		advice = "quote a command whole, as in `taskq add 'ls -l'`"
	} else if command.Name == "each" && typed == "--watch" {
		advice = "each reads its input once; only run can watch, and a jobfile's matrix can take the place of the items"
	} else if closest := hint.Closest(typed, names); closest != "" && len(typed) > len("-x") {
		advice = "did you mean " + closest + "?"
	}
	return hint.Errorf(advice, "%w %s", errUnknownFlag, typed)
}
