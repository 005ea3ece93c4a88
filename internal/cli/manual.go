package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/hint"
	"github.com/taskq/taskq/internal/manual"
)

func manualCommand() *cli.Command {
	return &cli.Command{
		Name:      "manual",
		Usage:     "print the man page",
		UsageText: "taskq manual",
		Description: `Example:
  taskq manual > taskq.1 && man ./taskq.1`,
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return hint.Errorf("for one command: taskq COMMAND --help", "manual takes no operands")
			}
			_, err := os.Stdout.WriteString(manual.Page(version(), describeCommands()))
			return internalError(err)
		},
	}
}

// describeCommands reads the commands' definitions as --help does.
func describeCommands() []manual.Command {
	var described []manual.Command
	for _, command := range commands() {
		if command.Hidden {
			continue
		}
		c := manual.Command{
			Name: command.Name, Summary: command.Usage, Synopsis: command.UsageText,
			Description: command.Description, Operands: operandValues(command),
		}
		for _, flag := range command.VisibleFlags() {
			c.Flags = append(c.Flags, manualFlag(flag.(cli.DocGenerationFlag)))
		}
		described = append(described, c)
	}
	return described
}

// operandValues goes by the synopsis: FILE and LOG are files, and a|b is a choice.
func operandValues(command *cli.Command) manual.Values {
	words := strings.FieldsFunc(command.UsageText, func(r rune) bool { return strings.ContainsRune(" \n[].", r) })
	switch last := words[len(words)-1]; {
	case takesProgram(command):
		return manual.Values{Program: true}
	case strings.Contains(last, "|"):
		return manual.Values{Words: strings.Split(last, "|")}
	}
	return manual.Values{Files: slices.Contains(words, "FILE") || slices.Contains(words, "LOG")}
}

// manualFlag takes a list after the placeholder, as in "`WHEN`: auto or never",
// for the flag's choices.
func manualFlag(flag cli.DocGenerationFlag) manual.Flag {
	f := manual.Flag{Long: flag.Names()[0]}
	_, f.Usage = describeFlag(flag)
	for _, name := range flag.Names()[1:] {
		if len(name) == 1 {
			f.Short = name
		}
	}
	if !flag.TakesValue() {
		return f
	}
	f.Placeholder = "VALUE"
	if parts := strings.Split(flag.GetUsage(), "`"); len(parts) > 2 {
		f.Placeholder = parts[1]
		if list, ok := strings.CutPrefix(parts[2], ": "); ok {
			f.Values.Words = choicesIn(list)
		}
	}
	text, isText := flag.(*cli.StringFlag)
	f.Values.Files = isText && text.TakesFile || f.Placeholder == "FILE" || f.Placeholder == "DIR"
	return f
}

func choicesIn(list string) []string {
	words := strings.Split(strings.Replace(list, " or ", ", ", 1), ", ")
	if slices.ContainsFunc(words, func(word string) bool { return strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") != "" }) {
		return nil
	}
	return words
}
