package shard

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/needs"
	"github.com/taskq/taskq/internal/run/timings"
)

// Share is what falls to one part.
type Share struct {
	ID
	// Jobs are positions in the input, in its order.
	Jobs []int
	// Total counts the jobs of the input, and Timed those with a past duration.
	Total, Timed int
}

func (s Share) String() string {
	basis := "count"
	if s.Timed > 0 {
		basis = fmt.Sprintf("time, which is known for %d", s.Timed)
	}
	return fmt.Sprintf("%s: %d of %d jobs, balanced by %s", s.ID, len(s.Jobs), s.Total, basis)
}

// Take splits the jobs, and returns the part's share. past may be nil.
//
// The heaviest goal goes first, and each to the part with the least work so far.
// Equals go by their text, not their position, because find and globs list the
// same files in another order on another machine. All sums are of integers, so
// that every kind of processor arrives at the same split.
func (p Part) Take(jobs []*job.Job, past *timings.Table) Share {
	durations, timed := past.Estimate(jobs)
	s := splitter{jobs: jobs, graph: needs.Of(jobs), costs: durations, loads: make([]time.Duration, p.Count), held: make([]set, p.Count)}
	for i := range s.costs {
		s.costs[i] += startCost
	}
	goals, background := s.goals()
	weights := s.weights()
	slices.SortStableFunc(goals, func(a, b int) int {
		if weights[a] != weights[b] {
			return cmp.Compare(weights[b], weights[a])
		}
		return s.compareText(a, b)
	})
	parts := make([]int, len(jobs))
	for _, goal := range goals {
		part := slices.Index(s.loads, slices.Min(s.loads))
		if s.held[part] == nil {
			s.held[part] = make(set, len(jobs)/64+1)
			s.give(part, background)
		}
		s.give(part, []int{goal})
		parts[goal] = part + 1
	}

	share := Share{ID: ID{p, s.fingerprint(parts)}, Total: len(jobs), Timed: timed}
	for i := range jobs {
		if held := s.held[p.Index-1]; held != nil && held.has(i) {
			share.Jobs = append(share.Jobs, i)
		}
	}
	return share
}

// startCost keeps jobs that took no time from all going to one part.
const startCost = time.Millisecond

type splitter struct {
	jobs  []*job.Job
	graph needs.Graph
	costs []time.Duration
	// loads and held are the work and the jobs of each part.
	loads []time.Duration
	held  []set
}

// goals returns the jobs that nothing needs. One that only gathers others stands
// for them, or a default such as "all" would put everything in one part. A service
// among them is there for the whole run, and so is the background of every part.
func (s *splitter) goals() (goals, background []int) {
	needed := make([]bool, len(s.jobs))
	for _, i := range slices.Backward(s.graph.Order) {
		switch j := s.jobs[i]; {
		case needed[i]:
		case j.OnlyGathers() && j.Cleanup == "":
			continue
		case j.Service:
			background = append(background, i)
		default:
			goals = append(goals, i)
		}
		for _, need := range s.graph.Needs[i] {
			needed[need] = true
		}
	}
	if len(goals) == 0 {
		goals, background = background, nil
	}
	slices.Sort(goals)
	return goals, background
}

// weights gives each job its own cost, and an equal share in that of each need.
func (s *splitter) weights() []time.Duration {
	weights := slices.Clone(s.costs)
	for _, i := range s.graph.Order {
		for _, need := range s.graph.Needs[i] {
			weights[i] += weights[need] / time.Duration(len(s.graph.Dependants[need]))
		}
	}
	return weights
}

// give adds jobs to a part, with those of their needs that it lacks.
func (s *splitter) give(part int, jobs []int) {
	for _, i := range jobs {
		if !s.held[part].has(i) {
			s.held[part].add(i)
			s.loads[part] += s.costs[i]
			s.give(part, s.graph.Needs[i])
		}
	}
}

func (s *splitter) compareText(a, b int) int {
	titleA, cmdA := timings.Identify(s.jobs[a])
	titleB, cmdB := timings.Identify(s.jobs[b])
	return cmp.Or(strings.Compare(titleA, titleB), strings.Compare(cmdA, cmdB))
}

// fingerprint covers every job, its needs and, for a goal, its part.
func (s *splitter) fingerprint(parts []int) string {
	lines := make([]string, len(s.jobs))
	for i, j := range s.jobs {
		title, cmd := timings.Identify(j)
		lines[i] = fmt.Sprintf("%d %q %q %q", parts[i], title, cmd, slices.Sorted(slices.Values(j.Needs)))
	}
	slices.Sort(lines)
	sum := sha256.New()
	fmt.Fprintln(sum, len(s.loads))
	for _, line := range lines {
		fmt.Fprintln(sum, line)
	}
	return fmt.Sprintf("%.4x", sum.Sum(nil))
}

// set has a bit for each job.
type set []uint64

func (s set) has(i int) bool { return s[i/64]&(1<<(i%64)) != 0 }
func (s set) add(i int)      { s[i/64] |= 1 << (i % 64) }
