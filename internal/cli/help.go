package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"
)

const helpWidth, helpColumn = 80, 25

// printHelp replaces the library's, which sorts flags and never wraps a line.
func printHelp(w io.Writer, _ string, subject any) {
	switch subject := subject.(type) {
	case *cli.App:
		fmt.Fprintf(w, "taskq: %s\n\nUsage: %s\n\nCommands:\n", subject.Usage, subject.UsageText)
		for _, command := range subject.VisibleCommands() {
			if command.Name != "help" { // the library's own, which the examples make needless
				fmt.Fprintf(w, "  %-12s%s\n", command.Name, command.Usage)
			}
		}
		fmt.Fprintf(w, "\n%s\n", subject.Description)
	case *cli.Command:
		fmt.Fprintf(w, "taskq %s: %s\n\nUsage: %s\n\n%s\n", subject.Name, subject.Usage,
			strings.ReplaceAll(subject.UsageText, "\n", "\n       "), subject.Description)
		printFlags(w, subject.VisibleFlags())
	}
}

func printFlags(w io.Writer, flags []cli.Flag) {
	heading := ""
	for _, flag := range flags {
		if flag == cli.HelpFlag {
			continue
		}
		if category := cmp.Or(flag.(cli.CategorizableFlag).GetCategory(), "Flags:"); category != heading {
			heading = category
			fmt.Fprintf(w, "\n%s\n", heading)
		}
		line, usage := describeFlag(flag.(cli.DocGenerationFlag))
		for i, word := range strings.Fields(usage) {
			if len(line)+len(word) >= helpWidth || i == 0 && len(line) >= helpColumn {
				fmt.Fprintln(w, line)
				line = ""
			}
			line = fmt.Sprintf("%-*s %s", helpColumn, line, word)
		}
		fmt.Fprintln(w, line)
	}
}

func describeFlag(flag cli.DocGenerationFlag) (names, usage string) {
	short := "    "
	for _, name := range flag.Names() {
		if len(name) == 1 {
			short = "-" + name + ", "
		}
	}
	names, usage = "  "+short+"--"+flag.Names()[0], flag.GetUsage()
	if parts := strings.Split(usage, "`"); flag.TakesValue() && len(parts) > 2 {
		names, usage = names+" "+parts[1], strings.Join(parts, "")
	}
	if text := strings.Trim(flag.GetDefaultText(), `"`); flag.TakesValue() && text != "" {
		usage += " (default: " + text + ")"
	}
	return names, usage
}
