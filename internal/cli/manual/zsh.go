package manual

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/text/shell"
)

const zshScript = `#compdef taskq

_taskq_jobs() {
	local -a names=(${(f)"$(command taskq ` + JobQuery + ` "${(@Q)words[1,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)"})
	compadd -a names
}

_taskq() {
	if ((CURRENT == 2)); then
		local -a subcommands=(
%s		)
		if [[ $PREFIX == -* ]]; then
			compadd -- --help --version
		else
			_describe command subcommands
		fi
		return
	fi
	shift words
	((CURRENT--))
	case $words[1] in
%s	esac
}

# This file is either the body of an autoloaded function, or sourced.
if [[ $funcstack[1] == _taskq ]]; then
	_taskq "$@"
else
	compdef _taskq taskq
fi
`

// Zsh returns the completion script for zsh.
func Zsh(commands []*cli.Command) string {
	escape := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, ":", `\:`).Replace
	var names, cases strings.Builder
	for _, c := range commands {
		fmt.Fprintf(&names, "\t\t\t%s\n", shell.Quote(c.Name+":"+c.Usage))
		kind, choices := operandsOf(c)
		options, operands := "-s -S", "*:operand:"+zshOffer(kind, choices)
		if kind == Program {
			options, operands = options+" -A '-*'", "*:::program:_normal"
		}
		fmt.Fprintf(&cases, "\t%s)\n\t\t_arguments %s '--help[show the flags and examples]'", c.Name, options)
		for _, f := range flagsOf(c) {
			for _, spelling := range f.spellings() {
				var attach, value string
				if f.TakesValue() {
					attach, value = "+", ":"+escape(f.Placeholder)+":"+zshOffer(f.Takes, f.Choices)
					if strings.HasPrefix(spelling, "--") {
						attach = "="
					}
				}
				spec := "*" + spelling + attach + "[" + escape(f.explanation) + "]" + value
				fmt.Fprintf(&cases, " \\\n\t\t\t%s", shell.Quote(spec))
			}
		}
		fmt.Fprintf(&cases, " \\\n\t\t\t%s\n\t\t;;\n", shell.Quote(operands))
	}
	return fmt.Sprintf(zshScript, names.String(), cases.String())
}

func zshOffer(kind Kind, choices []string) string {
	switch {
	case kind == Job:
		return "_taskq_jobs"
	case kind == FileOrJob:
		return "{_taskq_jobs || _files}"
	case kind == File, kind == Address:
		return "_files"
	case kind == Directory:
		return "_files -/"
	case len(choices) > 0:
		return "(" + strings.Join(choices, " ") + ")"
	}
	return " "
}
