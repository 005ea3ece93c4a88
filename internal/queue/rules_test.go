package queue_test

import (
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/runner"
)

// withClock returns a pool, and a function that lets time pass in it.
func withClock(t *testing.T, start string) (*pool, func(time.Duration)) {
	t.Parallel()
	p := open(t, filepath.Join(t.TempDir(), "queue.db"), "default")
	p.setBack().now = must(time.Parse(time.RFC3339, start))
	return p, p.pass
}

const noon = "2003-01-01T12:00:00Z"

func TestARefusedAddChangesNothing(t *testing.T) {
	onBothStores(t, func(p *pool) {
		for _, bad := range []queue.When{{At: "2001-01-01 00:00"}, {Cron: "61 * * * *"}} {
			_, err := p.Add(p.Context(), []string{"good", "bad"}, []queue.Spec{{}, {When: bad}})
			equal(p, "refused", errors.Is(err, queue.ErrRefused), true)
		}
		p.wantNames("listed", must(p.Jobs(p.Context())))
	})
}

func TestRetriesBackOffAndEnd(t *testing.T) {
	p, pass := withClock(t, noon)
	p.add("job", queue.Spec{Retries: 3, Backoff: 2 * time.Minute})
	for _, pause := range []time.Duration{2 * time.Minute, 4 * time.Minute, 5 * time.Minute} {
		p.finish(p.start("w"), runner.TimedOut)
		pass(pause - 1)
		p.wantState("job", queue.Scheduled)
		pass(1)
	}
	equal(p, "state", p.finish(p.start("w"), runner.Failed).State, "failed")
	pass(queue.DefaultKeep - 1)
	p.wantState("job", "failed")
	pass(1)
	equal(p, "after the retention", p.get("job"), nil)
}

func TestTicksDoNotDriftOverlapOrPileUp(t *testing.T) {
	p, pass := withClock(t, noon)
	first := p.add("job", queue.Spec{When: queue.When{Every: time.Minute, Times: 3}}).Ticks.First
	running := p.start("w")
	pass(61 * time.Second)
	p.wantNames("taken while it runs", p.take("w", 1))
	equal(p, "skipped", p.finish(running, runner.Failed).Ticks.Skipped, 1)
	equal(p, "next", p.get("job").Next().Sub(first), 2*time.Minute)

	pass(time.Hour)
	equal(p, "next after missed ticks", p.finish(p.start("w"), runner.OK).Next().Sub(first), 62*time.Minute)
	pass(time.Minute)
	last := p.finish(p.start("w"), runner.OK)
	equal(p, "runs, bad ones", [2]int{last.Ticks.Fired, last.BadRuns}, [2]int{3, 1})
	equal(p, "finished", last.Finished(), true)

	must(p.Edit(p.Context(), []string{"job"}, func(s *queue.Spec) (bool, error) { s.When.Times++; return false, nil }))
	equal(p, "next with one more run", p.get("job").Next().Sub(first), 63*time.Minute)
}

func TestADailyJobRunsOnceOnBothDaylightSavingDays(t *testing.T) {
	for _, eve := range []string{"2003-03-29T12:00:00Z", "2003-10-25T12:00:00Z"} {
		t.Run(eve, func(t *testing.T) {
			p, pass := withClock(t, eve)
			p.add("job", queue.Spec{When: queue.When{Cron: "30 2 * * *", TZ: "Europe/Berlin"}})
			for day := 1; day <= 2; day++ {
				for range 24 * 4 {
					if pass(15 * time.Minute); p.get("job").State == queue.Ready {
						p.finish(p.start("w"), runner.OK)
					}
				}
				equal(p, "runs", p.get("job").Ticks.Fired, day)
			}
		})
	}
}

func TestAJobRunsOnceWhenTheClockJumpsPastIt(t *testing.T) {
	p, pass := withClock(t, noon)
	p.add("job", queue.Spec{When: queue.When{At: "13:00", TZ: "UTC"}})
	pass(2 * time.Hour)
	p.finish(p.start("w"), runner.OK)
	pass(48 * time.Hour)
	p.wantState("job", "ok")
}

func TestARunIsRestartedThreeTimesAtMost(t *testing.T) {
	onBothStores(t, func(p *pool) {
		deathsUntilFailed := func(spec queue.Spec) (deaths int) {
			for p.add("job", spec); p.get("job").State != "failed" && deaths < 10; deaths++ {
				p.start("w")
				p.die("w")
				must(p.Reclaim(p.Context()))
			}
			return deaths
		}
		equal(p, "deaths", deathsUntilFailed(queue.Spec{}), 1+3)
		equal(p, "deaths without rerun", deathsUntilFailed(queue.Spec{NoRerun: true, Retries: 5}), 1)

		p.add("job", queue.Spec{})
		for range 5 {
			equal(p, "state after a shutdown",
				must(p.GiveBack(p.Context(), p.start("w"), nil, queue.Usage{}, false)).State, queue.Ready)
		}
	})
}

func TestCancelEndsOneRunOfARepeat(t *testing.T) {
	p, pass := withClock(t, noon)
	p.add("job", queue.Spec{Retries: 2, When: queue.When{Every: time.Minute}})
	running := p.start("w")
	equal(p, "asked to stop", must(p.Cancel(p.Context(), []string{"job"}))[0].Attempt.Stop != 0, true)
	equal(p, "retries", p.finish(running, runner.Failed).Run, nil)
	pass(time.Minute)
	equal(p, "the next run is asked to stop", p.start("w").Attempt.Stop, 0)
}

func TestPauseHoldsTicksAndRetries(t *testing.T) {
	p, pass := withClock(t, noon)
	names := []string{"repeat", "retried"}
	must(p.Add(p.Context(), names, []queue.Spec{{When: queue.When{Every: time.Minute}}, {Retries: 1}}))
	repeat, retried := p.start("w"), p.start("w")
	must(p.Pause(p.Context(), names))
	equal(p, "repeat", p.finish(repeat, runner.OK).State, queue.Paused)
	equal(p, "retried", p.finish(retried, runner.Failed).State, queue.Paused)
	pass(time.Hour)
	p.wantNames("taken while paused", p.take("w", 9))
	must(p.Unpause(p.Context(), names))
	p.wantNames("taken after", p.take("w", 9), "repeat", "retried")
	equal(p, "runs", p.get("repeat").Ticks.Fired, 2)
}

func TestAReplacementWaitsForTheRunningAttempt(t *testing.T) {
	onBothStores(t, func(p *pool) {
		p.add("job", queue.Spec{Command: queue.Command{Cmd: "old"}})
		old := p.start("w")
		p.add("job", queue.Spec{Command: queue.Command{Cmd: "new"}})
		p.wantNames("taken while the old one runs", p.take("w", 1))
		p.finish(old, runner.Failed)
		replacement := p.start("w")
		equal(p, "command", replacement.Spec.Cmd, "new")
		equal(p, "bad runs", p.finish(replacement, runner.OK).BadRuns, 0)
	})
}

func TestARemoteJobEndsWithItsSubmitter(t *testing.T) {
	p, pass := withClock(t, noon)
	record := must(p.Submit(p.Context(), "job", queue.Spec{Remote: &queue.Remote{Submitter: "s"}}))
	pass(queue.DefaultLease - 1)
	equal(p, "error", p.Renew(p.Context(), record, 0), nil)
	pass(queue.DefaultLease - 1)
	taken := p.take("w", 1)
	p.wantNames("taken", taken, "job")
	p.Store.(*pastClock).now = p.Now().Add(1)
	p.wantNames("claimed after the submitter's lease", must(p.Claim(p.Context(), "w", taken)))
	equal(p, "the record", p.get("job"), nil)
}
