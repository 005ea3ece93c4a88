package proc

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	systemShell = "/bin/sh"
	// longestScript is the most that Linux takes in one argument. Longer text
	// goes to the shell even if plain, so that it fails as it would there.
	longestScript = 128<<10 - 1
)

// direct returns the arguments to execute without /bin/sh in between, or nil.
func (c *Command) direct(env environment) []string {
	switch {
	case c.Argv != nil || c.Shell != "":
		return c.explicit()
	case env.hasFunctions || len(c.Script) > longestScript:
		return nil
	}
	return plainWords(c.Script)
}

// throughShell returns the arguments that make /bin/sh run the command.
func (c *Command) throughShell() []string {
	if c.Argv != nil || c.Shell != "" {
		return append([]string{systemShell, "-c", `exec "$@"`, "taskq"}, c.explicit()...)
	}
	return withScript([]string{systemShell}, c.Script)
}

// explicit returns the arguments of a command that names its program or shell.
func (c *Command) explicit() []string {
	if c.Argv == nil {
		return withScript(strings.Fields(c.Shell), c.Script)
	}
	argv := make([]string, len(c.Argv))
	for i, arg := range c.Argv {
		argv[i] = strings.ReplaceAll(arg, "\x00", strconv.Itoa(c.Slot))
	}
	return argv
}

func withScript(shell []string, script string) []string {
	if !slices.ContainsFunc(shell, isPOSIXShell) {
		return append(shell, "-c", script)
	}
	if strings.Contains(strings.TrimSpace(script), "\n") {
		shell = append(shell, "-e")
	}
	shell = append(shell, "-c")
	if strings.HasPrefix(script, "-") || strings.HasPrefix(script, "+") {
		shell = append(shell, "--")
	}
	return append(shell, script)
}

// isPOSIXShell reports whether -e and -- mean to the program what they do to sh.
func isPOSIXShell(program string) bool {
	switch filepath.Base(program) {
	case "sh", "ash", "bash", "dash", "ksh", "mksh", "oksh", "yash", "zsh":
		return true
	}
	return false
}

// plainWords splits a command to which a shell would do nothing else, and
// returns nil for any other.
func plainWords(script string) []string {
	for i := range len(script) {
		switch b := script[i]; {
		case 'a' <= b && b <= 'z', 'A' <= b && b <= 'Z', '0' <= b && b <= '9':
		case strings.IndexByte(" \t/._-+,:=@%", b) < 0:
			return nil
		}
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
