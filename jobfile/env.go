package jobfile

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/dotenv"
	"github.com/taskq/taskq/internal/text/hint"
)

// addEnv lays a section over the draft's variables, and under those of the flags.
func (p *parser) addEnv(d *draft, e entry) {
	own := p.env(e)
	if len(own) == 0 || !p.spend(d.at, len(d.Env)+len(d.EnvTemplates)) {
		return
	}
	isTemplate := func(pair string) bool { return needsExpansion(pair[len(variableOf(pair))+1:]) }
	if p.isStream || len(d.EnvTemplates) == 0 && !slices.ContainsFunc(own, isTemplate) {
		d.Env = overlay(overlay(d.Env, own), p.flagEnv)
		return
	}
	earlier := overlay(d.Env, p.flagEnv)
	earlier = earlier[:len(earlier)-len(p.flagEnv)]
	d.EnvTemplates, d.Env = slices.Concat(d.EnvTemplates, earlier, own), p.flagEnv
}

// expandDir is done as the file is read, since globs and dependants look in the
// directory. It leaves the variables of the matrix for each member to replace.
func (p *parser) expandDir(d *draft, entries []entry) {
	d.writtenDir = d.Dir
	if d.Dir == "~" {
		d.Dir = "~/"
	}
	if p.isStream || !needsExpansion(d.Dir) {
		return
	}
	var fromFlags []string
	for _, file := range d.UnreadEnvFiles {
		fromFlags = append(fromFlags, file.Pairs...)
	}
	fixed := slices.Clone(d.Env)
	for _, a := range d.matrix {
		for _, name := range append(slices.Clip(a.columns), a.name) {
			fixed = append(fixed, name+"=${"+name+"}")
		}
	}
	template := replaceVariables(d.Dir, func(name, edit string) (string, bool) {
		return `\${` + name + edit + "}", d.matrix.has(name)
	})
	if d.matrix.varies(d.Dir) && isDirectory(d.Dir) || !p.spend(d.at, len(fromFlags)+len(fixed)+len(d.EnvTemplates)) {
		return // A directory may really have a $ in its name.
	}
	dirWith := func(computed string) (string, error) {
		compute := func(*dotenv.Variables, string) (string, error) { return computed, nil }
		variables, _ := expandAll(fromFlags, d.EnvTemplates, fixed, compute) // One that fails is left out.
		return expand(variables, "dir", template)
	}
	dir, err := dirWith(computedMark)
	if slices.ContainsFunc(d.EnvTemplates, isComputed) {
		// If it rests on such a value, however indirectly, another value gives another result.
		if other, _ := dirWith(""); other != dir {
			at := d.at
			if e := find(entries, "dir"); e != nil {
				at = positionOf(e.value)
			}
			p.failAt(at, "start the command with cd instead",
				"dir %.60s cannot use a value that {sh: …} computes", d.Dir)
			return
		}
	}
	if err != nil {
		d.Fault = err
		return
	}
	d.setDir(&d.Job, dir)
}

// setDir takes a dir whose variables have been replaced. An empty one would run the job among the wrong files.
func (d *draft) setDir(j *job.Job, dir string) {
	if dir == "" {
		j.Fault = hint.Errorf("give the variable a value, which may be a dot", "dir %.60s is empty", d.writtenDir)
		return
	}
	j.Dir = dir
}

// env reads a mapping of variables, or a list of NAME=value.
func (p *parser) env(section entry) []string {
	pairs := make([]string, 0, len(section.value.Content)/2)
	add := func(n *yaml.Node, name, value string) {
		if p.isStream && wantsExpansion(name, value) {
			p.fail(n, hint.Sprintf(`set it in the command: export %.60s="%.200s"; …`, name, value),
				"JSON Lines are not expanded, so %.60s would hold the text %.60q", name, value)
		}
		pairs = append(pairs, name+"="+value)
	}
	switch {
	case isEmpty(section.value):
	case section.value.Kind == yaml.MappingNode:
		for _, e := range p.entries(section.value, asTyped) {
			if e.name == "" || strings.ContainsAny(e.name, "= \t\n\x00") {
				p.fail(e.key, "write NAME: value", "%.60q cannot be the name of a variable", e.name)
			}
			if e.value.Kind == yaml.MappingNode {
				pairs = append(pairs, e.name+"="+computedMark+p.computed(e))
			} else {
				add(e.value, e.name, p.variable(e))
			}
		}
	default:
		seen := map[string]bool{}
		for _, item := range p.items(section.value) {
			text, ok := p.text(entry{"an item of env", item, item})
			name, value, isPair := strings.Cut(text, "=")
			switch {
			case !ok:
			case !isPair || name == "" || strings.ContainsAny(name, " \t\n"):
				p.fail(item, "write NAME: value on a line under env", "%.60q does not set a variable", text)
			case seen[name]:
				p.fail(item, "remove one", "env sets %.60s twice", name)
			case item == section.value && strings.ContainsAny(value, " \t\n"):
				p.fail(item, "write each as NAME: value on a line under env", "env must be a mapping or a list")
			default:
				seen[name] = true
				add(item, name, value)
			}
		}
	}
	return pairs
}

// computedMark begins a template that is a command. No text can hold it.
const computedMark = "\x00"

// computed reads {sh: COMMAND}.
func (p *parser) computed(variable entry) string {
	entries := p.entries(variable.value, keyName)
	if len(entries) != 1 || entries[0].name != "sh" || p.isStream {
		p.fail(variable.value, "if that is text, put it in quotes; in a jobfile, {sh: COMMAND} computes it",
			"%.60s must be a single value, not a mapping", variable.name)
		return ""
	}
	return p.command(entries[0])
}

// variable reads the value of a variable, which may be empty.
func (p *parser) variable(e entry) string {
	value, ok := p.text(e)
	if ok && isEmpty(e.value) {
		rest := strings.TrimLeft(p.source.restOfLine(positionOf(e.value)), " \t")
		if len(rest) > 1 && rest[0] == '#' && rest[1] != ' ' {
			p.fail(e.key, `put the value in quotes, or write "" for an empty one`,
				"YAML reads %.60q as a comment", rest)
		}
	}
	return value
}

// wantsExpansion reports whether a variable's value was written as if a shell were to read it.
func wantsExpansion(name, value string) bool {
	_, rest, found := strings.Cut(value, "$")
	for ; found; _, rest, found = strings.Cut(rest, "$") {
		if used, _ := cutWhile(strings.TrimPrefix(rest, "{"), isNameCharacter); used == name || name == "PATH" {
			return true
		}
	}
	return false
}

func (p *parser) addEnvFiles(d *draft, e entry) {
	if isEmpty(e.value) {
		return
	}
	items := p.items(e.value)
	if !p.spend(d.at, 4*(len(d.UnreadEnvFiles)+len(items))) {
		return
	}
	d.UnreadEnvFiles = slices.Clip(d.UnreadEnvFiles)
	for _, item := range items {
		file := job.EnvFile{InDir: !d.isDefaults}
		if item.Kind == yaml.MappingNode {
			entries := p.entries(item, keyName)
			if len(entries) != 1 || entries[0].name != "optional" {
				p.fail(item, "write a path, or {optional: PATH} for one that may be missing", "this names no env file")
				continue
			}
			item, file.Optional = entries[0].value, true
		}
		file.Path, _ = p.word(entry{"env_file", item, item})
		if d.isDefaults {
			file.Path = p.inFolder(file.Path)
		}
		d.UnreadEnvFiles = append(d.UnreadEnvFiles, file)
	}
}

// overlay returns the pairs of base that top does not name, and then top's.
func overlay(base, top []string) []string {
	switch {
	case len(top) == 0:
		return base
	case len(base) == 0:
		return top
	}
	replaced := make(map[string]bool, len(top))
	for _, pair := range top {
		replaced[variableOf(pair)] = true
	}
	merged := make([]string, 0, len(base)+len(top))
	for _, pair := range base {
		if !replaced[variableOf(pair)] {
			merged = append(merged, pair)
		}
	}
	return append(merged, top...)
}

func variableOf(pair string) string {
	name, _, _ := strings.Cut(pair, "=")
	return name
}
