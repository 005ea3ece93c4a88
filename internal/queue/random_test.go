package queue_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/runner"
)

var seeds = flag.Uint64("seeds", 4, "how many random histories the model test tries on each store")

// trial does the same random things to a pool and to the model.
type trial struct {
	*pool
	model  *model
	clock  *pastClock
	random *rand.Rand
	// attempts has one for each live worker, and stale those that may report no more.
	attempts []trialAttempt
	stale    []*queue.Record
	log      []string
}

type trialAttempt struct {
	claimed *queue.Record
	job     *modelJob
}

func TestBothStoresAgreeWithTheModel(t *testing.T) {
	onBothStores(t, func(p *pool) {
		for seed := range *seeds {
			p.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
				r := &trial{
					pool: open(t, p.address, fmt.Sprint(seed)), model: &model{jobs: map[string]*modelJob{}},
					random: rand.New(rand.NewPCG(seed, 0)),
				}
				r.clock = r.setBack()
				defer func() {
					if t.Failed() {
						t.Log("after:\n" + strings.Join(r.log, "\n"))
					}
				}()
				for range 200 {
					r.step()
					r.compareStates()
				}
				for name := range r.model.jobs {
					r.compareHistory(name)
				}
				r.wantNothingLeftOfRemovedJobs(fmt.Sprint(seed))
			})
		}
	})
}

func (r *trial) logf(format string, args ...any) { r.log = append(r.log, fmt.Sprintf(format, args...)) }

// tick keeps the times of different steps apart, so that they have one order.
func (r *trial) tick(d time.Duration) {
	r.clock.now = r.clock.now.Add(d)
	r.model.now = r.clock.now
}

func (r *trial) step() {
	r.tick(time.Millisecond)
	name := r.someName()
	job := r.model.jobs[name]
	switch choice := r.random.IntN(20); {
	case choice < 5:
		r.startOne()
	case choice < 10 && len(r.attempts) > 0:
		r.endOne(choice == 5)
	case choice < 12:
		r.logf("time passes")
		r.tick(time.Duration(r.random.IntN(8)) * time.Second)
		r.advance()
		r.model.advance()
	case choice < 14 || job == nil:
		spec := r.someSpec()
		if job != nil && r.random.IntN(3) == 0 {
			spec = job.spec
		}
		r.addOne(name, spec)
	default:
		r.command(job)
	}
	equal(r.pool, "error", r.Settle(r.Context()), nil)
	r.model.settle()
}

func (r *trial) addOne(name string, spec queue.Spec) {
	if spec.When == (queue.When{}) && r.random.IntN(3) > 0 {
		spec.Needs = slices.Compact([]queue.Text{queue.Text(r.someName()), queue.Text(r.someName())}[r.random.IntN(2):])
		slices.Sort(spec.Needs)
	}
	r.logf("add %s %v", name, spec)
	_, err := r.Add(r.Context(), []string{name}, []queue.Spec{spec})
	r.wantAllowed(err, r.model.mayNeed(name, spec.Needs))
	if err == nil {
		r.model.add(name, spec)
		r.model.raiseNeeds(r.model.jobs[name])
	}
}

func (r *trial) someName() string { return string(rune('a' + r.random.IntN(6))) }

func (r *trial) wantAllowed(err error, allowed bool) {
	if (err == nil) != allowed || (err != nil && !errors.Is(err, queue.ErrRefused)) {
		r.Fatalf("got %v; the model allows it: %t", err, allowed)
	}
}

func (r *trial) someSpec() queue.Spec {
	spec := queue.Spec{
		Command: queue.Command{Cmd: fmt.Sprint(len(r.log))}, Retries: r.random.IntN(3), Backoff: 2 * time.Second,
	}
	spec.Priority, spec.AllowFailure = []int{0, 0, 0, 1, 100, -100}[r.random.IntN(6)], r.random.IntN(5) == 0
	schedules := []queue.When{{}, {}, {}, {}, {Delay: 5 * time.Second}, {Every: 3 * time.Second}}
	spec.When = schedules[r.random.IntN(len(schedules))]
	return spec
}

func (r *trial) command(job *modelJob) {
	m, names, allowed := r.model, []string{job.name}, true
	commands := []string{"edit", "reschedule", "pause", "unpause", "unpause", "cancel", "retry", "retry", "rm"}
	command := commands[r.random.IntN(len(commands))]
	r.logf("%s %s", command, job.name)
	var err error
	switch command {
	case "edit", "reschedule":
		spec := r.someSpec()
		if len(job.spec.Needs) > 0 {
			spec.Needs, spec.When = job.spec.Needs, job.spec.When
		}
		if command == "edit" {
			spec.When = job.spec.When
			m.edit(job, spec)
		} else {
			job.spec = spec
			m.startOver(job, false)
		}
		m.raiseNeeds(job)
		_, err = r.Edit(r.Context(), []string{job.name}, func(s *queue.Spec) (bool, error) {
			*s = spec
			return command != "edit", nil
		})
	case "pause":
		_, err = r.Pause(r.Context(), names)
		allowed = m.pause(job)
	case "unpause":
		_, err = r.Unpause(r.Context(), names)
		m.unpause(job)
	case "cancel":
		_, err = r.Cancel(r.Context(), names)
		m.cancel(job)
	case "retry":
		_, err = r.Retry(r.Context(), names)
		allowed = m.retry(job)
	case "rm":
		r.compareHistory(job.name)
		_, err = r.Remove(r.Context(), names)
		m.remove(job)
		if i := slices.IndexFunc(r.attempts, func(a trialAttempt) bool { return a.job == job }); i >= 0 {
			equal(r.pool, "error", r.Release(r.Context(), []*queue.Record{r.retire(i).claimed}), nil)
		}
	}
	r.wantAllowed(err, allowed)
}

// startOne has an idle worker start a job, in one step or in two.
func (r *trial) startOne() {
	worker := "w"
	for slices.ContainsFunc(r.attempts, func(a trialAttempt) bool { return a.claimed.Attempt.Worker == worker }) {
		worker += "w"
	}
	r.logf("%s starts a job", worker)
	claimed := must(r.Claim(r.Context(), worker, r.take(worker, 1)))
	var chosen *modelJob
	if len(claimed) > 0 {
		chosen = r.model.jobs[string(claimed[0].Name)]
	}
	job := r.model.start(chosen)
	if job == nil {
		r.wantNames("started too early", claimed)
		return
	}
	r.wantNames("started", claimed, queue.Text(job.name))
	equal(r.pool, "its command", claimed[0].Spec.Cmd, job.spec.Cmd)
	equal(r.pool, "its attempt", claimed[0].Attempt.Number, job.run.attempts)
	r.attempts = append(r.attempts, trialAttempt{claimed[0], job})
}

func (r *trial) retire(i int) trialAttempt {
	attempt := r.attempts[i]
	r.attempts, r.stale = slices.Delete(r.attempts, i, i+1), append(r.stale, attempt.claimed)
	return attempt
}

// endOne ends an attempt, and has some attempt that has ended report once more.
func (r *trial) endOne(dies bool) {
	attempt := r.retire(r.random.IntN(len(r.attempts)))
	if dies {
		r.logf("the worker of %s dies", attempt.job.name)
		r.die(attempt.claimed.Attempt.Worker)
		must(r.Reclaim(r.Context()))
		r.model.lose(attempt.job)
	} else {
		status, output := []runner.Status{runner.OK, runner.Failed}[r.random.IntN(2)], fmt.Sprint(len(r.log), ";")
		r.logf("%s ends: %s", attempt.job.name, status)
		r.end(attempt.claimed, status, output)
		r.model.finish(attempt.job, status, output)
	}
	_, err := r.Finish(r.Context(), r.stale[r.random.IntN(len(r.stale))], nil, queue.Result{Status: runner.TimedOut})
	equal(r.pool, "a stale result", err, queue.ErrNotOwner)
}

func (r *trial) compareStates() {
	got, want := map[string]queue.State{}, map[string]queue.State{}
	counts, awaited := map[queue.State]int{}, 0
	for _, record := range r.items() {
		got[string(record.Name)] = record.State
		if record.Awaited() {
			awaited++
		}
	}
	for name, job := range r.model.jobs {
		want[name] = r.model.state(job)
		counts[want[name]]++
	}
	equal(r.pool, "states", fmt.Sprint(got), fmt.Sprint(want))
	if r.random.IntN(10) == 0 {
		equal(r.pool, "counts", fmt.Sprint(must(r.Summary(r.Context(), 0)).Counts), fmt.Sprint(counts))
		equal(r.pool, "awaited", must(r.Awaited(r.Context())), awaited)
	}
}

func (r *trial) compareHistory(name string) {
	var lines []string
	for _, e := range r.entries(name) {
		if e.Attempt.Run > 0 && !e.Ended.IsZero() {
			lines = append(lines, runLine(e.Attempt.Run, e.Attempt.Version, e.Attempts, e.Status, r.outputOf(name, e)))
		}
	}
	equal(r.pool, "the history of "+name, strings.Join(lines, "\n"), strings.Join(r.model.jobs[name].history, "\n"))
}
