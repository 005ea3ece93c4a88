package jobfile

import (
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/hint"
)

// draft is a job before its needs are looked up and its matrix is expanded.
type draft struct {
	job.Job
	at, nameAt position
	// needs and after are as they were written, and edges lead to the jobs that they name.
	needs, after []need
	edges        []edge
	// file and order place it in its project. They are unset in a stream.
	file  *unit
	order int

	matrix matrix
	// members holds the names of the matrix's jobs, if they have any.
	members []string
	// memberNeeds is nil unless a need holds a matrix variable, and dirVaries false unless dir does.
	memberNeeds, memberAfter [][]string
	dirVaries                bool
	// writtenDir is dir before any variable was replaced.
	writtenDir string
	// asksForCache is set if the job itself says cache: true.
	asksForCache bool
	// isDefaults marks the draft that holds a file's defaults, and is no job.
	isDefaults bool
}

func newDraft(n *yaml.Node, base job.Job) *draft {
	base.Line = n.Line
	return &draft{Job: base, at: positionOf(n), nameAt: positionOf(n)}
}

// appendJobs appends the jobs that a valid draft stands for.
func (d *draft) appendJobs(jobs []job.Job) []job.Job {
	if d.matrix == nil {
		return append(jobs, d.Job)
	}
	var shared []string
	for member, pairs := range d.matrix.combinations() {
		if member == 0 {
			env := overlay(d.Env, pairs)
			shared = env[:len(env)-len(pairs)]
		}
		j := d.Job
		j.Env, j.Matrix = slices.Concat(shared, pairs), d.Name
		j.Inputs, j.Outputs = d.matrix.patternsFor(d.Inputs, pairs), d.matrix.patternsFor(d.Outputs, pairs)
		j.Optional = d.matrix.patternsFor(d.Optional, pairs)
		if d.Depfile != "" {
			j.Depfile = strings.Join(d.matrix.patternsFor([]string{d.Depfile}, pairs), "")
		}
		if d.dirVaries {
			d.setDir(&j, d.memberDir(pairs))
		}
		if d.memberNeeds != nil {
			j.Needs = d.memberNeeds[member]
		}
		if d.memberAfter != nil {
			j.After = d.memberAfter[member]
		}
		if d.Name != "" {
			j.Name = d.members[member]
		} else {
			j.Label = d.memberTitle(pairs)
		}
		jobs = append(jobs, j)
	}
	return jobs
}

// memberDir keeps a value that is empty or an absolute path out of an included file's folder.
func (d *draft) memberDir(pairs []string) string {
	dir := substitute(d.Dir, pairs, asTyped)
	if d.From != nil {
		if own, inFolder := strings.CutPrefix(dir, d.file.folder+"/"); inFolder && (own == "" || filepath.IsAbs(own)) {
			return own
		}
	}
	return dir
}

// memberTitle is such as test:linux,amd64, which needs no quotes in a shell.
func (d *draft) memberTitle(pairs []string) string {
	var title strings.Builder
	title.WriteString(d.Title())
	separator := ":"
	for i, pair := range pairs[len(pairs)-len(d.matrix):] {
		title.WriteString(separator)
		title.WriteString(pair[len(d.matrix[i].name)+1:])
		separator = ","
	}
	return title.String()
}

// valuesPerMember is what each job of the matrix costs in variables, name and paths of its own.
func (d *draft) valuesPerMember() int {
	nameSize := len(d.Title())
	for _, a := range d.matrix {
		longest := slices.MaxFunc(a.pairs, func(x, y string) int { return len(x) - len(y) })
		nameSize += len(longest) - len(a.name)
	}
	values := len(d.Env) + d.matrix.width() + nameSize/bytesPerValue
	for _, text := range slices.Concat(d.Inputs, d.Outputs, []string{d.Dir}) {
		if d.matrix.varies(text) || text != d.Dir {
			values += 1 + (len(text)+strings.Count(text, "$")*nameSize)/bytesPerValue
		}
	}
	return values
}

// job reads an item of a list of jobs.
func (p *parser) job(n *yaml.Node, base job.Job) *draft {
	d := newDraft(n, base)
	p.fill(d, n)
	return d
}

// namedJob reads an entry of a mapping of jobs.
func (p *parser) namedJob(e entry, base job.Job) *draft {
	d := newDraft(e.key, base)
	name, _ := p.word(entry{"name", e.key, e.key})
	if isStrayKey(name, e.value) {
		p.fail(e.key, `indent it under its job, or start the job's first line with "- "; `+
			"if it is a job, give it the key cmd", "this would be a job named %q", name)
		return d
	}
	d.Name = name
	p.fill(d, e.value)
	if d.Name != name {
		p.failAt(d.nameAt, "in a mapping of jobs the key is the name: remove this line",
			"job %.60q has a second name", name)
		d.Name = name
	}
	return d
}

// isStrayKey reports whether an entry among the jobs is rather a key that is not indented enough.
func isStrayKey(name string, value *yaml.Node) bool {
	k := findKey(keyName(name))
	if k == nil || value.Kind == yaml.MappingNode || strings.EqualFold(name, "run") {
		return false
	}
	isSwitch := k.value.schema == booleanSchema && (value.Tag == "!!bool" || value.Value == "yes")
	return !k.has(commonName) || isSwitch
}

func (p *parser) fill(d *draft, n *yaml.Node) {
	if n.Kind != yaml.MappingNode {
		d.Cmd = p.command(entry{"the command", n, n})
		p.checkBareCommand(n)
		p.fillPaths(d, nil)
		return
	}
	entries := p.entries(n, keyName)
	hasCommand := find(entries, "cmd") != nil
	if !hasCommand && !p.isJSON && len(entries) == 1 && !resemblesJobKey(entries[0]) {
		p.fail(n, quoteHint+`; to name a job, give it the keys name and cmd`, "YAML reads this command as a mapping")
		return
	}
	before := p.failures
	for _, e := range entries {
		p.set(d, e)
	}
	p.fillPaths(d, entries)
	if d.matrix != nil {
		p.spend(d.at, d.matrix.size()*d.valuesPerMember())
	}
	if p.failures > before {
		return
	}
	if gathers := len(d.needs) > 0 && d.Name != ""; !hasCommand && !gathers {
		p.fail(n, `add cmd; if these keys belong to the job above, remove the "- "`, "this job has no command")
	}
	for _, e := range entries {
		if k := findKey(e.name); k.check != nil && !e.isUnset() {
			p.report(e.key, k.check(d))
		}
	}
}

// fillPaths waits for all of the keys, since dir and matrix may come in any order.
func (p *parser) fillPaths(d *draft, entries []entry) {
	for _, a := range d.matrix {
		if a.missing != nil { // There is no telling which variables are its columns.
			d.NoMembers, d.matrix = a.missing, nil
			return
		}
	}
	p.expandDir(d, entries)
	d.Dir = p.inFolder(d.Dir)
	p.checkVariables(d, entries)
	p.matchGlobs(d)
}

func find(entries []entry, name string) *entry {
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.name == name }); i >= 0 {
		return &entries[i]
	}
	return nil
}

func resemblesJobKey(e entry) bool {
	name, _, _ := strings.Cut(e.name, ":")
	return hint.Closest(name, append(keyNames(0), "command")) != "" || foreignKey(e.name) != ""
}

func (p *parser) set(d *draft, e entry) {
	if k := findKey(e.name); k == nil {
		p.unknownJobKey(e)
	} else if !e.isUnset() {
		k.value.read(p, d, e)
	}
}

func (p *parser) unknownJobKey(e entry) {
	switch ours := foreignKey(e.name); {
	case e.name == "jobs":
		p.unknownKey(e, nil, "jobs belongs at the top of a jobfile, which on stdin takes --format yaml")
	case ours != "":
		p.unknownKey(e, nil, `did you mean "`+ours+`"?`)
	case isEmpty(e.value) && !strings.Contains(e.name, ":"):
		p.unknownKey(e, keyNames(0), "inside {…} a comma ends a value: quote a command that holds one")
	default:
		p.unknownKey(e, append(keyNames(0), "command"), "a job takes "+strings.Join(keyNames(0), ", "))
	}
}

// needsOutside yields each name in needs and after that leads out of the file's folder.
func (d *draft) needsOutside() iter.Seq[need] {
	return func(yield func(need) bool) {
		for _, n := range append(slices.Clip(d.needs), d.after...) {
			if !strings.HasPrefix(n.name, "../") {
				continue
			}
			for _, pairs := range d.matrix.combinations() {
				if !yield(need{name: substitute(n.name, pairs, asTyped), at: n.at}) {
					return
				}
			}
		}
	}
}
