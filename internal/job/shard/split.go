package shard

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/timings"
)

// Share is what falls to one part.
type Share struct {
	ID
	Jobs job.View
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
func (p Part) Take(jobs job.View, past *timings.Table) Share {
	durations, timed := past.Estimate(jobs)
	s := splitter{jobs.ByID(), durations, make([]time.Duration, p.Count), make([]set, p.Count)}
	for id := range s.costs {
		s.costs[id] += startCost
	}
	goals, background := goalsOf(jobs)
	weights := s.weights(jobs)
	slices.SortStableFunc(goals, func(a, b *job.Node) int {
		return cmp.Or(cmp.Compare(weights[b.ID], weights[a.ID]), compareText(a.Job, b.Job))
	})
	parts := make([]int, jobs.IDs())
	for _, goal := range goals {
		part := slices.Index(s.loads, slices.Min(s.loads))
		if s.held[part] == nil {
			s.held[part] = make(set, jobs.IDs()/64+1)
			s.give(part, background...)
		}
		s.give(part, goal)
		parts[goal.ID] = part + 1
	}
	share := Share{ID: ID{p, fingerprint(jobs, parts, p.Count)}, Total: len(jobs), Timed: timed}
	for _, e := range jobs {
		if held := s.held[p.Index-1]; held != nil && held.has(e.ID) {
			share.Jobs = append(share.Jobs, e)
		}
	}
	return share
}

// startCost keeps jobs that took no time from all going to one part.
const startCost = time.Millisecond

type splitter struct {
	// jobs and costs go by ID.
	jobs  []job.Entry
	costs []time.Duration
	// loads and held are the work and the jobs of each part.
	loads []time.Duration
	held  []set
}

// goalsOf returns the jobs that nothing needs. One that only gathers others stands
// for them, or a default such as "all" would put everything in one part. A service
// among them is there for the whole run, and so is the background of every part.
func goalsOf(jobs job.View) (goals, background []*job.Node) {
	for _, e := range jobs.Goals(func(j *job.Job) bool { return j.OnlyGathers() && j.Cleanup == "" }) {
		if e.Service {
			background = append(background, e.Node)
		} else {
			goals = append(goals, e.Node)
		}
	}
	if len(goals) == 0 {
		return background, nil
	}
	return goals, background
}

// weights gives each job its own cost, and an equal share in that of each need.
func (s *splitter) weights(jobs job.View) []time.Duration {
	weights, dependants := slices.Clone(s.costs), make([]time.Duration, len(s.costs))
	for _, e := range jobs {
		for _, need := range e.Waits {
			dependants[need.ID]++
		}
	}
	for _, e := range jobs.NeedsFirst() {
		for _, need := range e.Waits {
			weights[e.ID] += weights[need.ID] / dependants[need.ID]
		}
	}
	return weights
}

// give adds jobs to a part, with those of their needs that it lacks.
func (s *splitter) give(part int, jobs ...*job.Node) {
	for _, n := range jobs {
		if !s.held[part].has(n.ID) {
			s.held[part].add(n.ID)
			s.loads[part] += s.costs[n.ID]
			s.give(part, s.jobs[n.ID].Waits...)
		}
	}
}

func compareText(a, b *job.Job) int {
	titleA, cmdA := timings.Identify(a)
	titleB, cmdB := timings.Identify(b)
	return cmp.Or(strings.Compare(titleA, titleB), strings.Compare(cmdA, cmdB))
}

// fingerprint covers every job, its needs and, for a goal, its part.
func fingerprint(jobs job.View, parts []int, count int) string {
	lines := make([]string, len(jobs))
	for i, e := range jobs {
		title, cmd := timings.Identify(e.Job)
		lines[i] = fmt.Sprintf("%d %q %q %q", parts[e.ID], title, cmd, slices.Sorted(slices.Values(e.WaitNames())))
	}
	slices.Sort(lines)
	sum := sha256.New()
	fmt.Fprintln(sum, count)
	for _, line := range lines {
		fmt.Fprintln(sum, line)
	}
	return fmt.Sprintf("%.4x", sum.Sum(nil))
}

// set has a bit for each job.
type set []uint64

func (s set) has(i int) bool { return s[i/64]&(1<<(i%64)) != 0 }
func (s set) add(i int)      { s[i/64] |= 1 << (i % 64) }
