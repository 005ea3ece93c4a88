// Package cli turns a command line into calls of the other packages, and their
// results into an exit status. urfave/cli parses the line and calls the command.
// The help, the man page and the completions are made from the same commands and flags.
package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/text/ci"
	"github.com/taskq/taskq/internal/text/hint"
)

// declareCommands makes the commands in the order of the help, and only as far as they are
// asked for: declaring the flags of all would take a twentieth of a short run.
func declareCommands(yield func(*cli.Command) bool) {
	type makers []func() *cli.Command
	for _, group := range []struct {
		heading string
		makers
	}{
		{"Commands", makers{runCommand, eachCommand, stackCommand, checkCommand, reportCommand, cacheCommand}},
		{"Jobs in the queue", makers{
			addCommand, editCommand, rmCommand, cancelCommand, retryCommand, pauseCommand, unpauseCommand,
			lsCommand, historyCommand, logsCommand, waitCommand,
		}},
		{"Workers and pools", makers{workerCommand, workersCommand, statusCommand, poolsCommand}},
		{"Setting up", makers{schemaCommand, completionCommand, manualCommand}},
	} {
		for _, newCommand := range group.makers {
			if !yield(category(group.heading, newCommand())[0]) {
				return
			}
		}
	}
}

func commands() []*cli.Command { return slices.Collect(declareCommands) }

// hiddenCommands are not listed in the help, and take their arguments as typed.
func hiddenCommands() []*cli.Command {
	hidden := category("",
		&cli.Command{Name: "help", Aliases: []string{"h", "-h", "--help"}, Action: help},
		&cli.Command{Name: "version", Aliases: []string{"-v", "-V", "--version"}, Action: showVersion},
		&cli.Command{Name: manual.JobQuery, Action: completeJobs},
	)
	for _, command := range hidden {
		command.SkipFlagParsing = true
	}
	return hidden
}

func category(heading string, commands ...*cli.Command) []*cli.Command {
	for _, command := range commands {
		// The library's help would take an operand named help for a command, and ignores a failed write.
		command.Category, command.HideHelp = heading, true
	}
	return commands
}

// findCommand returns nil if there is none of that name.
func findCommand(name string) *cli.Command {
	for command := range declareCommands {
		if command.HasName(name) {
			return command
		}
	}
	return nil
}

func newApp(commands ...*cli.Command) *cli.App {
	return &cli.App{
		Name:            "taskq",
		Commands:        commands,
		Action:          noCommand,
		HideHelp:        true,
		SkipFlagParsing: true,                         // Every flag belongs to a command.
		ExitErrHandler:  func(*cli.Context, error) {}, // The default one exits.
	}
}

// Main runs the command in args, and returns the exit status.
func Main(args []string) int {
	hint.ExpectMasking(ci.Running())
	app := newApp(hiddenCommands()...)
	if len(args) > 1 && app.Command(args[1]) == nil {
		if named := findCommand(args[1]); named != nil {
			app.Commands = append(app.Commands, named)
		}
	}
	return conclude(app.Run(prepare(app, args)))
}

// prepare returns args in the form that the library reads.
func prepare(app *cli.App, args []string) []string {
	if len(args) < 2 {
		return args
	}
	command, typed := app.Command(args[1]), args[2:]
	if command == nil || command.SkipFlagParsing {
		return args
	}
	command.OnUsageError = func(_ *cli.Context, err error, _ bool) error { return explainUsage(command, typed, err) }
	return split(command, typed).args()
}

func noCommand(c *cli.Context) error {
	switch {
	case c.Args().Present():
		return unknownCommand(c.Args().Slice())
	case stdinIsPipe():
		return hint.Errorf("to run the piped commands: `taskq run`", "no command given")
	}
	return help(c)
}

func help(c *cli.Context) error {
	name := c.Args().First()
	if command := findCommand(name); command != nil {
		return show(manual.Help(command))
	}
	if !c.Args().Present() || strings.HasPrefix(name, "-") || name == "help" {
		return show(manual.Overview(commands()))
	}
	return unknownCommand(c.Args().Slice())
}

// show prints a text that is all of a command's output.
func show(text string) error {
	_, err := os.Stdout.WriteString(text)
	return internalError(err)
}
