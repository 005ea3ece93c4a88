package jobfile

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
)

// replaceVariables replaces each $name and ${name} for which value has an answer.
// A $ after a backslash is left alone.
func replaceVariables(text string, value func(name string) (string, bool)) string {
	var replaced strings.Builder
	for {
		before, after, found := strings.Cut(text, "$")
		if !found {
			return replaced.String() + text
		}
		name, rest := cutName(after)
		replacement, known := "", false
		if isShellName(name) && !strings.HasSuffix(before, `\`) {
			replacement, known = value(name)
		}
		if !known {
			replacement, rest = "$", after
		}
		replaced.WriteString(before + replacement)
		text = rest
	}
}

// cutName splits off the name or {name} that text begins with, if any.
func cutName(text string) (name, rest string) {
	inner, braced := strings.CutPrefix(text, "{")
	rest = strings.TrimLeftFunc(inner, func(r rune) bool { return r <= '~' && isNameCharacter(r) })
	name = inner[:len(inner)-len(rest)]
	if !braced {
		return name, rest
	}
	if beyond, closed := strings.CutPrefix(rest, "}"); closed {
		return name, beyond
	}
	return "", text
}

func variablesIn(text string) (names []string) {
	replaceVariables(text, func(name string) (string, bool) {
		names = append(names, name)
		return "", true
	})
	return names
}

// substitute puts in the values of one member of a matrix, each passed through quote.
func substitute(text string, pairs []string, quote func(string) string) string {
	return replaceVariables(text, func(name string) (string, bool) {
		for _, pair := range pairs {
			if value, found := strings.CutPrefix(pair, name+"="); found {
				return quote(value), true
			}
		}
		return "", false
	})
}

func (d *draft) hasAxis(name string) bool {
	return slices.ContainsFunc(d.axes, func(a axis) bool { return a.name == name })
}

func (d *draft) varies(text string) bool {
	return d.axes != nil && slices.ContainsFunc(variablesIn(text), d.hasAxis)
}

// checkVariables waits for all of the job's keys, since the matrix may come last.
func (p *parser) checkVariables(d *draft, entries []entry) {
	// A directory that is really named so is what the file has always meant.
	d.dirVaries = d.varies(d.Dir) && (strings.HasPrefix(d.Dir, "$") || !isDirectory(d.Dir))
	if after, found := strings.CutPrefix(d.Dir, "$"); found && find(entries, "dir") != nil {
		if name, _ := cutName(after); !d.hasAxis(name) {
			p.refuseDir(find(entries, "dir").value, d.Dir)
		}
	}
	refuseOthers := func(key, pattern string) {
		if names := slices.DeleteFunc(variablesIn(pattern), d.hasAxis); len(names) > 0 {
			p.fail(find(entries, key).value, `only the variables of the job's matrix are; for a $ in a file's name, write \$`,
				"$%.60s is not replaced in %s", names[0], key)
		}
	}
	for _, pattern := range d.Inputs {
		if tree.Variable(pattern) == "" {
			refuseOthers("inputs", pattern)
		}
	}
	for _, pattern := range d.Outputs {
		refuseOthers("outputs", pattern)
	}
}

// globDir is where the globs of the matrix are matched: in dir, or if dir is made
// of their matches, in the part of it that comes before them.
func (p *parser) globDir(d *draft, a *axis) string {
	if !d.dirVaries {
		return d.Dir
	}
	if !slices.Contains(variablesIn(d.Dir), a.name) {
		p.failAt(d.at, sprintf("use $%.60s in dir, or start the command with cd instead", a.name),
			"%.60q has no one directory to be matched in, as dir holds a matrix variable", a.glob)
	}
	fixed, _, _ := strings.Cut(d.Dir, "$")
	return filepath.Dir(fixed + "x")
}

// valuesInPaths is what each member of the matrix costs in paths of its own.
func (d *draft) valuesInPaths(longestValue int) (values int) {
	for _, text := range slices.Concat(d.Inputs, d.Outputs, []string{d.Dir}) {
		if d.varies(text) || text != d.Dir {
			values += 1 + (len(text)+strings.Count(text, "$")*longestValue)/bytesPerValue
		}
	}
	return values
}

// specialize gives a member of the matrix its own paths and needs.
func (d *draft) specialize(j *job.Job, member int, pairs []string) {
	if d.dirVaries {
		j.Dir = substitute(d.Dir, pairs, asTyped)
	}
	if d.memberNeeds != nil {
		j.Needs = d.memberNeeds[member]
	}
	j.Inputs, j.Outputs = d.patternsFor(d.Inputs, pairs), d.patternsFor(d.Outputs, pairs)
}

// patternsFor takes a value for a path, never for a pattern.
func (d *draft) patternsFor(patterns, pairs []string) []string {
	if !slices.ContainsFunc(patterns, d.varies) {
		return patterns
	}
	own := make([]string, 0, len(patterns))
	for _, pattern := range patterns {
		if path := substitute(pattern, pairs, tree.Escape); path != "" && path != "!" {
			own = append(own, path)
		}
	}
	return own
}

// linkMembers is link for a matrix whose members each have needs of their own.
func (p *parser) linkMembers(d *draft, names *nameIndex) {
	written, needed := d.needs, map[*draft]bool{}
	d.needs, d.memberNeeds = nil, make([][]string, d.size)
	for member, pairs := range d.combinations() {
		single := draft{Job: job.Job{Name: d.Name, Line: d.Line}, size: 1, needs: slices.Clone(written)}
		for i, n := range written {
			if d.needVaries(n, names) {
				single.needs[i].name = substitute(n.name, pairs, asTyped)
				p.spend(n.at, len(single.needs[i].name)/bytesPerValue)
			}
		}
		before := p.failures
		p.link(&single, names)
		if p.failures > before || p.aborted {
			return
		}
		d.memberNeeds[member] = single.Needs
		for _, n := range single.needs { // The search for cycles goes by drafts.
			if !needed[n.draft] {
				needed[n.draft], d.needs = true, append(d.needs, n)
			}
		}
	}
}

// needVaries is false for a job that is really named so.
func (d *draft) needVaries(n need, names *nameIndex) bool {
	if !d.varies(n.name) {
		return false
	}
	_, exists := names.targets[n.name]
	return !exists
}
