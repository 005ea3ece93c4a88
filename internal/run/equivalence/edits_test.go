package equivalence_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestAfterAnyEditEveryKindOfRunLeavesWhatAFreshOneDoes(t *testing.T) {
	forEachSeed(t, func(t *testing.T, random *rand.Rand) {
		plain, resumed, watched := newCheckout(t), newCheckout(t), newCheckout(t)
		flagsOf := map[*checkout][]string{
			plain: nil, resumed: {"--log=log", "--resume"}, newCheckout(t): {"--cache", "--cache-dir", t.TempDir()},
		}
		var watcher *process
		history, edit := []project{newProject(random, kinds)}, "the first run"
		for range 7 {
			p := history[len(history)-1]
			jobfile := p.jobfile(func(i int, job map[string]any) {
				if p.tasks[i].kind != service {
					job["cmd"] = fmt.Sprint("echo ", i, " >>ran; ", job["cmd"])
				}
			})
			if watcher == nil {
				t.Log(jobfile)
			}
			t.Log(edit)
			fresh := newCheckout(t)
			fresh.update(p, jobfile)
			fresh.run("--force")
			want := fresh.outputs()
			if !strings.Contains(want, fmt.Sprintf("/out/%d/all ", len(p.tasks)-1)) {
				t.Fatalf("the last task made nothing:\n%s", want)
			}

			for c, flags := range flagsOf {
				c.update(p, jobfile)
				if said := c.run(flags...).said(); c.outputs() != want {
					t.Fatalf("with the flags %q, got:\n%swant:\n%s%s", flags, c.outputs(), want, said)
				}
			}
			plain.check(os.RemoveAll(plain.path("ran")))
			said := plain.run().said()
			if ran, err := os.ReadFile(plain.path("ran")); err == nil {
				t.Fatalf("with no edit, these tasks ran: %q\n%s", ran, said)
			}

			if watcher != nil && watched.flavour != p.flavour { // A process cannot inherit anything twice.
				watcher.stop(syscall.SIGTERM)
			}
			watched.update(p, jobfile)
			if watcher == nil || watcher.hasEnded() {
				watcher = watched.start("run", "jobs.yaml", "--watch", "-v", "-j3")
			}
			settled := eventually(func() bool { return watcher.hasEnded() || watched.outputs() == want })
			if !settled || watcher.hasEnded() {
				t.Fatalf("with --watch, got:\n%swant:\n%s%s", watched.outputs(), want, watcher.said())
			}

			if len(history) > 1 && random.IntN(3) == 0 {
				history, edit = history[:len(history)-1], "undo"
			} else {
				p, edit = p.edited(random)
				history = append(history, p)
			}
		}
	})
}
