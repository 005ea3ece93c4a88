package jobfile

import (
	"slices"
	"strings"
	"unicode"

	"github.com/taskq/taskq/internal/files/tree"
)

func isNameCharacter(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// isWordCharacter is true of those in the name of a key, an anchor or a resource.
func isWordCharacter(r rune) bool { return isNameCharacter(r) || r == '-' }

func isShellCharacter(r rune) bool { return r <= '~' && isNameCharacter(r) }

func isShellName(name string) bool {
	return name != "" && (name[0] < '0' || name[0] > '9') && strings.TrimLeftFunc(name, isShellCharacter) == ""
}

// cutWhile splits text after its leading matches, and drops the spaces there.
func cutWhile(text string, matches func(rune) bool) (head, rest string) {
	rest = strings.TrimLeftFunc(text, matches)
	return text[:len(text)-len(rest)], strings.TrimLeftFunc(rest, unicode.IsSpace)
}

// replaceVariables replaces each $name, ${name} and ${name…} for which value has an answer.
// A $ after a backslash is left alone.
func replaceVariables(text string, value func(name, edit string) (string, bool)) string {
	var replaced strings.Builder
	for {
		before, after, found := strings.Cut(text, "$")
		if !found {
			return replaced.String() + text
		}
		name, edit, rest := cutName(after)
		replacement, known := "", false
		if isShellName(name) && !strings.HasSuffix(before, `\`) {
			replacement, known = value(name, edit)
		}
		if !known {
			replacement, rest = "$", after
		}
		replaced.WriteString(before + replacement)
		text = rest
	}
}

// cutName splits off the name or {name…} that text begins with, if any. Edit is what follows the name in the braces.
func cutName(text string) (name, edit, rest string) {
	inner, braced := strings.CutPrefix(text, "{")
	rest = strings.TrimLeftFunc(inner, isShellCharacter)
	name = inner[:len(inner)-len(rest)]
	if !braced {
		return name, "", rest
	}
	if edit, beyond, closed := strings.Cut(rest, "}"); closed {
		return name, edit, beyond
	}
	return "", "", text
}

func variablesIn(text string) (names []string) {
	replaceVariables(text, func(name, _ string) (string, bool) {
		names = append(names, name)
		return "", true
	})
	return names
}

// substitute puts in the values of one member of a matrix, each passed through quote.
func substitute(text string, pairs []string, quote func(string) string) string {
	return replaceVariables(text, func(name, edit string) (string, bool) {
		for _, pair := range pairs {
			if value, found := strings.CutPrefix(pair, name+"="); found && isEdit(edit) {
				return quote(applyEdit(value, edit)), true
			}
		}
		return "", false
	})
}

// checkVariables refuses a variable in a path unless the matrix has it.
func (p *parser) checkVariables(d *draft, entries []entry) {
	// A directory may really have a $ in its name.
	d.dirVaries = d.matrix.varies(d.Dir) && (strings.HasPrefix(d.Dir, "$") || !isDirectory(d.Dir))
	if d.dirVaries {
		p.checkEdits(d.at, d, d.Dir)
	}
	refuseOthers := func(key, pattern string) {
		p.checkEdits(positionOf(find(entries, key).value), d, pattern)
		if names := slices.DeleteFunc(variablesIn(pattern), d.matrix.has); len(names) > 0 {
			p.fail(find(entries, key).value,
				`only the variables of the job's matrix are; for a $ in a file's name, write \$`,
				"$%.60s is not replaced in %s", names[0], key)
		}
	}
	for _, pattern := range d.Inputs {
		if tree.Variable(pattern) == "" {
			refuseOthers("inputs", pattern)
		}
	}
	if d.Depfile != "" {
		refuseOthers("depfile", d.Depfile)
	}
	for _, pattern := range d.Outputs {
		refuseOthers("outputs", pattern)
	}
}

// checkEdits refuses a form of the shell that is not carried out for a variable of the matrix.
func (p *parser) checkEdits(at position, d *draft, text string) {
	replaceVariables(text, func(name, edit string) (string, bool) {
		if d.matrix.has(name) && !isEdit(edit) {
			p.failAt(at, "the forms are ${name%x}, ${name#x} and ${name/x/y}, or doubled, "+
				`with no variable, quote or [:class:] inside; write \ before a literal [, & or ~`,
				"%.60s cannot be worked out", "${"+name+edit+"}")
		}
		return "", true
	})
}
