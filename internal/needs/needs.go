// Package needs turns the names that jobs need into a graph of positions. It
// knows nothing of what runs, or when.
package needs

import "github.com/taskq/taskq/internal/job"

// Graph knows each job by its position in a list.
type Graph struct {
	Needs, Dependants [][]int
	// Order lists every job, each after all that it needs.
	Order []int
}

// Of takes jobs with no cycle among them. It ignores a need that is not in the list.
func Of(jobs []*job.Job) Graph {
	g := Graph{Needs: make([][]int, len(jobs)), Dependants: make([][]int, len(jobs)), Order: make([]int, 0, len(jobs))}
	named := map[string]int{}
	for i, j := range jobs {
		if j.Name != "" {
			named[j.Name] = i
		}
	}
	unmet := make([]int, len(jobs))
	for i, j := range jobs {
		for _, name := range j.Needs {
			if need, known := named[name]; known {
				g.Needs[i], g.Dependants[need] = append(g.Needs[i], need), append(g.Dependants[need], i)
			}
		}
		unmet[i] = len(g.Needs[i])
		if unmet[i] == 0 {
			g.Order = append(g.Order, i)
		}
	}
	for next := 0; next < len(g.Order); next++ {
		for _, dependant := range g.Dependants[g.Order[next]] {
			unmet[dependant]--
			if unmet[dependant] == 0 {
				g.Order = append(g.Order, dependant)
			}
		}
	}
	return g
}
