package manual

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"
)

// fishHead looks only at the second word: an operand may be named like a command.
const fishHead = `# fish completion for taskq

function __taskq_command_is
    set -l words (commandline -opc)
    test "$words[2]" = "$argv[1]"
end

function __taskq_jobs
    set -l typed (commandline -ct | string replace -r -- '^--[^=]*=' '' | string unescape)
    command taskq ` + JobQuery + ` (commandline -opc)[2..-1] "$typed" 2>/dev/null
end

complete -c taskq -f
complete -c taskq -l help -d 'show the flags and examples'
complete -c taskq -n __taskq_command_is -l version -d 'name this build'
`

// Fish returns the completion script for fish.
func Fish(commands []*cli.Command) string {
	escape := strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace
	var script strings.Builder
	script.WriteString(fishHead)
	for _, c := range commands {
		fmt.Fprintf(&script, "\ncomplete -c taskq -n __taskq_command_is -a %s -d '%s'\n", c.Name, escape(c.Usage))
		within := "complete -c taskq -n '__taskq_command_is " + c.Name
		kind, choices := operandsOf(c)
		operands := fishOffer(kind, choices)
		if kind == Program { // To find the program, fish must know which flags are followed by a value.
			operands = "-f -a '(__fish_complete_subcommand --fcs-skip=2 -- " + valuedFlags(c) + ")'"
		}
		fmt.Fprintf(&script, "%s' %s\n", within, operands)
		if kind == FileOrJob {
			fmt.Fprintf(&script, "%s; and not __taskq_jobs | string length -q' -F\n", within)
		}
		for _, f := range flagsOf(c) {
			fmt.Fprintf(&script, "%s' -l %s -d '%s'", within, f.Long, escape(f.explanation))
			if f.Short != "" {
				script.WriteString(" -s " + f.Short)
			}
			if f.TakesValue() {
				script.WriteString(" -r " + fishOffer(f.Takes, f.Choices))
			}
			script.WriteString("\n")
		}
	}
	return script.String()
}

func fishOffer(kind Kind, choices []string) string {
	switch kind {
	case Job, FileOrJob:
		return "-f -a '(__taskq_jobs)'"
	case File, Address:
		return "-F"
	case Directory:
		return "-f -a '(__fish_complete_directories)'"
	}
	return "-f -a '" + strings.Join(choices, " ") + "'"
}
