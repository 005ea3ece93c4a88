package manual

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const helpWidth, helpColumn = 80, 25

// Overview returns what taskq --help prints.
func Overview(commands []Command) string {
	var help strings.Builder
	help.WriteString("taskq: run shell jobs concurrently\n\nUsage: taskq COMMAND [flags] [operands]\n")
	for i, c := range commands {
		if i == 0 || c.Group != commands[i-1].Group {
			fmt.Fprintf(&help, "\n%s:\n", c.Group)
		}
		fmt.Fprintf(&help, "  %-12s%s\n", c.Name, c.Summary)
	}
	return help.String() + `
Examples:
  taskq run jobs.yaml -j 4
  taskq each gzip ::: *.log
  taskq run --help
  taskq --version
`
}

// Help returns what the command's --help prints.
func (c Command) Help() string {
	var help strings.Builder
	fmt.Fprintf(&help, "taskq %s: %s\n\nUsage: %s\n\n%s\n", c.Name, c.Summary, strings.ReplaceAll(c.Synopsis, "\n", "\n       "), wrap(c.Description))
	flags := c.groupedFlags()
	for i, f := range flags {
		if i == 0 || f.Group != flags[i-1].Group {
			fmt.Fprintf(&help, "\n%s:\n", cmp.Or(f.Group, "Flags"))
		}
		writeFlagHelp(&help, f)
	}
	return help.String()
}

// wrap breaks the lines that are too long, except for those that are indented.
func wrap(text string) string {
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		for len(line) > helpWidth && line[0] != ' ' {
			end := strings.LastIndexByte(line[:helpWidth+1], ' ')
			if end < 0 {
				break
			}
			lines, line = append(lines, line[:end]), line[end+1:]
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// groupedFlags brings the flags of each group together, wherever they were declared.
func (c Command) groupedFlags() []Flag {
	place := func(f Flag) int {
		return slices.IndexFunc(c.Flags, func(first Flag) bool { return first.Group == f.Group })
	}
	return slices.SortedStableFunc(slices.Values(c.Flags), func(a, b Flag) int { return place(a) - place(b) })
}

func writeFlagHelp(help *strings.Builder, f Flag) {
	line := "      --" + f.Long
	if f.Short != "" {
		line = "  -" + f.Short + ", --" + f.Long
	}
	if f.TakesValue() {
		line += " " + f.Placeholder
	}
	for i, word := range strings.Fields(f.explanation()) {
		if len(line)+len(word) >= helpWidth || i == 0 && len(line) >= helpColumn {
			fmt.Fprintln(help, line)
			line = ""
		}
		line = fmt.Sprintf("%-*s %s", helpColumn, line, word)
	}
	fmt.Fprintln(help, line)
}
