package queue_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/dev/redistest"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/runner"
)

// end finishes an attempt that has printed the text.
func (p *pool) end(claimed *queue.Record, status runner.Status, text string) {
	chunk := queue.Chunk{End: claimed.Output.End + int64(len(text)), Data: []byte(text)}
	must(p.Finish(p.Context(), claimed, []queue.Chunk{chunk}, queue.Result{Status: status}))
}

func (p *pool) entries(name string) []queue.Entry { return must(p.Entries(p.Context(), p.get(name))) }

// history shows runs as "2 ok", streaks as "3x missed", and a skip for needs as "skipped".
func (p *pool) history(name string) string {
	var rows []string
	for _, e := range p.entries(name) {
		switch {
		case e.Ticks > 0:
			rows = append(rows, fmt.Sprintf("%dx %s", e.Ticks, e.Status))
		case e.Attempt.Run == 0:
			rows = append(rows, string(e.Status))
		default:
			rows = append(rows, fmt.Sprint(e.Attempt.Run, " ", e.Status))
		}
	}
	return strings.Join(rows, ", ")
}

func (p *pool) outputOf(name string, run queue.Entry) string {
	var text strings.Builder
	equal(p, "error", p.CopyRun(p.Context(), p.get(name), run, &queue.Reader{Stdout: &text}), nil)
	return text.String()
}

func (p *pool) logs(name string) string {
	var text strings.Builder
	equal(p, "error", p.Copy(p.Context(), p.get(name), &queue.Reader{Stdout: &text}), nil)
	return text.String()
}

func (p *pool) storedBytes(name string) (size int) {
	for span := allOutput; ; {
		chunks := must(p.Store.Output(p.Context(), name, span))
		if len(chunks) == 0 {
			return size
		}
		for _, chunk := range chunks {
			size, span.From = size+len(chunk.Data), chunk.End
		}
	}
}

var everyMinute = queue.Spec{When: queue.When{Every: time.Minute}}

func TestRetryAndAddKeepTheHistoryButNotTheLatestOutput(t *testing.T) {
	onBothStores(t, func(p *pool) {
		p.add("job", queue.Spec{})
		p.end(p.start("w"), runner.Failed, "first")
		must(p.Retry(p.Context(), []string{"job"}))
		p.end(p.start("w"), runner.OK, "second")
		equal(p, "logs after retry", p.logs("job"), "second")
		p.add("job", queue.Spec{})
		p.end(p.start("w"), runner.OK, "third")
		equal(p, "logs after add", p.logs("job"), "third")
		equal(p, "history", p.history("job"), "1 failed, 2 ok, 3 ok")
		equal(p, "the first run's output", p.outputOf("job", p.entries("job")[0]), "first")
		equal(p, "failed runs", p.get("job").FailedRuns(p.Now()), 1)
		must(p.Remove(p.Context(), []string{"job"}))
		equal(p, "entries after rm", len(must(p.Rows(p.Context(), "job"))), 0)
	})
}

func TestTicksWithoutARunAreShownWithTheirCause(t *testing.T) {
	onBothStores(t, func(p *pool) {
		clock := p.setBack()
		p.add("job", queue.Spec{When: queue.When{Cron: "* * * * *", TZ: "UTC"}})
		p.pass(time.Minute)
		running := p.start("w")
		p.pass(time.Minute)
		p.pass(time.Minute)
		equal(p, "while it runs", p.history("job"), "1 running, 2x skipped")
		p.finish(running, runner.OK)
		clock.now = clock.now.Add(5 * time.Minute)
		equal(p, "with no worker", p.history("job"), "1 ok, 2x skipped, 4x missed")
		p.advance()
		p.finish(p.start("w"), runner.OK)
		must(p.Pause(p.Context(), []string{"job"}))
		p.pass(4 * time.Minute)
		must(p.Unpause(p.Context(), []string{"job"}))
		p.finish(p.start("w"), runner.OK)
		equal(p, "in the end", p.history("job"), "1 ok, 2x skipped, 4x missed, 2 ok, 3x missed, 3 ok")
		entries := p.entries("job")
		equal(p, "causes", [3]queue.Text{entries[1].Reason, entries[2].Reason, entries[4].Reason},
			[3]queue.Text{"the run before was not over", "no worker was there to start it", "the job was paused"})
		equal(p, "from the first missed tick to the last", entries[2].Ended.Sub(entries[2].Due), 3*time.Minute)
	})
}

func TestMissedTicksOutliveTheirSchedule(t *testing.T) {
	onBothStores(t, func(p *pool) {
		clock := p.setBack()
		for name, change := range map[string]func(name string){
			"added": func(name string) { p.add(name, queue.Spec{When: queue.When{Cron: "@yearly", TZ: "UTC"}}) },
			"rescheduled": func(name string) {
				must(p.Edit(p.Context(), []string{name}, func(s *queue.Spec) (bool, error) {
					s.When = queue.When{Delay: time.Hour}
					return true, nil
				}))
			},
			"limited": func(name string) {
				must(p.Edit(p.Context(), []string{name}, func(s *queue.Spec) (bool, error) {
					s.When.Times = 9
					return false, nil
				}))
			},
		} {
			p.add(name, everyMinute)
			p.finish(p.start("w"), runner.OK)
			clock.now = clock.now.Add(3 * time.Minute)
			must(p.Pause(p.Context(), []string{name}))
			clock.now = clock.now.Add(4 * time.Minute)
			equal(p, "while it is paused", p.history(name), "1 ok, 2x missed, 4x missed")
			change(name)
			equal(p, name, p.history(name), "1 ok, 2x missed, 5x missed")
			entries := p.entries(name)
			equal(p, "causes", [2]queue.Text{entries[1].Reason, entries[2].Reason},
				[2]queue.Text{"no worker was there to start it", "the job was paused"})
		}
	})
}

func TestTicksInAPausedPoolAreMissedForThatCause(t *testing.T) {
	onBothStores(t, func(p *pool) {
		p.setBack()
		equal(p, "error", p.SetPaused(p.Context(), true), nil)
		p.add("job", everyMinute)
		p.pass(time.Minute)
		p.pass(time.Minute)
		equal(p, "error", p.SetPaused(p.Context(), false), nil)
		p.pass(time.Minute)
		equal(p, "history", p.history("job"), "2x missed, 1x skipped")
		equal(p, "cause", p.entries("job")[0].Reason, "the pool was paused")
		equal(p, "ticks skipped", p.get("job").Ticks.Skipped, 1)
	})
}

func TestRunsAreForgottenWhenTheyAreOlderThanKeep(t *testing.T) {
	onBothStores(t, func(p *pool) {
		p.setBack()
		p.add("job", queue.Spec{Keep: 90 * time.Minute, When: queue.When{Every: time.Hour}})
		p.finish(p.start("w"), runner.Failed)
		p.pass(time.Hour)
		p.finish(p.start("w"), runner.OK)
		must(p.Pause(p.Context(), []string{"job"}))
		p.pass(30*time.Minute - 1)
		equal(p, "just before", p.history("job"), "1 failed, 2 ok")
		p.pass(1)
		equal(p, "then", p.history("job"), "2 ok")
		equal(p, "failed runs", p.get("job").FailedRuns(p.Now()), 0)
		p.pass(2 * time.Hour)
		equal(p, "stored entries", len(must(p.Rows(p.Context(), "job"))), 0)

		p.add("once", queue.Spec{Keep: time.Hour})
		p.finish(p.start("w"), runner.OK)
		must(p.Edit(p.Context(), []string{"once"}, func(s *queue.Spec) (bool, error) {
			s.Keep = time.Minute
			return false, nil
		}))
		p.pass(time.Minute)
		equal(p, "a finished job after its keep", p.get("once"), nil)
	})
}

func TestFailuresAreTheLastRunsToMakeRoom(t *testing.T) {
	t.Parallel()
	p := open(t, redistest.URL(t), "default")
	clock := p.setBack()
	p.add("job", everyMinute)
	p.take("w", 0)
	const runs = queue.MostEntries + 1
	for run := 1; run <= runs; run++ {
		status := runner.OK
		if run == 2 {
			status = runner.Failed
		}
		claimed := must(p.Start(p.Context(), "w", 1))[0]
		clock.now = clock.now.Add(time.Minute - time.Microsecond)
		p.end(claimed, status, fmt.Sprint(run))
		p.pass(time.Microsecond)
	}
	entries := p.entries("job")
	equal(p, "entries", len(entries), queue.MostEntries*7/8)
	equal(p, "stored entries", len(must(p.Rows(p.Context(), "job"))), len(entries))
	equal(p, "the oldest", p.outputOf("job", entries[0]), "2")
	equal(p, "the newest", entries[len(entries)-1].Attempt.Run, runs)
	equal(p, "the latest output is whole", strings.HasPrefix(p.logs("job"), "1234"), true)
}

func TestTheOutputInAHistoryIsBounded(t *testing.T) {
	onBothStores(t, func(p *pool) {
		p.setBack()
		p.add("job", everyMinute)
		for run := range queue.MostHistoryBytes/queue.OutputCap + 1 {
			claimed := p.start("w")
			claimed = must(p.Write(p.Context(), claimed,
				[]queue.Chunk{{End: claimed.Output.End + 4, Data: []byte("lost")}}))
			status := runner.OK
			if run == 0 {
				status = runner.Failed
			}
			p.end(claimed, status, strings.Repeat(string(rune('a'+run)), queue.OutputCap))
			p.pass(time.Minute)
		}
		entries := p.entries("job")
		equal(p, "runs kept", [3]int{len(entries), entries[0].Attempt.Run, entries[1].Attempt.Run}, [3]int{14, 1, 5})
		equal(p, "the failure's output is its last",
			p.outputOf("job", entries[0]) == strings.Repeat("a", queue.OutputCap), true)
		equal(p, "stored", p.storedBytes("job"), 14*queue.OutputCap)
	})
}

func TestAReplacedRunNeverCountsForTheNewJob(t *testing.T) {
	onBothStores(t, func(p *pool) {
		for name, replace := range map[string]func(spec queue.Spec){
			"added": func(spec queue.Spec) { p.add("added", spec) },
			"edited": func(spec queue.Spec) {
				must(p.Edit(p.Context(), []string{"edited"}, func(s *queue.Spec) (bool, error) {
					*s = spec
					return true, nil
				}))
			},
		} {
			p.add(name, queue.Spec{})
			old := p.start("w")
			replace(queue.Spec{Retries: 1, When: queue.When{Cron: "0 3 1 1 *", TZ: "UTC"}})
			job := p.finish(old, runner.Failed)
			equal(p, "next", job.Next(), job.Ticks.First)
			equal(p, "last", job.Last, nil)
			equal(p, "bad and failed runs", job.BadRuns+job.FailedRuns(p.Now()), 0)
			equal(p, "versions", [2]int{p.entries(name)[0].Attempt.Version, job.Version}, [2]int{1, 2})
		}

		p.add("cancelled", queue.Spec{})
		old := p.start("w")
		p.add("cancelled", queue.Spec{})
		must(p.Cancel(p.Context(), []string{"cancelled"}))
		equal(p, "state after the old run's success", p.finish(old, runner.OK).State, "cancelled")
	})
}

func TestAddingARepeatAgainKeepsWhatItHad(t *testing.T) {
	onBothStores(t, func(p *pool) {
		clock := p.setBack()
		p.add("job", everyMinute)
		p.end(p.start("w"), runner.Failed, "first")
		clock.now = clock.now.Add(90 * time.Second)
		before := p.get("job")
		equal(p, "an unchanged one with an overdue tick", p.add("job", everyMinute).Revision, before.Revision)
		moved := everyMinute
		moved.Origin.File = "/elsewhere"
		equal(p, "the next tick from another file", p.add("job", moved).Next(), before.Next())

		must(p.Pause(p.Context(), []string{"job"}))
		moved.Cmd = "other"
		equal(p, "a changed one", p.add("job", moved).State, queue.Paused)
		equal(p, "its history", p.history("job"), "1 failed")
		equal(p, "its next tick", p.get("job").Ticks.Next, before.Next())
	})
}
