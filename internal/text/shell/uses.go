package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	namedVariable = lazyPattern(`\$\{?[#!]?([A-Za-z_]\w*)|\bprintenv +([A-Za-z_]\w*)`)
	anyName       = lazyPattern(`\b[A-Za-z_]\w*`)
)

// Variables returns the sorted names of all variables that the script may read.
// Those in single quotes count too, since sh -c or eval may expand them.
func (s *Script) Variables() (names []string) {
	for _, match := range namedVariable().FindAllStringSubmatch(s.Text, -1) {
		names = append(names, match[1]+match[2])
	}
	if slices.Contains(s.contexts, Arithmetic) { // There a name needs no $.
		for _, span := range anyName().FindAllStringIndex(s.Text, -1) {
			if s.contexts[span[0]] == Arithmetic {
				names = append(names, s.Text[span[0]:span[1]])
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// RequiredVariables returns the sorted names of those that the script itself
// expands, but never sets and never gives a default or a test as in ${X:-}.
func (s *Script) RequiredVariables() (names []string) {
	if s.Err != nil {
		return nil
	}
	provided := map[string]bool{}
	for node := range syntax.Preorder(s.tree) {
		switch n := node.(type) {
		case *syntax.Assign:
			if n.Name != nil {
				provided[n.Name.Value] = true
			}
		case *syntax.WordIter:
			provided[n.Name.Value] = true
		case *syntax.ParamExp:
			if n.Param == nil || !syntax.ValidName(n.Param.Value) {
				continue
			}
			names = append(names, n.Param.Value)
			if n.Exp != nil && strings.ContainsAny(n.Exp.Op.String(), "-+=?") {
				provided[n.Param.Value] = true
			}
		}
	}
	for _, c := range s.Commands {
		if program := c.Program(); program == "read" || program == "getopts" {
			for _, word := range c.Words {
				provided[word.Text] = true
			}
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return provided[name] })
}

// Files returns the paths that the script may run as programs or scripts, as in
// ./gen.sh and python3 gen.py. They may be absolute, or name no regular file.
// After a cd, a path is given both with and without that directory.
func (s *Script) Files() (paths []string) {
	dir := ""
	for _, c := range s.Commands {
		words := make([]string, len(c.Words))
		for i, word := range c.Words {
			words[i] = Unquote(word.Text)
		}
		if len(words) == 2 && words[0] == "cd" {
			dir = within(dir, words[1])
		}
		for _, file := range filesRunBy(words) {
			paths = append(paths, filepath.Clean(file), within(dir, file))
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return strings.ContainsAny(path, "$`") })
}

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// filesRunBy looks at the words of one command.
func filesRunBy(words []string) (files []string) {
	isOption := func(word string) bool { return word == "" || strings.ContainsAny(word[:1], "-+") }
	// These start the program that follows their own options, numbers and assignments.
	for uses(words[:min(len(words), 1)], "command", "env", "exec", "nice", "nohup", "sudo", "timeout", "xargs") {
		next := slices.IndexFunc(words[1:], func(word string) bool {
			isNumber := strings.IndexAny(word, "0123456789") == 0 && !strings.Contains(word, "/")
			return !isOption(word) && !isNumber && !strings.Contains(word, "=")
		})
		if next < 0 {
			return nil
		}
		words = words[1+next:]
	}
	if len(words) == 0 {
		return nil
	}
	program := words[:1]
	if strings.Contains(words[0], "/") {
		files = append(files, words[0])
	}
	isInterpreter := IsPOSIX(words[0]) || words[0] == "." ||
		uses(program, "source", "fish", "lua", "node", "perl", "php", "python", "Rscript", "ruby", "tclsh")
	for i := 1; i < len(words); i++ {
		switch word, before := words[i], words[i-1]; {
		case before == "-f" && uses(program, "awk", "gawk", "jq", "make", "sed"):
			files = append(files, word)
		case !isInterpreter, isOption(word):
		case isOption(before) && strings.HasSuffix(before, "o"), before == "-W", before == "-X", before == "-I":
			// This is the value of that option.
		case IsPOSIX(words[0]) && isOption(before) && !strings.HasPrefix(before, "--") && strings.Contains(before, "c"):
			return append(files, filesRunBy(strings.Fields(word))...)
		default:
			return append(files, word)
		}
	}
	return files
}

// LooksForProgram reports whether the script asks if a program exists, to which dash says no with status 127.
func (s *Script) LooksForProgram() bool {
	return slices.ContainsFunc(s.Commands, func(c Command) bool {
		return c.Program() == "type" ||
			c.Program() == "command" && len(c.Words) > 2 && strings.Contains(strings.ToLower(c.Words[1].Text), "v") &&
				c.Words[1].Text[0] == '-'
	})
}
