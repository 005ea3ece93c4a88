package jobfile

import (
	"iter"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/taskq/taskq/internal/job"
)

const matrixHint = "give each variable its values, as in matrix: {os: [linux, darwin]}"

// axis is one variable of a matrix.
type axis struct {
	name string
	// pairs holds NAME=value for each value.
	pairs []string
	// glob, if set, gives the values once the job's directory is known.
	glob string
}

// matrix returns the axes and the number of combinations, capped just over the limit.
func (p *parser) matrix(section entry) (axes []axis, size int) {
	if section.value.Kind != yaml.MappingNode || len(section.value.Content) == 0 {
		p.fail(section.key, matrixHint, "matrix must be a mapping of variables to lists")
		return nil, 1
	}
	size, before := 1, p.failures
	for _, e := range p.entries(section.value, asTyped) {
		if !isShellName(e.name) {
			p.fail(e.key, "use letters, digits and _, and no digit first", "a shell cannot read a variable named %.60q", e.name)
		}
		if e.value.Kind == yaml.MappingNode {
			axes = append(axes, axis{name: e.name, glob: p.globPattern(e)})
			continue
		}
		a := axis{name: e.name, pairs: p.axisPairs(e)}
		axes, size = append(axes, a), int(min(int64(size)*int64(len(a.pairs)), mostJobs+1))
	}
	if size > mostJobs {
		p.abort(positionOf(section.key), streamHint, "this matrix makes more than the limit of 200,000 jobs")
	}
	if p.aborted || p.failures > before {
		return nil, 1
	}
	return axes, size
}

func (p *parser) axisPairs(e entry) []string {
	if isEmpty(e.value) || e.value.Kind == yaml.SequenceNode && len(e.value.Content) == 0 {
		p.fail(e.key, matrixHint, "%.60s has no values, so the job would never run", e.name)
		return nil
	}
	if e.value.Kind == yaml.ScalarNode && e.value.Style == 0 && strings.Contains(e.value.Value, ",") {
		p.fail(e.value, "put [ ] around a list, or quotes around a single value", "%.60s has one value, with a comma in it", e.name)
	}
	if list := e.value.Content; (e.name == "include" || e.name == "exclude") && len(list) > 0 && list[0].Kind == yaml.MappingNode {
		p.fail(e.key, "write a job for each group of combinations", "a matrix has no %s: it makes every combination", e.name)
		return nil
	}
	var pairs []string
	seen := map[string]bool{}
	for _, item := range p.items(e.value) {
		value := p.variable(entry{"a value of a matrix", item, item})
		if !p.spend(positionOf(item), 1+len(e.name)/bytesPerValue) {
			return nil
		}
		if seen[value] && item.Kind == yaml.ScalarNode {
			p.fail(item, "remove one", "%.60s has the value %.60q twice", e.name, value)
		}
		seen[value], pairs = true, append(pairs, e.name+"="+value)
	}
	return pairs
}

func isShellName(name string) bool {
	return name != "" && (name[0] < '0' || name[0] > '9') &&
		!strings.ContainsFunc(name, func(r rune) bool { return r > '~' || !isNameCharacter(r) })
}

// valuesPerMember is what each job of the matrix costs in variables and name.
func (d *draft) valuesPerMember() int {
	nameSize := len(d.Title())
	for _, a := range d.axes {
		longest := slices.MaxFunc(a.pairs, func(x, y string) int { return len(x) - len(y) })
		nameSize += len(longest) - len(a.name)
	}
	return len(d.Env) + len(d.axes) + nameSize/bytesPerValue + d.valuesInPaths(nameSize)
}

// combinations yields the pairs of each member, the last axis varying fastest.
// The slice is reused.
func (d *draft) combinations() iter.Seq2[int, []string] {
	return func(yield func(int, []string) bool) {
		pairs := make([]string, len(d.axes))
		for member := range d.size {
			rest := member
			for i, a := range slices.Backward(d.axes) {
				pairs[i], rest = a.pairs[rest%len(a.pairs)], rest/len(a.pairs)
			}
			if !yield(member, pairs) {
				return
			}
		}
	}
}

// memberTitle is such as test:linux,amd64, which needs no quotes in a shell.
func (d *draft) memberTitle(pairs []string) string {
	var title strings.Builder
	title.WriteString(d.Title())
	separator := ":"
	for i, pair := range pairs {
		title.WriteString(separator)
		title.WriteString(pair[len(d.axes[i].name)+1:])
		separator = ","
	}
	return title.String()
}

// appendJobs appends the jobs that a valid draft stands for.
func (d *draft) appendJobs(jobs []job.Job) []job.Job {
	if d.axes == nil {
		return append(jobs, d.Job)
	}
	var shared []string
	for member, pairs := range d.combinations() {
		if member == 0 {
			env := overlay(d.Env, pairs)
			shared = env[:len(env)-len(pairs)]
		}
		j := d.Job
		j.Env, j.Matrix = slices.Concat(shared, pairs), d.Name
		d.specialize(&j, member, pairs)
		if d.Name != "" {
			j.Name = d.members[member]
		} else {
			j.Label = d.memberTitle(pairs)
		}
		jobs = append(jobs, j)
	}
	return jobs
}
