package shell

import (
	"path/filepath"
	"slices"
	"strings"
)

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
	uses := func(name string) bool {
		return slices.ContainsFunc(interpreter, func(word string) bool { return strings.TrimRight(filepath.Base(word), "0123456789.") == name })
	}
	switch {
	case interpreter == nil:
		return nil
	case slices.ContainsFunc(interpreter, IsPOSIX), uses("python"), uses("fish"):
		return WithScript(interpreter, script, args...)
	case uses("node"): // It cannot open a pipe by its name.
		return withArgs(append(interpreter, "-e", script), args)
	}
	// No flag means "run this text" to all the others: to perl and ruby, -c means
	// "only check it". They get the name of a file, as they would from the kernel.
	end := "END"
	for strings.Contains(script, end) {
		end += end
	}
	text := `exec "$@" ` + Join(append([]string{"/dev/fd/3"}, args...)) + ` 3<<'` + end + "'\n" + strings.TrimSuffix(script, "\n") + "\n" + end
	return append([]string{System, "-c", text, "taskq"}, interpreter...)
}

// ExportedFunction returns a function that script calls and that bash has
// exported to env, or "".
func ExportedFunction(script string, env []string) string {
	var exported []string
	for _, pair := range env {
		if rest, ok := strings.CutPrefix(pair, "BASH_FUNC_"); ok {
			name, _, _ := strings.Cut(rest, "=")
			exported = append(exported, strings.TrimRight(name, "%()"))
		}
	}
	if exported == nil {
		return ""
	}
	for _, command := range Scan(script).Commands {
		if len(command.Words) > 0 && slices.Contains(exported, command.Words[0].In(script)) {
			return command.Words[0].In(script)
		}
	}
	return ""
}
