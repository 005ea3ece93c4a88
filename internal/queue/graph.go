package queue

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/hint"
)

// graph is the jobs of an add, and those in the queue that they need.
type graph struct {
	added  map[Text]*addition
	stored map[Text]*Record
}

// arrange checks the needs of an add. It returns the jobs with each after its needs
// and otherwise in order, and with the priorities that they inherit from each other.
func (q Queue) arrange(ctx context.Context, jobs []addition) ([]addition, error) {
	if !slices.ContainsFunc(jobs, func(job addition) bool { return len(job.Spec.Needs) > 0 }) {
		return jobs, nil
	}
	g := graph{added: make(map[Text]*addition, len(jobs)), stored: map[Text]*Record{}}
	for i := range jobs {
		job := &jobs[i]
		job.Spec.Needs = slices.Compact(slices.Sorted(slices.Values(job.Spec.Needs)))
		g.added[job.Name] = job
	}
	if err := g.readNeeds(ctx, q, jobs); err != nil {
		return nil, err
	}
	for i := range jobs {
		if err := g.checkNeeds(&jobs[i]); err != nil {
			return nil, Refuse(err)
		}
	}
	order, err := g.byDepth(namesOfAdditions(jobs))
	if err != nil {
		return nil, err
	}
	arranged := make([]addition, len(jobs))
	for i, name := range slices.Backward(order) {
		job := g.added[Text(name)]
		for _, name := range job.Spec.Needs {
			if need := g.added[name]; need != nil && need.priority() < job.priority() {
				need.Inherited = new(job.priority())
			}
		}
		arranged[i] = *job
	}
	return arranged, nil
}

// readNeeds reads the needs that are not in the add. Theirs matter only if a way
// could lead back from them to one of its jobs.
func (g *graph) readNeeds(ctx context.Context, q Queue, jobs []addition) error {
	var wanted []string
	want := func(needs []Text) {
		for _, name := range needs {
			if _, known := g.stored[name]; !known && g.added[name] == nil {
				g.stored[name], wanted = nil, append(wanted, string(name))
			}
		}
	}
	for i := range jobs {
		want(jobs[i].Spec.Needs)
	}
	mayFormCycle := false
	for piece := range slices.Chunk(namesOfAdditions(jobs), jobsPerStep) {
		if len(wanted) == 0 || mayFormCycle {
			break
		}
		needed, err := q.Needed(ctx, piece...)
		if err != nil {
			return err
		}
		mayFormCycle = needed
	}
	for len(wanted) > 0 {
		records, err := q.Find(ctx, wanted...)
		if err != nil {
			return err
		}
		wanted = nil
		for _, record := range slices.DeleteFunc(records, func(r *Record) bool { return r == nil }) {
			g.stored[record.Name] = record
			if mayFormCycle {
				want(record.Spec.Needs)
			}
		}
	}
	return nil
}

// NeedsFirst returns the names with each job after those among them that it needs.
func (q Queue) NeedsFirst(ctx context.Context, names []string) ([]string, error) {
	records, err := q.Find(ctx, names...)
	if err != nil {
		return nil, err
	}
	g := graph{stored: make(map[Text]*Record, len(names))}
	for i, name := range names {
		g.stored[Text(name)] = records[i]
	}
	return g.byDepth(names)
}

func namesOfAdditions(jobs []addition) []string {
	names := make([]string, len(jobs))
	for i := range jobs {
		names[i] = string(jobs[i].Name)
	}
	return names
}

// spec is nil for a job that is in neither the add nor the queue.
func (g *graph) spec(name Text) *Spec {
	if job := g.added[name]; job != nil {
		return &job.Spec
	}
	if record := g.stored[name]; record != nil {
		return &record.Spec
	}
	return nil
}

func (g *graph) checkNeeds(job *addition) error {
	for _, name := range job.Spec.Needs {
		switch need := g.spec(name); {
		case need == nil:
			return hint.Errorf(hint.Of(NoSuchJob(string(name))),
				"job %q needs %q, and no job is named so", job.Name, name)
		case need.Repeats():
			return hint.Errorf("put both commands into the one job, joined by &&",
				"job %q cannot need %q, which repeats", job.Name, name)
		case need.Remote != nil:
			return hint.Errorf("put both jobs into that run's file",
				"job %q cannot need %q, which belongs to a `taskq run --remote`", job.Name, name)
		}
	}
	return nil
}

// byDepth sorts names by the longest chain of needs that ends in each, and refuses a cycle.
func (g *graph) byDepth(names []string) ([]string, error) {
	needs := func(name Text) []Text { return cmp.Or(g.spec(name), &Spec{}).Needs }
	roots := make([]Text, len(names))
	for i, name := range names {
		roots[i] = Text(name)
	}
	sorted, err := job.NeedsFirst(roots, needs)
	if found, is := errors.AsType[*job.CycleError[Text]](err); is {
		return nil, Refuse(cycleError(append(found.Cycle, found.Cycle[0])))
	}
	depth := make(map[Text]int, len(sorted))
	for _, name := range sorted {
		for _, need := range needs(name) {
			if g.spec(need) != nil {
				depth[name] = max(depth[name], depth[need]+1)
			}
		}
	}
	shallower := func(a, b string) int { return depth[Text(a)] - depth[Text(b)] }
	return slices.SortedStableFunc(slices.Values(names), shallower), err
}

func cycleError(cycle []Text) error {
	const mostShown = 10
	if len(cycle) > mostShown {
		cycle = slices.Replace(cycle, mostShown-2, len(cycle)-1, "…")
	}
	var names []string
	for _, name := range cycle {
		names = append(names, escape(string(name)))
	}
	return hint.Errorf("drop one of those needs",
		"these jobs would wait for each other: %s", strings.Join(names, " needs "))
}
