package shell

import (
	"path/filepath"
	"slices"
	"strings"
)

// System is the shell that gives a command its meaning.
const System = "/bin/sh"

// WithScript appends to a shell and its flags what makes it run script. A
// script of several lines stops at its first failure.
func WithScript(shell []string, script string, args ...string) []string {
	if !slices.ContainsFunc(shell, IsPOSIX) {
		return withArgs(append(shell, "-c", script), args)
	}
	if strings.Contains(strings.TrimSpace(script), "\n") {
		shell = append(shell, "-e")
	}
	shell = append(shell, "-c")
	if strings.HasPrefix(script, "-") || strings.HasPrefix(script, "+") {
		shell = append(shell, "--")
	}
	return withArgs(append(shell, script), args)
}

// Interpreter returns the program and flags that a script's #! line names, or nil.
func Interpreter(script string) []string {
	rest, found := strings.CutPrefix(script, "#!")
	if !found {
		return nil
	}
	line, _, _ := strings.Cut(rest, "\n")
	words := strings.Fields(line)
	if len(words) == 0 || !filepath.IsAbs(words[0]) {
		return nil // It is a comment that begins with an exclamation mark.
	}
	// In "#!/bin/sh -" the dash ends the flags, and -c is still to come.
	return slices.DeleteFunc(words, func(word string) bool { return word == "-" || word == "--" })
}

// Interpreted returns the arguments that run a script with the program of its
// #! line, or nil if it has none.
func Interpreted(script string, args ...string) []string {
	interpreter := Interpreter(script)
	switch {
	case interpreter == nil:
		return nil
	case slices.ContainsFunc(interpreter, IsPOSIX), uses(interpreter, "python", "fish"):
		return WithScript(interpreter, script, args...)
	case uses(interpreter, "node"): // It cannot open a pipe by its name.
		return withArgs(append(interpreter, "-e", script), args)
	}
	// No flag means "run this text" to all the others: to perl and ruby, -c means
	// "only check it". They get the name of a file, as they would from the kernel.
	// It is the highest descriptor that sh can name, since make passes its pool in the lowest.
	end := "END"
	for strings.Contains(script, end) {
		end += end
	}
	arguments, body := Join(append([]string{"/dev/fd/9"}, args...)), strings.TrimSuffix(script, "\n")
	text := `exec "$@" ` + arguments + ` 9<<'` + end + "'\n" + body + "\n" + end
	return append([]string{System, "-c", text, "taskq"}, interpreter...)
}

// withArgs appends the arguments of a script to the command that runs it from its own last argument.
func withArgs(command, args []string) []string {
	switch program := command[:len(command)-1]; {
	case len(args) == 0:
		return command
	case slices.ContainsFunc(program, IsPOSIX):
		command = append(command, filepath.Base(program[slices.IndexFunc(program, IsPOSIX)])) // This becomes $0.
	case uses(program, "fish", "node"): // They look for flags after the script.
		command = append(command, "--")
	}
	return append(command, args...)
}

// uses reports whether a command's words name one of the programs, in any version.
func uses(command []string, programs ...string) bool {
	return slices.ContainsFunc(command, func(word string) bool {
		return slices.Contains(programs, strings.TrimRight(filepath.Base(word), "0123456789."))
	})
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
	s := Parse(script, program...)
	evaluates := slices.ContainsFunc(s.Commands, func(c Command) bool {
		return c.Program() == "eval" || c.Program() == "trap"
	})
	unexpanded := []Context{SingleQuotes, Escaped, Comment} // As in awk '{print $1}'.
	return !slices.ContainsFunc(mayReadArgs().FindAllStringIndex(script, -1), func(span []int) bool {
		return s.Err != nil || evaluates || !slices.Contains(unexpanded, s.contexts[span[0]])
	})
}

// mayReadArgs matches a parameter, getopts, a for loop with no list, and a sourced file.
var mayReadArgs = lazyPattern(
	`\$\{?!?([@*#1-9]|argv|BASH_ARGV)|\bgetopts\b|\bfor \w+ *(;|\n|do\b)|(^|[\s;&|])(\.|source)\s`)

// IsPOSIX reports whether -e and -- mean to the program what they do to sh.
func IsPOSIX(program string) bool {
	switch filepath.Base(program) {
	case "sh", "ash", "bash", "dash", "ksh", "mksh", "oksh", "yash", "zsh":
		return true
	}
	return false
}

// PlainWords splits a command to which a shell would do nothing else, and
// returns nil for any other.
func PlainWords(script string) []string {
	if strings.ContainsFunc(script, func(r rune) bool { return !isPlain(r) && r != ' ' && r != '\t' }) {
		return nil
	}
	words := strings.Fields(script)
	if len(words) == 0 || strings.ContainsAny(words[0], "=%") || isShellWord(words[0]) {
		return nil
	}
	return words
}

// isShellWord reports whether name is a keyword or a builtin of any shell that
// serves as /bin/sh. A program of the same name may behave differently.
func isShellWord(name string) bool {
	switch name {
	case ".", ":", "alias", "bg", "bind", "break", "builtin", "caller", "case", "cd", "chdir",
		"command", "compgen", "complete", "compopt", "continue", "coproc", "declare", "dirs",
		"disown", "do", "done", "echo", "elif", "else", "enable", "esac", "eval", "exec", "exit",
		"export", "false", "fc", "fg", "fi", "for", "function", "getopts", "hash", "help",
		"history", "if", "in", "jobid", "jobs", "kill", "let", "local", "logout", "mapfile",
		"popd", "print", "printf", "pushd", "pwd", "read", "readarray", "readonly", "return",
		"select", "set", "setvar", "shift", "shopt", "source", "suspend", "test", "then", "time",
		"times", "trap", "true", "type", "typeset", "ulimit", "umask", "unalias", "unset",
		"until", "wait", "whence", "while":
		return true
	}
	return false
}
