package jobfile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/job"
)

// mostSearches bounds those for a misspelled name and for a cycle, each of which reads all jobs.
const mostSearches = 10

// need is a name in a job's needs.
type need struct {
	name string
	at   position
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

func (names *nameIndex) hintFor(name string) string {
	otherwise := "needs takes the name of another job"
	switch {
	case names.streamed:
		otherwise = "in a stream, a job can need only those before it"
	case strings.ContainsAny(name, ", "):
		otherwise = "write several needs as a list: needs: [one, two]"
	}
	names.searches++
	if names.searches > mostSearches {
		return otherwise
	}
	return suggest(name, slices.Sorted(maps.Keys(names.targets)), otherwise)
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
			p.failAt(d.nameAt, "give each job a name of its own",
				"the name %.60q is taken by the job on line %d", name, earlier.line)
			return false
		}
		names.targets[name] = t
		return true
	}
	whole := single
	if d.matrix != nil {
		d.members = make([]string, d.matrix.size())
		whole.members = d.members
	}
	if !enter(d.Name, whole) || d.matrix == nil {
		return
	}
	for member, pairs := range d.matrix.combinations() {
		d.members[member] = d.memberTitle(pairs)
		enter(d.members[member], single)
	}
}

// link looks up a draft's needs, for each member of its matrix if they hold one of its variables.
func (p *parser) link(d *draft, names *nameIndex) {
	varies := func(n need) bool {
		_, isName := names.targets[n.name] // A job may really be named so.
		return !isName && d.matrix.varies(n.name)
	}
	if d.matrix == nil || !slices.ContainsFunc(d.needs, varies) {
		d.Needs = p.lookUp(d, d.needs, d.matrix.size(), names)
		return
	}
	before, own := p.failures, slices.Clone(d.needs)
	for _, pairs := range d.matrix.combinations() {
		for i, n := range d.needs {
			if varies(n) {
				own[i].name = substitute(n.name, pairs, asTyped)
				p.spend(n.at, len(own[i].name)/bytesPerValue)
			}
		}
		d.memberNeeds = append(d.memberNeeds, p.lookUp(d, own, 1, names))
		if p.failures > before || p.aborted {
			return
		}
	}
}

// lookUp returns the single jobs that needs stand for, each once. So many of the draft's jobs share the list.
func (p *parser) lookUp(d *draft, needs []need, sharers int, names *nameIndex) (found []string) {
	for _, n := range needs {
		t, known := names.targets[n.name]
		switch {
		case !known && d.UnmatchedGlob != "" && variablesIn(n.name) != nil:
			// The matrix has no values to put in. A Resolver refuses the job if it is to run.
		case !known:
			p.failAt(n.at, names.hintFor(n.name), "no job is named %.60q", n.name)
		case t.repeats:
			p.failAt(n.at, "a job that repeats never ends; need another",
				"%.60q repeats, so it cannot be needed", n.name)
		case names.streamed && t.line == d.Line:
			p.failAt(n.at, "remove this need", "job %.60q needs itself", d.Name)
		case !p.spend(n.at, min(sharers*max(len(t.members), 1), mostValues+1)):
			return nil
		case t.members != nil:
			found = append(found, t.members...)
		default:
			found = append(found, n.name)
		}
		d.needed = append(d.needed, t.draft)
	}
	if len(needs) < 2 {
		return found
	}
	seen := make(map[string]bool, len(found))
	return slices.DeleteFunc(found, func(name string) bool {
		again := seen[name]
		seen[name] = true
		return again
	})
}

// refuseCycles reports a cycle at its last need, drops that need and searches again.
func (p *parser) refuseCycles(drafts []*draft) {
	// Every cycle has a job that needs itself or a later one. Most files have none.
	starts := slices.DeleteFunc(slices.Clone(drafts), func(d *draft) bool {
		return !slices.ContainsFunc(d.needed, func(need *draft) bool { return need != nil && need.Line >= d.Line })
	})
	for range mostSearches {
		_, err := job.NeedsFirst(starts, func(d *draft) []*draft {
			if d == nil {
				return nil
			}
			return d.needed
		})
		found, isCycle := errors.AsType[*job.CycleError[*draft]](err)
		if !isCycle || p.aborted {
			return
		}
		first, last := found.Cycle[0], found.Cycle[len(found.Cycle)-1]
		at := last.needs[slices.Index(last.needed, first)%len(last.needs)].at
		p.failAt(at, "remove one of these needs", "needs form a cycle: %s", describeCycle(found.Cycle))
		for i, need := range last.needed {
			if need == first {
				last.needed[i] = nil
			}
		}
	}
}

func describeCycle(cycle []*draft) string {
	const mostShown = 20
	var names []string
	for _, d := range cycle[:min(len(cycle), mostShown)] {
		names = append(names, shorten(d.Name, 60))
	}
	if len(cycle) > mostShown {
		names = append(names, fmt.Sprintf("(%d more)", len(cycle)-mostShown))
	}
	return strings.Join(append(names, names[0]), " -> ")
}
