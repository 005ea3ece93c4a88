package manual

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"
)

const helpWidth, helpColumn = 80, 25

// Overview returns what taskq --help prints.
func Overview(commands []*cli.Command) string {
	var help strings.Builder
	help.WriteString("taskq: run shell jobs concurrently\n\nUsage: taskq COMMAND [flags] [operands]\n")
	for i, c := range commands {
		if i == 0 || c.Category != commands[i-1].Category {
			fmt.Fprintf(&help, "\n%s:\n", c.Category)
		}
		fmt.Fprintf(&help, "  %-12s%s\n", c.Name, c.Usage)
	}
	return help.String() + `
Examples:
  taskq run jobs.yaml -j 4
  taskq each gzip ::: *.log
  taskq run --help
  taskq --version
`
}

// Help returns what the command's --help prints. The flags stand in the order of their declaration.
func Help(c *cli.Command) string {
	var help strings.Builder
	usage := strings.ReplaceAll(synopsis(c), "\n", "\n       ")
	fmt.Fprintf(&help, "taskq %s: %s\n\nUsage: %s\n\n%s\n", c.Name, c.Usage, usage, c.Description)
	flags := flagsOf(c)
	for i, f := range flags {
		if i == 0 || f.group != flags[i-1].group {
			fmt.Fprintf(&help, "\n%s:\n", cmp.Or(f.group, "Flags"))
		}
		writeFlagHelp(&help, f)
	}
	return help.String()
}

func writeFlagHelp(help *strings.Builder, f Flag) {
	line := "      --" + f.Long
	if f.Short != "" {
		line = "  -" + f.Short + ", --" + f.Long
	}
	if f.TakesValue() {
		line += " " + f.Placeholder
	}
	for i, word := range strings.Fields(f.explanation) {
		if len(line)+len(word) >= helpWidth || i == 0 && len(line) >= helpColumn {
			fmt.Fprintln(help, line)
			line = ""
		}
		line = fmt.Sprintf("%-*s %s", helpColumn, line, word)
	}
	fmt.Fprintln(help, line)
}
