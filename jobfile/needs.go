package jobfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/taskq/taskq/internal/text/hint"
)

// mostSuggestions bounds the searches for a misspelled name, each of which reads all names.
const mostSuggestions = 10

// need is a name in a job's needs.
type need struct {
	name string
	at   position
	// draft is the job that it was found to name, except in a stream.
	draft *draft
}

// target is what a name stands for.
type target struct {
	// members is nil unless the name is a matrix's.
	members []string
	draft   *draft
	line    int
	repeats bool
}

// nameIndex holds the names of a file, or those of a stream so far.
type nameIndex struct {
	targets map[string]target
	// streamed keeps drafts out of the index, which outlives them.
	streamed bool
	searches int
}

func (p *parser) needs(e entry) []need {
	if isEmpty(e.value) {
		return nil
	}
	var needs []need
	for _, item := range p.items(e.value) {
		if name, ok := p.word(entry{"a need", item, item}); ok && p.spend(positionOf(item), 2) {
			needs = append(needs, need{name: name, at: positionOf(item)})
		}
	}
	return needs
}

// defaultNames reads the top-level key default.
func (p *parser) defaultNames(e entry) []need {
	if e.value.Kind == yaml.MappingNode {
		p.fail(e.key, `did you mean "defaults"?`, "default names jobs, and cannot be a mapping")
		return nil
	}
	if isNull(e.value) {
		return nil
	}
	return p.needs(e)
}

// declare enters the names of a draft and of its members.
func (p *parser) declare(d *draft, names *nameIndex) {
	if d.Name == "" || p.aborted {
		return
	}
	single := target{line: d.Line, repeats: d.Repeats()}
	if !names.streamed {
		single.draft = d
	}
	enter := func(name string, t target) bool {
		earlier, taken := names.targets[name]
		if taken {
			p.failAt(d.nameAt, "give each job a name of its own", "the name %.60q is taken by the job on line %d", name, earlier.line)
			return false
		}
		names.targets[name] = t
		return true
	}
	whole := single
	if d.axes != nil {
		d.members = make([]string, d.size)
		whole.members = d.members
	}
	if !enter(d.Name, whole) || d.axes == nil {
		return
	}
	for member, pairs := range d.combinations() {
		d.members[member] = d.memberTitle(pairs)
		enter(d.members[member], single)
	}
}

// link looks up a draft's needs and fills in Needs.
func (p *parser) link(d *draft, names *nameIndex) {
	if slices.ContainsFunc(d.needs, func(n need) bool { return d.needVaries(n, names) }) {
		p.linkMembers(d, names)
		return
	}
	for i, n := range d.needs {
		t, known := names.targets[n.name]
		switch {
		case !known && d.UnmatchedGlob != "" && variablesIn(n.name) != nil:
			// The matrix has no values to put in. A Resolver refuses the job if it is to run.
		case !known:
			p.failAt(n.at, names.hintFor(n.name), "no job is named %.60q", n.name)
		case t.repeats:
			p.failAt(n.at, "a job that repeats never ends; need another", "%.60q repeats, so it cannot be needed", n.name)
		case names.streamed && t.line == d.Line:
			p.failAt(n.at, "remove this need", "job %.60q needs itself", d.Name)
		case !p.spend(n.at, min(d.size*max(len(t.members), 1), mostValues+1)):
			return
		case t.members != nil:
			d.Needs = append(d.Needs, t.members...)
		default:
			d.Needs = append(d.Needs, n.name)
		}
		d.needs[i].draft = t.draft
	}
	if len(d.needs) > 1 {
		seen := make(map[string]bool, len(d.Needs))
		d.Needs = slices.DeleteFunc(d.Needs, func(name string) bool {
			again := seen[name]
			seen[name] = true
			return again
		})
	}
}

func (names *nameIndex) hintFor(name string) string {
	otherwise := "needs takes the name of another job"
	switch {
	case names.streamed:
		otherwise = "in a stream, a job can need only those before it"
	case strings.ContainsAny(name, ", "):
		otherwise = "write several needs as a list: needs: [one, two]"
	}
	names.searches++
	if names.searches > mostSuggestions {
		return otherwise
	}
	return suggest(name, slices.Sorted(maps.Keys(names.targets)), otherwise)
}

// visit is how far the search for cycles has come with a draft.
type visit uint8

const (
	unvisited visit = iota
	onPath
	finished
)

// step is a draft on the search path, and how many of its needs have been followed.
type step struct {
	*draft
	followed int
}

// findCycles searches depth first, with a stack of its own as a chain may be long.
func (p *parser) findCycles(drafts []*draft) {
	var path []step
	for _, start := range drafts {
		if start.visit == unvisited {
			start.visit, path = onPath, append(path, step{draft: start})
		}
		for len(path) > 0 && !p.aborted && !p.full() {
			last := &path[len(path)-1]
			if last.followed == len(last.needs) {
				last.visit, path = finished, path[:len(path)-1]
				continue
			}
			n := last.needs[last.followed]
			last.followed++
			switch {
			case n.draft == nil:
			case n.draft.visit == unvisited:
				n.draft.visit, path = onPath, append(path, step{draft: n.draft})
			case n.draft.visit == onPath && p.spend(n.at, len(path)/bytesPerValue):
				cycle := path[slices.IndexFunc(path, func(s step) bool { return s.draft == n.draft }):]
				p.failAt(n.at, "remove one of these needs", "needs form a cycle: %s", describeCycle(cycle))
			}
		}
	}
}

func describeCycle(cycle []step) string {
	const mostShown = 20
	var names []string
	for _, s := range cycle[:min(len(cycle), mostShown)] {
		names = append(names, shorten(s.Name, 60))
	}
	if len(cycle) > mostShown {
		names = append(names, fmt.Sprintf("(%d more)", len(cycle)-mostShown))
	}
	return strings.Join(append(names, names[0]), " -> ")
}

// suggest returns a hint that names the candidate closest to word, if one is close.
func suggest(word string, candidates []string, otherwise string) string {
	if closest := hint.Closest(word, candidates); closest != "" {
		return fmt.Sprintf("did you mean %q?", closest)
	}
	return otherwise
}
