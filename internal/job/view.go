package job

import "slices"

// View is those jobs of a graph that are to run, in the order of the input.
type View []Entry

// Entry is a job in a View.
type Entry struct {
	*Node
	// Waits are the jobs of the view that must end first. They are its Needs, less
	// any that --skip or a resume leaves out.
	Waits []*Node
}

// Whole is the entry of a job that waits for all its needs.
func (n *Node) Whole() Entry { return Entry{n, n.Needs} }

// WaitNames returns the names of Waits.
func (e Entry) WaitNames() (names []string) {
	if len(e.Waits) == len(e.Job.Needs) && slices.Equal(e.Waits, e.Needs) {
		return e.Job.Needs
	}
	for _, need := range e.Waits {
		names = append(names, need.Name)
	}
	return names
}

// Alone returns a copy of the job that needs only what it waits for, so that it
// can be used without its graph.
func (e Entry) Alone() Job {
	j := *e.Job
	if !slices.Equal(e.Waits, e.Needs) { // Otherwise it may need a job that a queue holds.
		j.Needs = e.WaitNames()
	}
	return j
}

// Jobs returns the job of each entry.
func (v View) Jobs() []*Job {
	jobs := make([]*Job, len(v))
	for i, e := range v {
		jobs[i] = e.Job
	}
	return jobs
}

// IDs returns the length of a table that has a place for the ID of each entry.
func (v View) IDs() int {
	if len(v) == 0 {
		return 0
	}
	return v[len(v)-1].ID + 1
}

// ByID returns such a table of the entries.
func (v View) ByID() []Entry {
	entries := make([]Entry, v.IDs())
	for _, e := range v {
		entries[e.ID] = e
	}
	return entries
}

// NeedsFirst returns the entries, each after all that it waits for.
func (v View) NeedsFirst() []Entry { return v.sorted(func(e Entry) []*Node { return e.Waits }) }

// InRunOrder returns the entries, each after those that it waits for or comes after.
func (v View) InRunOrder() []Entry {
	isLeftOut := func(n *Node) bool { return !v.Has(n.ID) }
	return v.sorted(func(e Entry) []*Node { return slices.DeleteFunc(slices.Concat(e.Waits, e.Earlier), isLeftOut) })
}

func (v View) sorted(before func(Entry) []*Node) []Entry {
	nodes, byID := make([]*Node, len(v)), v.ByID()
	for i, e := range v {
		nodes[i] = e.Node
	}
	nodes, _ = NeedsFirst(nodes, func(n *Node) []*Node { return before(byID[n.ID]) }) // A graph has no cycle.
	sorted := make([]Entry, len(nodes))
	for i, n := range nodes {
		sorted[i] = byID[n.ID]
	}
	return sorted
}

// Goals returns what the view is for: the jobs that no other waits for. One that
// standsForNeeds is no goal, and does not keep its needs from being goals.
func (v View) Goals(standsForNeeds func(*Job) bool) View {
	needed := make([]bool, v.IDs())
	for _, e := range slices.Backward(v.NeedsFirst()) {
		if needed[e.ID] || !standsForNeeds(e.Job) {
			for _, need := range e.Waits {
				needed[need.ID] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(v), func(e Entry) bool { return needed[e.ID] || standsForNeeds(e.Job) })
}

// Stack returns the goals if all of them are services, and otherwise nil. Such a
// run lasts until a signal.
func (v View) Stack() View {
	if !slices.ContainsFunc(v, func(e Entry) bool { return e.Service }) {
		return nil
	}
	goals := v.Goals((*Job).OnlyGathers)
	if slices.ContainsFunc(goals, func(e Entry) bool { return !e.Service }) {
		return nil
	}
	return goals
}

// Has reports whether the job with that ID is in the view.
func (v View) Has(id int) bool {
	_, found := slices.BinarySearchFunc(v, id, func(e Entry, id int) int { return e.ID - id })
	return found
}
