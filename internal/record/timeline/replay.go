package timeline

import (
	"container/heap"
	"math"
	"slices"
	"time"
)

// model is a run reduced to its durations and needs, so that it can be played
// again under other rules. It has no resources, no --rate and no cost of starting.
type model []step

// step is a job that ran, with its attempts taken as one. Steps are in the order
// in which they started, so each comes after its needs.
type step struct {
	job *track
	// pause comes before the run. rest was between its attempts, and counts as coming after.
	pause, run, rest time.Duration
	slots            int // none for a service
	needs            int
	dependants       []int
	// path is the time from its start to the end of its longest chain, in which next follows it.
	path time.Duration
	next *step
}

func (t *Timeline) model() model {
	var m model
	named := map[string]int{}
	for _, job := range t.jobs {
		if len(job.attempts) == 0 {
			continue
		}
		s := step{job: job}
		s.run, _, s.rest = job.untilReleased()
		first := job.phases()[0]
		s.pause = min(first.to-first.from, s.rest)
		s.rest -= s.pause
		if !job.service {
			s.slots = job.slots
		}
		for _, name := range job.needs {
			if need, known := named[name]; known {
				s.needs++
				m[need].dependants = append(m[need].dependants, len(m))
			}
		}
		named[job.name] = len(m)
		m = append(m, s)
	}
	for i := range slices.Backward(m) {
		s := &m[i]
		for _, dependant := range s.dependants {
			if then := &m[dependant]; then.pause+then.path > s.path {
				s.path, s.next = then.pause+then.path, then
			}
		}
		s.path += s.run + s.rest
	}
	return m
}

// longestChain is the time that no number of slots could beat, and the job on it that runs longest.
func (m model) longestChain() (length time.Duration, slowest *step) {
	var first *step
	for i := range m {
		if s := &m[i]; first == nil || s.pause+s.path > length {
			first, length = s, s.pause+s.path
		}
	}
	for s := first; s != nil; s = s.next {
		if slowest == nil || s.run > slowest.run {
			slowest = s
		}
	}
	return length, slowest
}

// workPerSlot is the time that no order could beat.
func (m model) workPerSlot(slots int) time.Duration {
	var work float64
	for _, s := range m {
		held := s.run
		for _, a := range s.job.attempts {
			held -= a.end - a.freed
		}
		work += float64(held) * float64(min(s.slots, slots))
	}
	return time.Duration(work / float64(slots))
}

// An order gives each step its place among those that are ready: the lowest starts first.
type order func(i int) time.Duration

func (m model) asRun(i int) time.Duration        { return time.Duration(i) }
func (m model) longestFirst(i int) time.Duration { return -m[i].path }

// replay returns how long the run takes with so many slots and in that order.
func (m model) replay(slots int, place order) (now time.Duration) {
	var paused, ready, running, resting stepHeap
	unmet, free := make([]int, len(m)), slots
	for i, s := range m {
		unmet[i] = s.needs
		if s.needs == 0 {
			paused.add(s.pause, i)
		}
	}
	for len(paused)+len(running)+len(resting) > 0 {
		now = min(paused.earliest(), running.earliest(), resting.earliest())
		for len(running) > 0 && running.earliest() == now {
			i := running.take()
			free += min(m[i].slots, slots)
			resting.add(now+m[i].rest, i)
		}
		for len(resting) > 0 && resting.earliest() == now {
			for _, i := range m[resting.take()].dependants {
				unmet[i]--
				if unmet[i] == 0 {
					paused.add(now+m[i].pause, i)
				}
			}
		}
		for len(paused) > 0 && paused.earliest() == now {
			if i := paused.take(); m[i].slots == 0 {
				running.add(now+m[i].run, i)
			} else {
				ready.add(place(i), i)
			}
		}
		for len(ready) > 0 && min(m[ready[0].step].slots, slots) <= free {
			i := ready.take()
			free -= min(m[i].slots, slots)
			running.add(now+m[i].run, i)
		}
	}
	return now
}

// stepHeap holds steps, with the lowest time on top.
type stepHeap []entry

type entry struct {
	at   time.Duration
	step int
}

func (a *stepHeap) add(at time.Duration, step int) { heap.Push(a, entry{at, step}) }
func (a *stepHeap) take() (step int)               { return heap.Pop(a).(entry).step }

func (a *stepHeap) earliest() time.Duration {
	if len(*a) == 0 {
		return math.MaxInt64
	}
	return (*a)[0].at
}

func (a *stepHeap) Len() int           { return len(*a) }
func (a *stepHeap) Less(i, j int) bool { return (*a)[i].at < (*a)[j].at }
func (a *stepHeap) Swap(i, j int)      { (*a)[i], (*a)[j] = (*a)[j], (*a)[i] }
func (a *stepHeap) Push(e any)         { *a = append(*a, e.(entry)) }

func (a *stepHeap) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}
