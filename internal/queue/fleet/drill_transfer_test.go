package fleet_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/dev/redistest"
)

// copies is jobs that each send a file to a worker, and get two copies of it back.
type copies struct {
	*fleet
	sums []string
	// whole holds the files that have been seen, and so need not be read again.
	whole map[string]bool
}

func (f *fleet) copies(jobs, size int) (*copies, *process) {
	c := &copies{fleet: f, whole: map[string]bool{}}
	var file strings.Builder
	for i := range jobs {
		c.sums = append(c.sums, f.noise(fmt.Sprint("in/", i), size))
		fmt.Fprintf(&file, "- {name: j%[1]d, inputs: in/%[1]d, outputs: out/%[1]d, retries: 2, "+
			"cmd: 'mkdir -p out/%[1]d; tee out/%[1]d/a <in/%[1]d >out/%[1]d/b'}\n", i)
	}
	return c, f.transfer(file.String())
}

// arrived counts the jobs whose outputs are there, and fails the test on a part of a file.
func (c *copies) arrived() (jobs int) {
	for i, sum := range c.sums {
		found := 0
		for _, name := range []string{fmt.Sprintf("out/%d/a", i), fmt.Sprintf("out/%d/b", i)} {
			if !c.exists(name) {
				continue
			}
			found++
			if c.whole[name] {
				continue
			}
			c.whole[name] = true
			if data := c.read(name); fmt.Sprintf("%x", sha256.Sum256([]byte(data))) != sum {
				c.Fatalf("%s appeared with %d bytes that are not its input", name, len(data))
			}
		}
		jobs += found / 2
	}
	return jobs
}

// awaitPieces returns when the store holds pieces of inputs, or of outputs, which have a mailbox in their names.
func (c *copies) awaitPieces(ofOutputs bool) {
	client := redistest.Client(c, c.address)
	c.await("pieces in the store", func() bool {
		for _, key := range client.Keys(c.Context(), "*:blobs:*").Val() {
			for _, name := range client.HKeys(c.Context(), key).Val() {
				if strings.Contains(name, ":") == ofOutputs {
					return true
				}
			}
		}
		return c.arrived() == len(c.sums)
	})
}

func TestDrillTransfer(t *testing.T) {
	server, l := durableRedis(t)
	f, jobs, rounds := l.fleet, size(8, 80), size(1, 6)
	workers := make([]*process, size(2, 3))
	for i := range workers {
		workers[i], _ = f.farWorker("-j2", size("--lease=3s", "--lease=12s"))
	}
	c, run := f.copies(jobs, size(1<<20, 4500<<10))
	for round := range rounds {
		f.await("outputs", func() bool { return c.arrived() >= round*jobs*3/4/rounds })
		c.awaitPieces(round%2 == 0)
		victim := f.random.IntN(len(workers))
		workers[victim].kill()
		workers[victim], _ = f.farWorker("-j2", lease())
		c.awaitPieces(round%2 == 1)
		server.Kill()
		c.arrived()
		time.Sleep(time.Duration(f.random.Int64N(int64(time.Second / 2))))
		server.Restart()
	}
	f.await("the run's end", func() bool { return c.arrived() == jobs || !f.lives(fmt.Sprint(run.Process.Pid)) })
	run.want(0, "")
	if arrived, keys := c.arrived(), f.blobKeys(); arrived != jobs || len(keys) > 0 {
		t.Errorf("the outputs of %d jobs arrived, and %q are left", arrived, keys)
	}
	t.Logf("%d jobs, of which %d started again", jobs, strings.Count(run.said(), "starts again"))
}

func TestDrillTransferLosesItsPieces(t *testing.T) {
	_, l := durableRedis(t)
	l.farWorker("-j2")
	jobs, deleted := size(6, 12), 0
	c, run := l.copies(jobs, size(2<<20, 10<<20))
	for round := range size(2, 6) {
		c.awaitPieces(round%2 == 1)
		for _, key := range l.blobKeys() {
			l.check(redistest.Client(t, l.address).Del(t.Context(), key).Err())
			deleted++
		}
	}
	if said := run.want(0, "").said(); deleted == 0 || c.arrived() != jobs || strings.Contains(said, "again") {
		t.Errorf("%d keys were deleted and the outputs of %d jobs arrived; taskq said:\n%s", deleted, c.arrived(), said)
	}
}

func TestDrillTransferSubmitterKilled(t *testing.T) {
	_, l := durableRedis(t)
	l.farWorker("-j4")
	jobs := size(6, 12)
	c, run := l.copies(jobs, size(2<<20, 10<<20))
	c.awaitPieces(true)
	run.kill()
	killed := time.Now()
	c.arrived()
	l.poll("an empty store", time.Second/4, func() bool { return len(l.blobKeys())+len(l.jobs()) == 0 })
	t.Logf("the store was empty after %v", time.Since(killed))
	l.start("run", "--remote", "--transfer", "jobs.yaml").want(0, "")
	if arrived := c.arrived(); arrived != jobs {
		t.Errorf("the outputs of %d jobs arrived", arrived)
	}
}
