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
