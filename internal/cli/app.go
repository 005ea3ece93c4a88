// Package cli turns a command line into calls of the other packages, and their
// results into an exit status. It has one file for each command.
package cli

import (
	"iter"
	"os"
	"strings"

	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/text/ci"
	"github.com/taskq/taskq/internal/text/hint"
)

// commands stand in the order of the help. Each is built only when it is needed.
func commands() iter.Seq[*command] {
	return func(yield func(*command) bool) {
		for _, group := range []struct {
			heading  string
			builders []func() command
		}{
			{"Commands", []func() command{runCommand, eachCommand, checkCommand, reportCommand}},
			{"Jobs in the queue", []func() command{
				addCommand, editCommand, rmCommand, cancelCommand, retryCommand, pauseCommand, unpauseCommand,
				lsCommand, historyCommand, logsCommand, waitCommand,
			}},
			{"Workers and pools", []func() command{workerCommand, workersCommand, statusCommand, poolsCommand}},
			{"Setting up", []func() command{schemaCommand, completionCommand, manualCommand}},
		} {
			for _, build := range group.builders {
				built := build()
				built.Group = group.heading
				if !yield(&built) {
					return
				}
			}
		}
	}
}

// findCommand returns nil if there is none of that name.
func findCommand(name string) *command {
	for command := range commands() {
		if command.Name == name {
			return command
		}
	}
	return nil
}

func describeCommands() []manual.Command {
	var described []manual.Command
	for command := range commands() {
		described = append(described, command.Command)
	}
	return described
}

// Main runs the command in args, and returns the exit status.
func Main(args []string) int {
	hint.ExpectMasking(ci.Running())
	return conclude(dispatch(args[1:]))
}

func dispatch(args []string) error {
	if len(args) == 0 {
		if stdinIsPipe() {
			return hint.Errorf("to run the piped commands: `taskq run`", "no command given")
		}
		return help(nil)
	}
	switch args[0] {
	case "help", "h", "-h", "--help":
		return help(args[1:])
	case manual.JobQuery:
		return completeJobs(args[1:])
	case "version", "-v", "-V", "--version":
		return show("taskq version " + version() + "\n")
	}
	command := findCommand(args[0])
	if command == nil {
		return unknownCommand(args)
	}
	line, err := command.split(args[1:])
	switch {
	case err != nil:
		return err
	case line.wantsHelp():
		return show(command.Help())
	case line.foreign != "":
		return hint.Errorf(line.advice+": "+line.spell(command.Name), "unknown flag %s", line.foreign)
	}
	return command.run(line)
}

func help(args []string) error {
	if len(args) == 0 || strings.HasPrefix(args[0], "-") || args[0] == "help" {
		return show(manual.Overview(describeCommands()))
	}
	command := findCommand(args[0])
	if command == nil {
		return unknownCommand(args)
	}
	return show(command.Help())
}

// show prints a text that is all of a command's output.
func show(text string) error {
	_, err := os.Stdout.WriteString(text)
	return internalError(err)
}
