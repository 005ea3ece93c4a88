package shell

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// withArgs appends the arguments of a script to the command that runs it from its own last argument.
func withArgs(command, args []string) []string {
	switch program := command[:len(command)-1]; {
	case len(args) == 0:
		return command
	case slices.ContainsFunc(program, IsPOSIX):
		command = append(command, filepath.Base(program[slices.IndexFunc(program, IsPOSIX)])) // This becomes $0.
	case slices.ContainsFunc(program, readsFlagsAfterScript):
		command = append(command, "--")
	}
	return append(command, args...)
}

func readsFlagsAfterScript(program string) bool {
	name := filepath.Base(program)
	return name == "fish" || name == "node"
}

// IgnoresArgs reports whether script is for a POSIX shell, and has no way to see "$@".
func IgnoresArgs(shell, script string) bool {
	program := strings.Fields(shell)
	if len(program) == 0 {
		program = Interpreter(script)
	}
	if len(program) > 0 && !slices.ContainsFunc(program, IsPOSIX) {
		return false
	}
	return !mayReadArgs().MatchString(script)
}

// mayReadArgs matches a parameter, getopts, a for loop with no list, and a sourced file.
var mayReadArgs = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{?[@*#1-9]|\bgetopts\b|\bfor \w+ *(;|\n|do\b)|(^|[\s;&|])(\.|source)\s`)
})
