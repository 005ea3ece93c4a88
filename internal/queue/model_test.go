package queue_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/runner"
)

// model is the queue as its manual describes it, in memory and with no store.
type model struct {
	now  time.Time
	jobs map[string]*modelJob
	// ready is in the order of delivery within each priority.
	ready []*modelJob
	adds  int
}

type modelJob struct {
	name      string
	spec      queue.Spec
	version   int
	paused    bool
	due, tick time.Time
	run       *modelRun
	last      runner.Status
	// order is when it was last added, and inherited the priority passed on to it.
	order     int
	inherited *int
	// verdict is on its needs, of which metAndGone were removed after their success.
	verdict    verdict
	metAndGone map[string]bool
	// history has a line for each run that has ended.
	history []string
}

type modelRun struct {
	version, priority, attempts, failures, losses int
	running, replaced, stopped, front             bool
	resume                                        time.Time
	output                                        string
}

func runLine(number, version, attempts int, status runner.Status, output string) string {
	return fmt.Sprintf("run %d of version %d: %s after %d attempts, printing %q", number, version,
		status, attempts, output)
}

func (m *model) state(j *modelJob) queue.State {
	switch {
	case j.run != nil && j.run.running:
		return queue.Running
	case slices.Contains(m.ready, j):
		return queue.Ready
	case j.run == nil && j.due.IsZero() && j.tick.IsZero():
		return queue.State(j.last)
	case j.run == nil && j.verdict == broken:
		return queue.Skipped
	case j.paused:
		return queue.Paused
	case j.run == nil && j.verdict == pending:
		return queue.Waiting
	}
	return queue.Scheduled
}

func (m *model) finished(j *modelJob) bool {
	return m.state(j) == queue.State(j.last) || m.state(j) == queue.Skipped
}

func (m *model) unready(j *modelJob) {
	if j.run != nil {
		j.run.front = false
	}
	m.ready = slices.DeleteFunc(m.ready, func(other *modelJob) bool { return other == j })
}

func (m *model) come(t time.Time) bool { return !t.IsZero() && !t.After(m.now) }

// catchUp starts what is due of one job.
func (m *model) catchUp(j *modelJob) {
	if j.paused || (j.run != nil && j.run.replaced) {
		return
	}
	switch {
	case j.run != nil && m.come(j.run.resume):
		j.run.resume, m.ready = time.Time{}, append(m.ready, j)
	case j.run == nil && j.verdict == met && (m.come(j.due) || m.come(j.tick)):
		j.run, j.due, m.ready = &modelRun{}, time.Time{}, append(m.ready, j)
	}
	for m.come(j.tick) {
		j.tick = j.tick.Add(j.spec.When.Every)
	}
}

func (m *model) advance() {
	next := func(j *modelJob) time.Time {
		times := []time.Time{j.due, j.tick, m.now.Add(time.Hour)}
		if j.run != nil {
			times = append(times, j.run.resume)
		}
		return slices.MinFunc(slices.DeleteFunc(times, time.Time.IsZero), time.Time.Compare)
	}
	sooner := func(a, b *modelJob) int { return next(a).Compare(next(b)) }
	for _, j := range slices.SortedFunc(maps.Values(m.jobs), sooner) {
		m.catchUp(j)
	}
}

func (m *model) add(name string, spec queue.Spec) {
	j := cmp.Or(m.jobs[name], &modelJob{name: name})
	m.jobs[name] = j
	if j.spec.Repeats() && fmt.Sprint(j.spec) == fmt.Sprint(spec) {
		return
	}
	j.paused = j.paused && j.spec.Repeats()
	keepsTicks := j.spec.Repeats() && j.spec.When == spec.When
	m.adds++
	j.spec, j.order, j.inherited, j.metAndGone = spec, m.adds, nil, map[string]bool{}
	m.startOver(j, keepsTicks)
}

func (m *model) startOver(j *modelJob, keepsTicks bool) {
	j.version++
	j.awaitNeeds()
	switch first := m.now.Add(j.spec.When.Delay); {
	case !j.spec.Repeats():
		j.due, j.tick = first, time.Time{}
	case !keepsTicks:
		j.due, j.tick = time.Time{}, first
	case j.run != nil && !j.run.running, !j.due.IsZero():
		j.due = m.now
	}
	m.unready(j)
	switch run := j.run; {
	case run != nil && run.running:
		run.replaced = true
	case run != nil && run.failures > 0:
		m.record(j, runner.Failed)
	case run != nil && run.attempts > 0:
		m.record(j, runner.Cancelled)
	default:
		j.run = nil
	}
	m.catchUp(j)
}

func (m *model) edit(j *modelJob, spec queue.Spec) {
	j.version++
	m.reprioritise(j, func() { j.spec = spec })
}

func (m *model) record(j *modelJob, status runner.Status) {
	j.history = append(j.history,
		runLine(len(j.history)+1, cmp.Or(j.run.version, j.version), j.run.attempts, status, j.run.output))
	j.run = nil
}

func (m *model) endRun(j *modelJob, status runner.Status) {
	replaced := j.run.replaced
	m.unready(j)
	m.record(j, status)
	switch {
	case !replaced:
		j.last = status
	case j.due.IsZero() && j.tick.IsZero():
		j.run = &modelRun{}
		m.endRun(j, runner.Cancelled)
	}
	j.paused = j.paused && m.state(j) != queue.State(j.last)
	m.catchUp(j)
}

// start returns nil if no job is ready. Those that dead workers left come first in
// any order, so it takes the pool's word for which.
func (m *model) start(chosen *modelJob) *modelJob {
	if len(m.ready) == 0 {
		return nil
	}
	j := slices.MaxFunc(m.ready, func(a, b *modelJob) int { return a.priority() - b.priority() })
	if slices.Contains(m.ready, chosen) && chosen.run.front && chosen.priority() == j.priority() {
		j = chosen
	}
	m.unready(j)
	j.run.running, j.run.version, j.run.priority = true, j.version, j.priority()
	j.run.attempts++
	return j
}

func (m *model) finish(j *modelJob, status runner.Status, output string) {
	run := j.run
	run.running, run.output = false, run.output+output
	if status == runner.OK || run.replaced || run.stopped || run.failures >= j.spec.Retries {
		m.endRun(j, status)
		return
	}
	run.resume = m.now.Add(j.spec.Backoff << run.failures)
	run.failures++
	m.catchUp(j)
}

// lose is the death of the job's worker.
func (m *model) lose(j *modelJob) {
	run := j.run
	run.running = false
	run.losses++
	switch {
	case run.stopped || run.replaced:
		m.endRun(j, runner.Cancelled)
	case run.losses > queue.MostReruns:
		m.endRun(j, runner.Failed)
	case j.paused:
		run.resume = m.now
	case run.priority != j.priority():
		m.ready = append(m.ready, j)
	default:
		m.ready, run.front = slices.Insert(m.ready, 0, j), true
	}
}

func (m *model) cancel(j *modelJob) {
	if m.finished(j) && m.state(j) != queue.Skipped {
		return
	}
	due := j.due
	j.due = time.Time{}
	switch {
	case m.state(j) == queue.Running:
		j.run.stopped = true
	case j.run != nil || !due.IsZero():
		j.run = cmp.Or(j.run, &modelRun{})
		m.endRun(j, runner.Cancelled)
	}
}

// retry, like pause, reports whether it is allowed.
func (m *model) retry(j *modelJob) bool {
	if m.state(j) == queue.Skipped || !m.finished(j) && (!j.spec.Repeats() || m.state(j) != queue.Scheduled) {
		return false
	}
	if j.run != nil {
		j.run.resume = m.now
	} else {
		j.due = m.now
		j.awaitNeeds()
	}
	m.catchUp(j)
	return true
}

func (m *model) pause(j *modelJob) bool {
	if m.state(j) == queue.Ready {
		j.run.resume = m.now
		m.unready(j)
	}
	j.paused = j.paused || !m.finished(j)
	return !m.finished(j)
}

func (m *model) unpause(j *modelJob) {
	if j.paused {
		j.paused = false
		m.catchUp(j)
	}
}

func (m *model) remove(j *modelJob) {
	for _, other := range m.jobs {
		if m.outcome(j) == met && slices.Contains(other.spec.Needs, queue.Text(j.name)) {
			other.metAndGone[j.name] = true
		}
	}
	m.unready(j)
	delete(m.jobs, j.name)
}
