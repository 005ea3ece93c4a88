package run_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/taskq/taskq/internal/dev/testbin"
)

func TestAShortageNeverRaisesTheLimit(t *testing.T) {
	w := newWorld(t)
	// The first jobs leave children that hold their pipes, which uses up the descriptors.
	w.write("jobs", strings.Repeat("sleep 0.5 &\n", 30)+strings.Repeat("echo $TASKQ_SLOT; sleep 0.05\n", 12))
	slots := strings.Fields(w.output("ulimit -n 64; taskq run -j 2 < jobs"))
	if len(slots) != 12 || !allFromOneTo(2, slots) {
		t.Errorf("at -j 2 the jobs had the slots %q", slots)
	}
}

func TestServicesThatUseUpALimitRunOrFailAndNameIt(t *testing.T) {
	const fewDescriptors = "ulimit -n 64; exec taskq"
	const fewProcesses = `cp $(command -v taskq) .; chmod 755 . ..; ulimit -u 30; ` +
		`exec setpriv --reuid $((60000 + $$)) --regid 54322 --clear-groups ./taskq`
	for _, test := range []struct {
		limited      string
		services     int
		ending, says string
	}{
		{fewDescriptors, 12, succeeds, "13 ok"},
		{fewDescriptors, 40, "exit status 1", "other services: not enough file descriptors (see ulimit -n)"},
		{fewProcesses, 20, "exit status 1", "other services: not enough processes (see ulimit -u)"},
		{fewProcesses, 1, succeeds, "2 ok"},
	} {
		t.Run(fmt.Sprint(test.services), func(t *testing.T) {
			if test.limited == fewProcesses {
				testbin.SkipIfEmulated(t)
			}
			if test.limited == fewProcesses && os.Getuid() != 0 {
				t.Skip("only root can become a user who has no other processes")
			}
			w := newWorld(t)
			var jobs, names string
			for i := range test.services {
				jobs += fmt.Sprintf("- {name: s%d, cmd: sleep 300, service: true, ready: 'true'}\n", i)
				names += fmt.Sprintf("s%d,", i)
			}
			w.write("jobs.yaml", jobs+"- {name: job, cmd: 'true', needs: ["+names+"]}\n")
			w.contains(w.start(test.limited+" run jobs.yaml").expect(test.ending).stderr.String(), test.says)
		})
	}
}

func TestAServiceIsSignalledAfterThoseThatNeedIt(t *testing.T) {
	w := newWorld(t)
	w.write("jobs.yaml", `
- {name: db, service: true, ready: test -e db,
   cmd: "trap 'echo db INT >> order; exit' INT; touch db; while :; do sleep 0.05; done"}
- {name: app, service: true, needs: db, ready: test -e app,
   cmd: "trap 'sleep 0.4; echo app INT >> order; exit' INT; touch app; while :; do sleep 0.05; done"}
- {name: test, needs: app, cmd: "touch started; exec sleep 300"}
`)
	p := w.start("exec taskq run jobs.yaml")
	w.awaitFile("started")
	p.signal(syscall.SIGINT)
	p.expect("signal: interrupt")
	w.equal(w.read("order"), "app INT\ndb INT\n")
}
