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
	// isText is set if only a value of the matrix makes it look like a glob.
	isText bool
}

// edge leads to a job that a draft needs, or only comes after.
type edge struct {
	to         *draft
	at         position
	onlyOrders bool
}

// target is what a name stands for.
type target struct {
	// members is nil unless the name is a matrix's.
	members            []string
	draft              *draft
	line               int
	repeats, isService bool
}

// namesOf returns the single jobs that the target of a key stands for.
func (t target) namesOf(key string) []string {
	switch {
	case t.members != nil:
		return t.members
	case t.draft != nil && t.draft.file.base != "":
		key = t.draft.file.prefix + key[len(t.draft.file.base):]
	}
	return []string{key}
}

// nameIndex holds the names of a project, each after its file's base, or those of a stream so far.
type nameIndex struct {
	targets map[string]target
	// streamed keeps drafts out of the index, which outlives them.
	streamed bool
	searches int
	// sorted holds the keys of targets, once a glob has needed them.
	sorted []string
	// memberless holds the keys of the matrices whose files are missing.
	memberless []string
}

func (names *nameIndex) hintFor(from *place, name string) string {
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
	var candidates []string
	for key := range names.targets {
		if own, isBelow := strings.CutPrefix(key, from.base); isBelow {
			candidates = append(candidates, own)
		}
	}
	if !names.streamed && !strings.HasPrefix(name, "../") && (from.prefix != "" || strings.ContainsAny(name, ":/#")) {
		otherwise = "name a job of another folder by its path, as in ../lib/build"
	}
	slices.Sort(candidates)
	return suggest(name, candidates, otherwise)
}

// matchingMemberless returns the keys of the matrices whose unknown members a name or a glob asks for.
// A Resolver refuses such a job if it is to run.
func (names *nameIndex) matchingMemberless(from *place, glob string) (keys []string) {
	if names.memberless == nil || !strings.Contains(glob, ":") {
		return nil
	}
	fixed := strings.IndexAny(glob, `*?[\:`)
	start := from.keyOf(glob[:fixed])
	for _, key := range names.memberless {
		if rest, shares := strings.CutPrefix(key, start); shares {
			if _, matches := job.MatchMembers(glob[fixed:], rest); matches {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// matching returns the keys that a glob matches. It tries only those that share its fixed start.
func (names *nameIndex) matching(from *place, glob string) (keys []string) {
	keys = names.matchingMemberless(from, glob)
	if names.streamed || !isGlob(glob) {
		return keys
	}
	if names.sorted == nil {
		names.sorted = slices.Sorted(maps.Keys(names.targets))
	}
	fixed := strings.IndexAny(glob, `*?[\`)
	start := from.keyOf(glob[:fixed])
	first, _ := slices.BinarySearch(names.sorted, start)
	for _, key := range names.sorted[first:] {
		rest, shares := strings.CutPrefix(key, start)
		if !shares {
			break
		}
		if matches, _ := job.MatchName(glob[fixed:], rest); matches {
			keys = append(keys, key)
		}
	}
	return keys
}

// names reads those of jobs or of folders. An error calls one of them what.
func (p *parser) names(e entry, what string) []need {
	if isEmpty(e.value) {
		return nil
	}
	var needs []need
	for _, item := range p.items(e.value) {
		if name, ok := p.word(entry{what, item, item}); ok && p.spend(positionOf(item), 2) {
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
	d.Name = p.prefix + d.Name
	single := target{line: d.Line, repeats: d.Repeats(), isService: d.Service}
	if !names.streamed {
		single.draft = d
	}
	enter := func(name string, t target) bool {
		key := p.base + name[len(p.prefix):]
		earlier, taken := names.targets[key]
		if taken && earlier.draft != nil && earlier.draft.file != d.file {
			p.failAt(d.nameAt, "give each job a name of its own",
				"the name %.60q is taken by the job at %s:%d", name, earlier.draft.file.name, earlier.line)
			return false
		}
		if taken {
			p.failAt(d.nameAt, "give each job a name of its own",
				"the name %.60q is taken by the job on line %d", name, earlier.line)
			return false
		}
		names.targets[key] = t
		if d.NoMembers != nil && !names.streamed {
			names.memberless = append(names.memberless, key)
		}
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

func (p *parser) link(d *draft, names *nameIndex) {
	d.Needs, d.memberNeeds = p.linkList(d, d.needs, names, false)
	d.After, d.memberAfter = p.linkList(d, d.after, names, true)
}

// linkList looks up a list of names, for each member of the matrix if they hold one of its variables.
func (p *parser) linkList(d *draft, list []need, names *nameIndex, onlyOrders bool) (shared []string, own [][]string) {
	varies := func(n need) bool {
		_, isName := names.targets[p.keyOf(n.name)] // A job may really be named so.
		return !isName && d.matrix.varies(n.name)
	}
	if d.matrix == nil || !slices.ContainsFunc(list, varies) {
		return p.lookUp(d, list, d.matrix.size(), names, onlyOrders), nil
	}
	before, filled := p.failures, slices.Clone(list)
	for _, n := range list {
		p.checkEdits(n.at, d, n.name)
	}
	for _, pairs := range d.matrix.combinations() {
		if p.failures > before || p.aborted {
			break
		}
		for i, n := range list {
			if varies(n) {
				filled[i].name = substitute(n.name, pairs, asTyped)
				filled[i].isText = !isGlob(substitute(n.name, pairs, func(string) string { return "" }))
				p.spend(n.at, len(filled[i].name)/bytesPerValue)
			}
		}
		own = append(own, p.lookUp(d, filled, 1, names, onlyOrders))
	}
	return nil, own
}

// keysOf returns that of the job which a need names, or those of the other jobs that it matches.
func (p *parser) keysOf(d *draft, n need, names *nameIndex) []string {
	key := p.keyOf(n.name)
	if _, known := names.targets[key]; known {
		return []string{key}
	}
	if n.isText {
		return names.matchingMemberless(&p.place, n.name)
	}
	matches := names.matching(&p.place, n.name)
	p.spend(n.at, len(matches))
	return slices.DeleteFunc(matches, func(key string) bool { return names.targets[key].draft == d })
}

// lookUp returns the single jobs that needs stand for, each once. So many of the draft's jobs share the list.
func (p *parser) lookUp(d *draft, needs []need, sharers int, names *nameIndex, onlyOrders bool) (found []string) {
	parts := 0
	for _, n := range needs {
		keys := p.keysOf(d, n, names)
		// Where the matrix has no values to put in, a Resolver refuses the job if it is to run.
		if len(keys) == 0 && (d.NoMembers == nil || variablesIn(n.name) == nil) {
			p.failAt(n.at, names.hintFor(&p.place, n.name), "no job is named %.60q", n.name)
		}
		for _, key := range keys {
			t := names.targets[key]
			switch {
			case t.repeats:
				p.failAt(n.at, "a job that repeats never ends; need another",
					"%.60q repeats, so it cannot be needed", t.namesOf(key)[0])
			case t.isService && onlyOrders:
				p.failAt(n.at, "use needs", "%.60q is a service, so no job can come after it", t.namesOf(key)[0])
			case names.streamed && t.line == d.Line:
				p.failAt(n.at, "remove this need", "job %.60q needs itself", d.Name)
			case !p.spend(n.at, min(sharers*max(len(t.members), 1), mostValues+1)):
				return nil
			default:
				found, parts = append(found, t.namesOf(key)...), parts+1
			}
			if e := (edge{t.draft, n.at, onlyOrders}); e.to != nil && (d.edges == nil || d.edges[len(d.edges)-1] != e) {
				d.edges = append(d.edges, e)
			}
		}
	}
	if parts < 2 {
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
func refuseCycles(drafts []*draft) {
	// Every cycle has a job that needs itself or a later one. Most files have none.
	starts := slices.DeleteFunc(slices.Clone(drafts), func(d *draft) bool {
		return !slices.ContainsFunc(d.edges, func(e edge) bool { return e.to.order >= d.order })
	})
	for range mostSearches {
		_, err := job.NeedsFirst(starts, func(d *draft) (needed []*draft) {
			for _, e := range d.edges {
				needed = append(needed, e.to)
			}
			return needed
		})
		found, isCycle := errors.AsType[*job.CycleError[*draft]](err)
		if !isCycle {
			return
		}
		last := found.Cycle[len(found.Cycle)-1]
		closes := func(e edge) bool { return e.to == found.Cycle[0] }
		advice := "remove one of these needs"
		if hasAfter(found.Cycle) {
			advice = "remove one of these; after counts as a need here, whichever jobs run"
		}
		last.file.failAt(last.edges[slices.IndexFunc(last.edges, closes)].at, advice,
			"needs form a cycle: %s", describeCycle(found.Cycle))
		last.edges = slices.DeleteFunc(last.edges, closes)
	}
}

func hasAfter(cycle []*draft) bool {
	for i, d := range cycle {
		next := cycle[(i+1)%len(cycle)]
		if slices.ContainsFunc(d.edges, func(e edge) bool { return e.to == next && e.onlyOrders }) {
			return true
		}
	}
	return false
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
