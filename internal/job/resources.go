package job

import (
	"slices"
	"strings"
)

// Resources gives the units of each resource that jobs may use.
type Resources map[string][]string

// Use is how many units of a resource a job holds while it runs.
type Use struct {
	Resource string
	Units    int
}

// Sizes returns the number of units of each resource.
func (r Resources) Sizes() map[string]int {
	sizes := make(map[string]int, len(r))
	for name, units := range r {
		sizes[name] = len(units)
	}
	return sizes
}

// Variables returns the NAME=units pairs that tell a job which units it holds,
// given their positions. It passes over a resource of taskq's own.
func (r Resources) Variables(held map[string][]int) (pairs []string) {
	for name, positions := range held {
		if _, declared := r[name]; !declared {
			continue
		}
		units := make([]string, len(positions))
		for i, position := range positions {
			units[i] = r[name][position]
		}
		pairs = append(pairs, name+"="+strings.Join(units, ","))
	}
	slices.Sort(pairs)
	return pairs
}

// OneOfEach is what a job uses that has no keys to say so.
func (r Resources) OneOfEach() (uses []Use) {
	for name := range r {
		uses = append(uses, Use{name, 1})
	}
	slices.SortFunc(uses, func(a, b Use) int { return strings.Compare(a.Resource, b.Resource) })
	return uses
}
