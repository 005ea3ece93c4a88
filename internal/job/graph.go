package job

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"
)

// Node is a job at its place in a Graph.
type Node struct {
	*Job
	// ID numbers the jobs of a graph from 0, in the order of the input.
	ID int
	// Needs are the nodes that Job.Needs names, whether or not they are to run.
	Needs []*Node
	// Earlier are the nodes that Job.After names, whether or not they are to run.
	Earlier []*Node
	// Dependants are the nodes that need this one. Graph.Append leaves them out,
	// since a stream may have any number.
	Dependants []*Node
	// CleanupOf is set in the job that runs another's cleanup command.
	CleanupOf *Node
}

// AllNeeds yields each direct and indirect need once, the nearest first.
func (n *Node) AllNeeds() iter.Seq[*Node] {
	return reach(n.Needs, func(n *Node) []*Node { return n.Needs })
}

// WithNeeds yields the nodes and all that they need, each once.
func WithNeeds(nodes ...*Node) iter.Seq[*Node] {
	return reach(nodes, func(n *Node) []*Node { return n.Needs })
}

// WithDependants yields the nodes and all that need them, each once.
func WithDependants(nodes ...*Node) iter.Seq[*Node] {
	return reach(nodes, func(n *Node) []*Node { return n.Dependants })
}

// reach searches breadth first, without recursion, as a chain of needs may be very long.
func reach(from []*Node, next func(*Node) []*Node) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		seen := map[int]bool{}
		for lists := [][]*Node{from}; len(lists) > 0; lists = lists[1:] {
			for _, n := range lists[0] {
				if seen[n.ID] {
					continue
				}
				if !yield(n) {
					return
				}
				seen[n.ID], lists = true, append(lists, next(n))
			}
		}
	}
}

// Graph links jobs by their needs. NewGraph makes one of jobs that are known at
// once. The zero value is empty, and grows with a stream through Append.
type Graph struct {
	// nodes holds the jobs of NewGraph by ID.
	nodes []*Node

	mu    sync.Mutex
	named map[string]*Node
	size  int
	// unnamed holds those of a stream's unnamed jobs that tell whether it is a
	// stack: its services, up to the first job that is none.
	unnamed []*Node
	// hasService spares the other streams that question.
	hasService bool
}

// NewGraph takes jobs with distinct names and no cycle, as their readers make
// them. It passes over a need that is none of them.
func NewGraph(jobs []Job) *Graph {
	g := &Graph{nodes: make([]*Node, len(jobs)), size: len(jobs)}
	storage := make([]Node, len(jobs))
	for id := range jobs {
		storage[id] = Node{Job: &jobs[id], ID: id}
		g.nodes[id] = &storage[id]
		g.enter(g.nodes[id])
	}
	for _, n := range g.nodes {
		g.link(n)
		for _, need := range n.Needs {
			need.Dependants = append(need.Dependants, n)
		}
	}
	return g
}

// Append adds a job of a stream, which can need only those before it. The graph
// holds on to it only if it has a name.
func (g *Graph) Append(j *Job) *Node {
	g.mu.Lock()
	defer g.mu.Unlock()
	n := &Node{Job: j, ID: g.size}
	g.size++
	g.link(n)
	g.enter(n)
	g.hasService = g.hasService || j.Service
	if last := len(g.unnamed) - 1; j.Name == "" && (last < 0 || g.unnamed[last].Service) {
		g.unnamed = append(g.unnamed, n)
	}
	return n
}

// AppendCleanup adds the job that runs the cleanup command of owner.
func (g *Graph) AppendCleanup(owner *Node) *Node {
	n := g.Append(owner.CleanupJob())
	n.CleanupOf = owner
	return n
}

// Stack is View.Stack for a stream that has ended.
func (g *Graph) Stack() View {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.hasService {
		return nil
	}
	nodes := slices.AppendSeq(slices.Clone(g.unnamed), maps.Values(g.named))
	slices.SortFunc(nodes, func(a, b *Node) int { return a.ID - b.ID })
	return viewOf(nodes).Stack()
}

func (g *Graph) enter(n *Node) {
	if n.Name == "" {
		return
	}
	if g.named == nil {
		g.named = make(map[string]*Node, len(g.nodes))
	}
	g.named[n.Name] = n
}

func (g *Graph) link(n *Node) {
	for _, name := range n.Job.Needs {
		if need := g.named[name]; need != nil {
			n.Needs = append(n.Needs, need)
		}
	}
	for _, name := range n.After {
		if earlier := g.named[name]; earlier != nil {
			n.Earlier = append(n.Earlier, earlier)
		}
	}
}

// IsTemporary reports whether what the job sets up is gone when the run ends, so
// that it has to run whenever a job that needs it does.
func (n *Node) IsTemporary() bool { return n.Service || n.Cleanup != "" }

// Release lets go of a streamed job that has ended, but for what a later job can
// learn from a need: its name, its own needs and what it leaves behind.
func (g *Graph) Release(n *Node) {
	passesOnItsKey := !n.PassesOutputs() && (n.Inputs != nil || n.Outputs != nil)
	if n.Name == "" || n.ID < len(g.nodes) || n.IsTemporary() || passesOnItsKey {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	rest := &Node{ID: n.ID, Job: &Job{Name: n.Name, Dir: n.Dir, Outputs: n.Outputs}}
	if !n.OnlyGathers() {
		rest.Cmd = n.Name // Any text keeps it from passing for a job with no command.
	}
	for _, need := range n.Needs {
		rest.Needs = append(rest.Needs, g.named[need.Name])
	}
	g.named[n.Name] = rest
}

// All returns the jobs of NewGraph.
func (g *Graph) All() View { return viewOf(g.nodes) }

func viewOf(nodes []*Node) View {
	view := make(View, len(nodes))
	for i, n := range nodes {
		view[i] = n.Whole()
	}
	return view
}

// CycleError lists items that each need the next, while the last needs the first.
type CycleError[T comparable] struct{ Cycle []T }

func (e *CycleError[T]) Error() string { return fmt.Sprintf("needs form a cycle of %d", len(e.Cycle)) }

// NeedsFirst returns the items and all that they need, each after its needs. It
// is the one search for cycles, and generic because a reader must refuse one
// before there are jobs. Its error is a *CycleError[T].
func NeedsFirst[T comparable](items []T, needs func(T) []T) ([]T, error) {
	type step struct {
		item T
		left []T
	}
	sorted, onPath := make([]T, 0, len(items)), make(map[T]bool, len(items))
	for path := []step{{left: items}}; ; {
		last := &path[len(path)-1]
		if len(last.left) == 0 {
			if len(path) == 1 {
				return sorted, nil
			}
			sorted, onPath[last.item], path = append(sorted, last.item), false, path[:len(path)-1]
			continue
		}
		item := last.left[0]
		last.left = last.left[1:]
		switch isOnPath, seen := onPath[item]; {
		case isOnPath:
			var cycle []T
			for _, s := range path[1:] {
				cycle = append(cycle, s.item)
			}
			return nil, &CycleError[T]{cycle[slices.Index(cycle, item):]}
		case !seen:
			onPath[item], path = true, append(path, step{item, needs(item)})
		}
	}
}
