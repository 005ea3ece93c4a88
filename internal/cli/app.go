// Package cli turns a command line into calls of the other packages, and their
// results into an exit status. It has one file for each command.
package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/hint"
	"github.com/taskq/taskq/internal/shell"
	"github.com/taskq/taskq/internal/spelling"
)

func commands() []*cli.Command {
	return []*cli.Command{
		runCommand(),
		eachCommand(),
		checkCommand(),
		schemaCommand(),
		reportCommand(),
		addCommand(),
		editCommand(),
		rmCommand(),
		cancelCommand(),
		retryCommand(),
		pauseCommand(),
		unpauseCommand(),
		lsCommand(),
		logsCommand(),
		waitCommand(),
		workerCommand(),
		workersCommand(),
		completionCommand(),
		manualCommand(),
	}
}

// Main runs the command in args, and returns the exit status.
func Main(args []string) int {
	app := newApp()
	args, err := arrange(app, args)
	if err == nil {
		err = app.Run(args)
	}
	return conclude(err)
}

func newApp() *cli.App {
	cli.HelpPrinter = printHelp
	app := &cli.App{
		Name:      "taskq",
		HelpName:  "taskq",
		Version:   version(),
		Usage:     "run shell jobs concurrently",
		UsageText: "taskq COMMAND [flags] [operands]",
		Description: `Examples:
  taskq run jobs.yaml -j 4
  taskq each gzip ::: *.log
  taskq run --help
  taskq --version`,
		Commands:                  commands(),
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {}, // conclude does it
		OnUsageError:              usageError,
	}
	for _, command := range app.Commands {
		command.HideHelpCommand, command.OnUsageError = true, usageError
	}
	return app
}

func usageError(c *cli.Context, err error, _ bool) error {
	return hint.Errorf(seeHelp(c.Command.HelpName), "%w", err)
}

func seeHelp(command string) string { return "see `" + command + " --help`" }

// arrange returns args in the only form that the library reads correctly, and
// leaves app with the command that they name.
func arrange(app *cli.App, args []string) ([]string, error) {
	if len(args) < 2 {
		if stdinIsPipe() {
			return nil, hint.Errorf("to run the piped commands: taskq run", "no command given")
		}
		return args, nil
	}
	switch name := args[1]; name {
	case "-h", "--help", "-v", "--version":
		return args, nil
	case "-V", "version":
		return []string{args[0], "--version"}, nil
	case "help", "h":
		if len(args) > 2 && strings.HasPrefix(args[2], "-") {
			return args[:2], nil
		}
		if len(args) > 2 && app.Command(args[2]) == nil {
			return nil, unknownCommand(app, args[2:])
		}
		return args, nil
	}
	command := app.Command(args[1])
	if command == nil {
		return nil, unknownCommand(app, args[1:])
	}
	// The library formats the help of every command it is given, on every start.
	app.Commands = []*cli.Command{command}
	rest, err := flagsFirst(command, args[2:])
	return append(args[:2:2], rest...), err
}

func unknownCommand(app *cli.App, args []string) error {
	name := args[0]
	if i := slices.IndexFunc(args, func(arg string) bool { return app.Command(arg) != nil }); i > 0 && strings.HasPrefix(name, "-") {
		mended := slices.Concat(args[i:i+1], args[:i], args[i+1:])
		return hint.Errorf("did you mean `taskq "+shell.Join(mended)+"`?", "the command must come before its flags")
	}
	if _, err := os.Stat(name); err == nil || strings.HasPrefix(name, "-") || strings.Contains(name, ".") {
		return hint.Errorf("did you mean `taskq run "+shell.Join(args)+"`?", "a command must come before %q", name)
	}
	var names []string
	for _, command := range app.VisibleCommands() {
		names = append(names, command.Name)
	}
	advice := "the commands are " + strings.Join(names, ", ")
	if closest := spelling.Closest(name, names); closest != "" {
		advice = "did you mean `taskq " + closest + "`?"
	}
	return hint.Errorf(advice, "unknown command %q", name)
}

func stdinIsPipe() bool {
	info, err := os.Stdin.Stat()
	return err == nil && info.Mode()&os.ModeNamedPipe != 0
}
