package run_test

import (
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/taskq/taskq/internal/dev/testbin"
)

// Each of these leaves the job's group, and puts its id in a file of its name.
const strays = `cat > stray <<'END'
echo $$ > $1; exec sleep 300
END
(setsid sh stray orphan &)
env -i setsid sh stray anonymous &
timeout 300 sh stray timed; :
`

func TestStoppingAJobReachesDescendantsInOtherGroups(t *testing.T) {
	for name, test := range map[string]struct {
		prelude, grace string
		signal         syscall.Signal
		gone           []string
	}{
		"by the signal":   {"", "5m", syscall.SIGTERM, []string{"orphan", "anonymous", "timed"}},
		"after the grace": {"trap '' TERM\n", "50ms", syscall.SIGTERM, []string{"orphan", "anonymous", "timed"}},
		"by the guardian": {"", "5m", syscall.SIGKILL, []string{"orphan", "timed"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.write("job", test.prelude+strays)
			p := w.start("exec taskq run -j 1 --grace " + test.grace +
				" -c 'setsid sleep 300 >/dev/null 2>&1 & echo $! > left' -c 'sh job'")
			w.state("orphan")
			w.state("anonymous")
			w.state("timed")
			p.signal(test.signal)
			p.expect("signal: " + test.signal.String())
			for _, stray := range test.gone {
				w.awaitGone(stray)
			}
			if w.state("left") == "" {
				t.Error("what a finished job left behind was ended")
			}
			w.output("kill -KILL $(cat left)")
			if w.state("anonymous") != "" {
				w.output("kill -KILL $(cat anonymous)")
			}
		})
	}
}

func TestJobOfANestedTaskqIsSignalledOnlyByThatTaskq(t *testing.T) {
	w := newWorld(t)
	w.write("inner.yaml", `jobs:
  db: {cmd: "trap 'echo db >> trace; exit' TERM; touch ready; sleep 300 & wait", service: true, ready: test -e ready}
  app: {cmd: "trap 'sleep 0.2; echo app >> trace; exit' TERM; touch up; sleep 300 & wait", needs: db}
`)
	p := w.start("exec taskq run --grace 1m -c 'taskq run inner.yaml'")
	w.awaitFile("up")
	p.signal(syscall.SIGTERM)
	p.expect("signal: terminated")
	w.equal(w.read("trace"), "app\ndb\n")
}

func TestCtrlZReachesDescendantsInOtherGroups(t *testing.T) {
	w := newWorld(t)
	p := w.start(`exec taskq run -c 'timeout 300 sh -c "echo \$\$ > pid; exec sleep 300"; :'`)
	w.state("pid")
	p.signal(syscall.SIGTSTP)
	w.await("the descendant to stop", func() bool { return w.state("pid") == "T" })
	w.await("it to go on", func() bool {
		p.signal(syscall.SIGCONT)
		return w.state("pid") != "T"
	})
	p.signal(syscall.SIGTERM)
	p.expect("signal: terminated")
}

func TestProcessWhoseMainThreadHasExitedKeepsItsGrace(t *testing.T) {
	w := newWorld(t)
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip("there is no C compiler")
	}
	w.write("threads.c", `#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>
void *work(void *first) {
	pthread_join((pthread_t)first, 0);
	creat("up", 0644);
	while (access("stopped", F_OK)) usleep(5000);
	usleep(200000);
	creat("done", 0644);
	return 0;
}
int main(void) {
	pthread_t thread;
	signal(SIGTERM, SIG_IGN);
	pthread_create(&thread, 0, work, (void *)pthread_self());
	pthread_exit(0);
}`)
	w.output("cc -pthread -o threads threads.c")
	p := w.start(`exec taskq run --grace 1m -c "trap 'touch stopped; exit' TERM; ./threads & wait"`)
	w.awaitFile("up")
	p.signal(syscall.SIGTERM)
	p.expect("signal: terminated")
	if !w.exists("done") {
		t.Error("it was killed within its grace")
	}
}

func TestRunsAndWorkersNeedNoProc(t *testing.T) {
	testbin.SkipIfEmulated(t)
	w := newWorld(t)
	const container = "unshare --map-root-user --mount --pid --fork " +
		"sh -c 'mount -t tmpfs none /proc && exec \"$@\"' sh "
	if err := w.command(container + "true").Run(); err != nil {
		t.Skip("this machine gives no process namespace:", err)
	}
	p := w.start(container + "taskq run --timeout 50ms -c 'sleep 300'").expect("exit status 1")
	w.contains(p.stderr.String(), "timed out")
	queue := " --queue " + filepath.Join(w.dir, "queue")
	w.output("taskq add" + queue + " 'touch done' && " + container + "taskq worker --drain" + queue)
	if !w.exists("done") {
		t.Error("the worker ran nothing")
	}
}
