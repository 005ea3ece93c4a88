package fleet_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/taskq/taskq/internal/dev/testbin"
)

// released is the same queue and directory, used with the first release.
func (f *fleet) released() *fleet {
	old := *f
	old.taskq = testbin.Released(f.T)
	return &old
}

func TestAPoolIsUpgradedOnlyWhenItsReleasedWorkersHaveGone(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		old := f.released()
		elder := old.worker("-j1")
		f.run("add", "--name=once", "--retries=1", "--backoff=1ms", `echo "$TASKQ_ATTEMPT"; [ "$TASKQ_ATTEMPT" = 2 ]`)
		f.run("wait", "once")
		if got := f.run("logs", "once") + f.run("run", "--remote", "-k", "-c", "echo remote"); got != "1\n2\nremote\n" {
			f.Errorf("the jobs of the old worker printed %q", got)
		}
		for _, refused := range [][]string{
			{"history"}, {"logs", "once", "--run=1"}, {"add", "--keep=1h", "true"},
			{"each", "--remote", "--plus", "echo", "{slot-1}", ":::", "a"}, {"run", "--remote", "--tty", "-c", "true"},
		} {
			f.start(refused...).want(2, elder.name())
		}

		// With its one slot taken, the old worker leaves the next job to the new one.
		old.run("add", "--name=busy", sleeper)
		f.awaitFile("pid")
		f.worker()
		old.run("add", "--name=shared", "echo shared")
		old.run("wait", "shared")
		f.run("rm", "busy")
		elder.signal(syscall.SIGTERM)
		elder.want(128+int(syscall.SIGTERM), "")
		f.await("the upgrade", func() bool { return old.start("ls").status() == 3 })
		old.start("add", "true").want(3, "format 2")
		if got := f.run("logs", "once", "--run=1") + f.run("logs", "shared", "--run=1"); got != "1\n2\nshared\n" {
			f.Errorf("the runs from before the upgrade printed %q", got)
		}
	})
}

func TestAnUpgradeSurvivesAKill(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		var jobs strings.Builder
		for i := range size(1500, 50_000) {
			fmt.Fprintf(&jobs, "- {name: later%d, cmd: 'true', delay: 1h}\n", i)
		}
		jobs.WriteString("- {name: z, cmd: echo z >>order}\n- {name: held, cmd: echo held >>order}\n- {name: a, cmd: echo a >>order}\n")
		f.write("jobs.yaml", jobs.String())
		old := f.released()
		old.run("add", "-f", "jobs.yaml")
		old.run("pause", "held")
		before := f.run("ls", "--json")
		old.run("workers") // Reading has upgraded nothing.

		upgrader := f.start("pause", "held")
		for old.start("workers").status() == 0 {
			if upgrader.said() != "" {
				upgrader.want(0, "")
			}
		}
		upgrader.kill()
		if f.run("ls", "--json") != before {
			f.Error("the listing has changed")
		}
		f.worker("-j1")
		f.run("wait", "z", "a")
		if got := f.read("order"); got != "z\na\n" {
			f.Errorf("the jobs wrote %q", got)
		}
	})
}

func TestAJobWhoseWorkerIsGoneIsShownAsLost(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		f.start("status").want(0, "has neither jobs nor workers")
		worker := f.worker("--lease=1s")
		f.run("add", "--name=job", sleeper)
		f.run("add", "--name=after", "--needs=job", "true")
		f.awaitFile("pid")
		worker.kill()
		f.await("ls to say so", func() bool { return strings.Contains(f.run("ls"), "worker "+worker.name()+" is gone") })
		if listing := f.run("ls", "--json"); !strings.Contains(listing, `"worker_gone": true`) {
			f.Errorf("got %s", listing)
		}
		f.wantListed("job", "--state=lost")
		if history, jobs := f.run("history"), f.run("ls"); !strings.Contains(history, "lost    worker "+worker.name()+" is gone") || !strings.Contains(jobs, "(needs job)") {
			f.Errorf("history:\n%sls:\n%s", history, jobs)
		}
	})
}
