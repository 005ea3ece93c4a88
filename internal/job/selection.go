package job

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/text/hint"
)

// mostBypassed bounds the needs that take the place of skipped ones.
const mostBypassed = 5_000_000

// Selection says which of a graph's jobs run.
type Selection struct {
	// Names are the jobs asked for. One that is no job's exact name is a glob.
	Names []string
	// Only holds more of them, as globs. With neither, all jobs are asked for.
	Only []string
	// Skip holds globs of jobs to leave out, with what is needed by them alone.
	Skip []string
}

// ErrNoMatch is the cause of an error about a name or a glob that is no job's.
var ErrNoMatch = errors.New("no job matches")

// NamesAny reports whether the selection asks for particular jobs.
func (s Selection) NamesAny() bool { return len(s.Names)+len(s.Only) > 0 }

// Select returns the jobs asked for, and a view of them and all that they need. A
// job that needs a skipped one waits instead for those of its needs that still run.
func (g *Graph) Select(s Selection) (asked []*Node, view View, err error) {
	if !s.NamesAny() && len(s.Skip) == 0 {
		return g.nodes, g.All(), nil
	}
	asked, err = g.asked(s)
	if err != nil {
		return nil, nil, err
	}
	skipped, err := g.matchingAny(s.Skip, true)
	if err != nil {
		return nil, nil, err
	}
	isSkipped := make([]bool, len(g.nodes))
	for _, n := range skipped {
		isSkipped[n.ID] = true
	}
	b := bypass{kept: make([]bool, len(g.nodes)), known: map[int][]*Node{}}
	for n := range reach(asked, func(n *Node) []*Node {
		if isSkipped[n.ID] {
			return nil
		}
		return n.Needs
	}) {
		b.kept[n.ID] = !isSkipped[n.ID]
	}
	for _, n := range g.nodes {
		if b.kept[n.ID] {
			view = append(view, Entry{n, b.waitsOf(n)})
		}
	}
	if b.count > mostBypassed {
		return nil, nil, hint.Errorf("skip fewer jobs",
			"bypassing the skipped jobs takes more than the limit of 5,000,000 needs")
	}
	return asked, view, nil
}

func (g *Graph) asked(s Selection) ([]*Node, error) {
	if !s.NamesAny() {
		return g.nodes, nil
	}
	asked, err := g.matchingAny(s.Only, false)
	if err != nil {
		return nil, err
	}
	matrices := map[string][]*Node{}
	for _, n := range g.nodes {
		if n.Name != "" && n.Matrix != "" {
			matrices[n.Matrix] = append(matrices[n.Matrix], n)
		}
	}
	for _, name := range s.Names {
		matches := matrices[name]
		if n := g.named[name]; n != nil {
			matches = []*Node{n}
		} else if matches == nil {
			matches, err = g.matching(name, false)
		}
		if err != nil {
			return nil, err
		}
		asked = append(asked, matches...)
	}
	return asked, nil
}

func (g *Graph) matchingAny(globs []string, toSkip bool) (all []*Node, err error) {
	for _, glob := range globs {
		matches, err := g.matching(glob, toSkip)
		if err != nil {
			return nil, err
		}
		all = append(all, matches...)
	}
	return all, nil
}

// matching tries the glob on a job's name, its matrix's name or, if it has no name,
// its command. A glob that matches nothing is an error.
func (g *Graph) matching(glob string, toSkip bool) (matches []*Node, err error) {
	var names []string
	for _, n := range g.nodes {
		if n.NoMembers != nil { // It stands for its members, so to skip only some of them leaves it in.
			if values, ok := MatchMembers(glob, n.Title()); ok && (!toSkip || values == "*") {
				matches = append(matches, n)
			}
		}
		spellings := [...]string{n.Name, n.Matrix}
		if n.Name == "" {
			spellings = [...]string{n.Title(), strings.TrimSpace(n.Cmd)}
		}
		for _, name := range spellings {
			if name == "" {
				continue
			}
			names = append(names, name)
			if ok, malformed := MatchName(glob, name); ok {
				matches = append(matches, n)
			} else if malformed != nil {
				err = malformed
			}
		}
	}
	switch {
	case matches != nil:
		return matches, nil
	case err != nil:
		return nil, err
	}
	advice := "--dry-run lists the jobs that run, and --list all of a jobfile's"
	if closest := hint.Closest(glob, names); closest != "" {
		advice = fmt.Sprintf("did you mean %q?", closest)
	}
	isInAFolder := func(name string) bool { matched, _ := matchInFolders(glob, name); return matched }
	if slices.ContainsFunc(names, isInAFolder) {
		advice = fmt.Sprintf("did you mean '**/%s', for that job of every folder?", glob)
	}
	return nil, hint.Errorf(advice, "%w %q", ErrNoMatch, glob)
}

// bypass replaces each need that does not run by those of its own needs that do.
type bypass struct {
	kept []bool
	// known holds, by ID, what stands for a job that does not run. count sums its uses.
	known map[int][]*Node
	count int
}

func (b *bypass) waitsOf(n *Node) []*Node {
	if !slices.ContainsFunc(n.Needs, func(need *Node) bool { return !b.kept[need.ID] }) {
		return n.Needs
	}
	var waits []*Node
	for _, need := range n.Needs {
		further, known := b.known[need.ID]
		switch {
		case b.count > mostBypassed:
			return nil
		case b.kept[need.ID]:
			waits = append(waits, need)
			continue
		case !known:
			further = b.waitsOf(need)
			b.known[need.ID] = further
		}
		waits, b.count = append(waits, further...), b.count+len(further)
	}
	slices.SortFunc(waits, func(a, b *Node) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(waits)
}
