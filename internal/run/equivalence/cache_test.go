package equivalence_test

import (
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// killOnChange runs the jobs, and kills taskq as soon as it has made or removed so many paths under dir.
// It returns when the jobs have gone too.
func (c *checkout) killOnChange(dir string, changes int, flags ...string) {
	count := func() (paths int) {
		_ = filepath.WalkDir(dir, func(string, fs.DirEntry, error) error { // It goes on past every error.
			paths++
			return nil
		})
		return paths
	}
	gone, held, err := os.Pipe()
	c.check(err)
	defer gone.Close()
	before := count()
	p := c.startWith([]*os.File{held}, append([]string{"run", "jobs.yaml", "-j3"}, flags...)...)
	held.Close()
	for ; changes > 0 && !p.hasEnded(); time.Sleep(time.Millisecond) {
		now := count()
		changes, before = changes-max(now-before, before-now), now
	}
	p.stop(syscall.SIGKILL)
	c.check(gone.SetReadDeadline(time.Now().Add(patience)))
	_, err = io.Copy(io.Discard, gone)
	c.check(err)
}

func TestCheckoutsShareResultsThoughStoresAndRestoresAreKilled(t *testing.T) {
	forEachSeed(t, func(t *testing.T, random *rand.Rand) {
		first, second := newCheckout(t), newCheckout(t)
		caches, shared := t.TempDir(), t.TempDir()
		writing := []string{"--cache", "--cache-dir", caches + "/first", "--shared-cache", shared, "--cache-write"}
		history := []project{newProject(random, library+1)}
		for round := range 4 {
			p := history[len(history)-1]
			jobfile := p.jobfile(func(i int, job map[string]any) {
				job["cmd"] = fmt.Sprint("echo ", i, " >>ran; ", job["cmd"])
				if p.tasks[i].kind == library {
					job["outputs"] = []string{}
				}
			})
			fresh := newCheckout(t)
			for _, c := range []*checkout{fresh, first, second} {
				c.update(p, jobfile)
			}
			fresh.run("--force")
			wantFresh := func(c *checkout, flags ...string) {
				t.Helper()
				if said := c.run(flags...).said(); c.outputs() != fresh.outputs() {
					t.Fatalf("round %d, %q: got:\n%swant:\n%s%s", round, flags, c.outputs(), fresh.outputs(), said)
				}
			}

			first.killOnChange([]string{caches, shared}[round%2], 1+random.IntN(6), writing...)
			wantFresh(first, writing...)
			// The second checkout takes turns between the first's own cache and the shared one.
			reading := writing[:3]
			if round%2 == 1 {
				reading = []string{"--cache", "--cache-dir", caches + "/second", "--shared-cache", shared}
			}
			second.killOnChange(second.path("out"), 1+random.IntN(3), reading...)
			wantFresh(second, reading...)

			// With no KILL, all that one has run is there for a new checkout on a new machine.
			first.run(append(writing, "--force")...)
			other := newCheckout(t)
			other.update(p, jobfile)
			wantFresh(other, "--cache", "--cache-dir", t.TempDir(), "--shared-cache", shared)
			if ran, err := os.ReadFile(other.path("ran")); err == nil {
				t.Fatalf("round %d: a new checkout ran the tasks %q\n%s", round, ran, jobfile)
			}

			if round == 2 {
				history = history[:1]
			} else {
				p, _ = p.edited(random)
				history = append(history, p)
			}
		}
	})
}
