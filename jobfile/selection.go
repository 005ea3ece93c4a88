package jobfile

import (
	"errors"
	"slices"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/hint"
)

// Selection says which of a file's jobs run.
type Selection struct {
	// Names are the jobs asked for. One that is no job's exact name is a glob.
	Names []string
	// Only holds more of them, as globs. With neither, all jobs are asked for.
	Only []string
	// Skip holds globs of jobs to leave out, with what is needed by them alone.
	Skip []string
	// Args become "$@" of the jobs asked for, and not of their needs.
	Args []string
}

// ErrNoMatch is the cause of an error about a name or a glob that is no job's.
var ErrNoMatch = errors.New("no job matches")

// Select returns the selected jobs and all that they need, in their order. A job
// that needs a skipped one waits instead for those of its needs that still run.
func (s Selection) Select(jobs []job.Job) ([]job.Job, error) {
	if len(s.Names)+len(s.Only)+len(s.Skip)+len(s.Args) == 0 {
		return jobs, nil
	}
	asked, err := s.asked(jobs)
	if err != nil {
		return nil, err
	}
	skipped, err := matchingAny(jobs, s.Skip)
	if err != nil {
		return nil, err
	}
	g := newGraph(jobs, skipped)
	g.keep(asked)
	isAsked := make([]bool, len(jobs))
	for _, i := range asked {
		isAsked[i] = true
	}
	var kept []job.Job
	for i, j := range jobs {
		if !g.kept[i] {
			continue
		}
		if isAsked[i] && len(s.Args) > 0 {
			j.Args = s.Args
		}
		if len(skipped) > 0 {
			j.Needs = g.remainingNeeds(i)
		}
		if g.values > mostValues {
			return nil, hint.Errorf("skip fewer jobs", "bypassing the skipped jobs takes more than the limit of 5,000,000 needs")
		}
		kept = append(kept, j)
	}
	return kept, nil
}

func (s Selection) asked(jobs []job.Job) ([]int, error) {
	asked, err := matchingAny(jobs, s.Only)
	if err != nil {
		return nil, err
	}
	exact := map[string][]int{}
	for i := range jobs {
		if len(s.Names)+len(s.Only) == 0 {
			asked = append(asked, i)
		} else if j := &jobs[i]; len(s.Names) > 0 && j.Name != "" {
			exact[j.Name] = append(exact[j.Name], i)
			exact[j.Matrix] = append(exact[j.Matrix], i)
		}
	}
	delete(exact, "")
	for _, name := range s.Names {
		matches, known := exact[name]
		if !known {
			matches, err = matching(jobs, name)
		}
		if err != nil {
			return nil, err
		}
		asked = append(asked, matches...)
	}
	return asked, nil
}

func matchingAny(jobs []job.Job, globs []string) (all []int, err error) {
	for _, glob := range globs {
		matches, err := matching(jobs, glob)
		if err != nil {
			return nil, err
		}
		all = append(all, matches...)
	}
	return all, nil
}

// graph follows needs between jobs, which it knows by their positions.
type graph struct {
	jobs          []job.Job
	index         map[string]int
	skipped, kept []bool
	// bypasses holds the remaining needs of skipped jobs, and values counts their names.
	bypasses map[int][]string
	values   int
}

func newGraph(jobs []job.Job, skipped []int) *graph {
	g := &graph{
		jobs: jobs, index: make(map[string]int, len(jobs)), bypasses: map[int][]string{},
		skipped: make([]bool, len(jobs)), kept: make([]bool, len(jobs)),
	}
	for i := range jobs {
		g.index[jobs[i].Name] = i
	}
	for _, i := range skipped {
		g.skipped[i] = true
	}
	return g
}

// keep marks the wanted jobs and their needs, short of any that is skipped.
func (g *graph) keep(wanted []int) {
	for wanted = slices.Clone(wanted); len(wanted) > 0; wanted = wanted[1:] {
		i := wanted[0]
		if g.kept[i] || g.skipped[i] {
			continue
		}
		g.kept[i] = true
		for _, name := range g.jobs[i].Needs {
			if need, known := g.index[name]; known && !g.kept[need] {
				wanted = append(wanted, need)
			}
		}
	}
}

// remainingNeeds replaces each need that does not run by its own remaining needs.
func (g *graph) remainingNeeds(i int) []string {
	if needs, known := g.bypasses[i]; known || g.values > mostValues {
		return needs
	}
	var needs []string
	bypassed := false
	for _, name := range g.jobs[i].Needs {
		if need, known := g.index[name]; known && !g.kept[need] && g.values <= mostValues {
			further := g.remainingNeeds(need)
			needs, bypassed = append(needs, further...), true
			g.values += len(further)
		} else {
			needs = append(needs, name)
		}
	}
	if bypassed {
		slices.Sort(needs)
		needs = slices.Compact(needs)
	}
	if !g.kept[i] {
		g.bypasses[i] = needs
	}
	return needs
}
