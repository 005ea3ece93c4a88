package queue_test

import (
	"cmp"
	"maps"
	"slices"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/runner"
)

// verdict is what the model makes of a job's needs. The worst of them counts.
type verdict int

const (
	met verdict = iota
	pending
	broken
)

func (j *modelJob) awaitNeeds() {
	j.verdict = met
	if len(j.spec.Needs) > 0 {
		j.verdict = pending
	}
}

func (m *model) outcome(j *modelJob) verdict {
	state := m.state(j)
	switch {
	case j.spec.Repeats():
		return broken
	case state == "ok", state == "failed" && j.spec.AllowFailure:
		return met
	case state == queue.State(runner.Failed), state == queue.State(runner.Cancelled):
		return broken
	case j.verdict != met && !j.due.IsZero():
		return max(pending, m.judge(j))
	}
	return pending
}

func (m *model) judge(j *modelJob) (worst verdict) {
	for _, name := range j.spec.Needs {
		if need := m.jobs[string(name)]; need != nil {
			delete(j.metAndGone, need.name)
			worst = max(worst, m.outcome(need))
		} else if !j.metAndGone[string(name)] {
			worst = broken
		}
	}
	return worst
}

// settle works every verdict out afresh, where the stores pass on changes.
func (m *model) settle() {
	jobs := slices.SortedFunc(maps.Values(m.jobs), func(a, b *modelJob) int { return a.order - b.order })
	for _, j := range jobs {
		if verdict := m.judge(j); verdict != j.verdict {
			j.verdict = verdict
			if j.run == nil {
				m.catchUp(j)
			}
		}
	}
}

// mayNeed reports whether the needs exist, do not repeat, and do not lead back to the job.
func (m *model) mayNeed(name string, needs []queue.Text) bool {
	return !m.leadTo(needs, name) && !slices.ContainsFunc(needs, func(need queue.Text) bool {
		return m.jobs[string(need)] == nil || m.jobs[string(need)].spec.Repeats()
	})
}

func (m *model) leadTo(needs []queue.Text, name string) bool {
	return slices.ContainsFunc(needs, func(need queue.Text) bool {
		return string(need) == name || m.jobs[string(need)] != nil && m.leadTo(m.jobs[string(need)].spec.Needs, name)
	})
}

func (j *modelJob) priority() int {
	return max(j.spec.Priority, *cmp.Or(j.inherited, &j.spec.Priority))
}

func (m *model) reprioritise(j *modelJob, change func()) {
	before := j.priority()
	change()
	if j.priority() != before && m.state(j) == queue.Ready {
		m.unready(j)
		m.ready = append(m.ready, j)
	}
}

// raiseNeeds passes a job's priority on, to the nearest needs first.
func (m *model) raiseNeeds(j *modelJob) {
	for names := j.spec.Needs; len(names) > 0; {
		lower := slices.DeleteFunc(slices.Collect(maps.Values(m.jobs)), func(need *modelJob) bool {
			return !slices.Contains(names, queue.Text(need.name)) || m.state(need) == "ok" ||
				need.priority() >= j.priority()
		})
		slices.SortFunc(lower, func(a, b *modelJob) int { return a.order - b.order })
		names = nil
		for _, need := range lower {
			m.reprioritise(need, func() { need.inherited = new(j.priority()) })
			names = append(names, need.spec.Needs...)
		}
	}
}
