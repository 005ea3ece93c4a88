package jobfile

import (
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/dotenv"
	"github.com/taskq/taskq/internal/text/hint"
)

func (p *parser) addEnv(d *draft, e entry) {
	if own := p.env(e); len(own) > 0 && p.spend(d.at, len(d.Env)) {
		d.Env = overlay(d.Env, own)
	}
}

// env reads a mapping of variables, or a list of NAME=value.
func (p *parser) env(section entry) []string {
	pairs := make([]string, 0, len(section.value.Content)/2)
	add := func(n *yaml.Node, name, value string) {
		if wantsExpansion(name, value) {
			p.fail(n, hint.Sprintf(`set it in the command: export %.60s="%.200s"; …`, name, value),
				"env values are not expanded, so %.60s would hold the text %.60q", name, value)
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
			add(e.value, e.name, p.variable(e))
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
		path, _ := p.word(entry{"env_file", item, item})
		d.UnreadEnvFiles = append(d.UnreadEnvFiles, job.EnvFile{Path: path, InDir: !d.isDefaults})
	}
}

// Resolver completes the jobs that are about to run. Reading a jobfile leaves
// that to it, so that a missing file stops only the jobs which use it. The zero
// value is ready, and serves the jobs of one input.
type Resolver struct {
	merged map[string][]string
	paths  []string
}

// EnvFiles returns the paths of the files that it has read.
func (r *Resolver) EnvFiles() []string { return r.paths }

// Resolve adds the variables of the job's env files to its Env. It also refuses
// a job whose matrix has a glob that matched nothing.
func (r *Resolver) Resolve(j *job.Job) error {
	if j.UnmatchedGlob != "" {
		return hint.Errorf("a glob is matched as the jobfile is read, in the job's dir",
			"job %q would never run: no file matches %q", j.Title(), j.UnmatchedGlob)
	}
	if len(j.UnreadEnvFiles) == 0 {
		return nil
	}
	fromFiles, err := r.read(j)
	if err != nil {
		return err
	}
	j.Env, j.UnreadEnvFiles = overlay(fromFiles, j.Env), nil
	return nil
}

// ResolveAll is Resolve for jobs that are all held at once, which bounds their variables.
func (r *Resolver) ResolveAll(jobs []*job.Job) error {
	values := 0
	for _, j := range jobs {
		merges := len(j.UnreadEnvFiles) > 0 && len(j.Env) > 0
		if err := r.Resolve(j); err != nil {
			return err
		}
		if merges { // Other jobs share one list.
			values += len(j.Env)
		}
		if values > mostValues {
			return hint.Errorf(streamHint,
				"the env files give the jobs more than the limit of 5,000,000 variables in all")
		}
	}
	return nil
}

// read merges a job's files, and notes their paths in it. Each can refer to the
// variables of those before it, so what is remembered is the result of each whole sequence.
func (r *Resolver) read(j *job.Job) (merged []string, err error) {
	sequence := ""
	for _, file := range j.UnreadEnvFiles {
		path := file.Path
		if file.InDir && !filepath.IsAbs(path) {
			path = filepath.Join(j.Dir, path)
		}
		if path != "" {
			j.EnvFiles = append(j.EnvFiles, path)
		}
		sequence += path + "\x00"
		if _, known := r.merged[sequence]; !known {
			pairs := file.Pairs
			if path != "" {
				r.paths = append(r.paths, path)
				pairs, err = dotenv.ReadAfter(merged, path)
			}
			if err != nil {
				return nil, err
			}
			remember(&r.merged, sequence, overlay(merged, pairs))
		}
		merged = r.merged[sequence]
	}
	return merged, nil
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
