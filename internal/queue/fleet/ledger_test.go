package fleet_test

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

// recorded wraps a command so that it enters its start and end in the ledger.
// In between, it may call `enter alive`.
func recorded(command string) string {
	return `enter() { echo "$1 $TASKQ_JOB_NAME $TASKQ_WORKER $$ $TASKQ_ATTEMPT" >>ledger; }; ` +
		`enter start; ` + command + `; enter end`
}

// untilReleased keeps showing that it is alive until the file "release" exists.
const untilReleased = `until [ -e release ]; do enter alive; sleep 0.05; done`

type entry struct {
	kind, job, worker, pid string
	attempt                int
	seen                   time.Time
}

// ledger follows the file that all jobs append to, whose order is the order of events.
type ledger struct {
	*fleet
	// faults says when each worker was killed, frozen or cut off.
	faults map[string]time.Time
	added  []string
	ticker bool

	mu      sync.Mutex
	reader  *bufio.Reader
	partial string
	entries []entry
	counts  map[string]int
}

const tickEvery = 250 * time.Millisecond

func (f *fleet) ledger() *ledger {
	file, err := os.Create(filepath.Join(f.dir, "ledger"))
	f.check(err)
	l := &ledger{fleet: f, faults: map[string]time.Time{}, reader: bufio.NewReader(file), counts: map[string]int{}}
	var follower sync.WaitGroup
	follower.Go(func() {
		for ; f.Context().Err() == nil; time.Sleep(10 * time.Millisecond) {
			l.count("")
		}
	})
	f.Cleanup(func() {
		follower.Wait()
		file.Close()
	})
	return l
}

// count catches up, and counts the entries of a kind, leaving out the ticker's.
func (l *ledger) count(kind string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	for {
		text, err := l.reader.ReadString('\n')
		l.partial += text
		if err != nil {
			return l.counts[kind]
		}
		words := strings.Fields(l.partial)
		l.partial = ""
		attempt, err := strconv.Atoi(words[4])
		if err != nil {
			l.Error(err)
		}
		l.entries = append(l.entries, entry{words[0], words[1], words[2], words[3], attempt, time.Now()})
		if words[1] != "ticker" {
			l.counts[words[0]]++
		}
	}
}

func (l *ledger) awaitCount(kind string, n int) {
	l.Helper()
	l.await(fmt.Sprintf("%d entries of %s", n, kind), func() bool { return l.count(kind) >= n })
}

// workersSeenSince counts the workers that have started a job after the time.
func (l *ledger) workersSeenSince(since time.Time) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	workers := map[string]bool{}
	for _, e := range l.entries {
		if e.kind == "start" && e.seen.After(since) {
			workers[e.worker] = true
		}
	}
	return len(workers)
}

// addJobs adds n recorded jobs, and the first time also a repeating one.
func (l *ledger) addJobs(n int, command string) {
	l.Helper()
	if !l.ticker {
		l.ticker = true
		l.run("add", "--name=ticker", "--every="+tickEvery.String(), recorded(":"))
	}
	l.write("jobs", strings.Repeat(recorded(command)+"\n", n))
	l.added = append(l.added, strings.Fields(l.run("add", "-f", "jobs", "--format=lines"))...)
}

func (l *ledger) fault(worker *process) { l.faults[worker.name()] = time.Now() }

// findings are what an audit allows, for the drill to judge.
type findings struct {
	workers map[string]bool
	// reruns counts, for each worker, its jobs that started again.
	reruns      map[string]int
	rerunsInAll int
	ticks       int
	// slowest is the longest time from a worker's fault to such a start.
	slowest time.Duration
}

// audit waits for the jobs. It fails the test if an acknowledged one was lost,
// if a run showed life after the next had begun, or if a tick fired twice.
func (l *ledger) audit() findings {
	l.Helper()
	l.run("wait")
	l.run("pause", "ticker")
	listed := l.jobs()
	l.count("")
	l.mu.Lock()
	defer l.mu.Unlock()

	found := findings{workers: map[string]bool{}, reruns: map[string]int{}}
	latest, ended := map[string]entry{}, map[string]bool{}
	for _, e := range l.entries {
		earlier, again := latest[e.job]
		switch {
		case e.kind != "start":
			ended[e.job] = e.kind == "end"
			if e.pid != earlier.pid {
				l.Errorf("two runs at once: %+v after %+v", e, earlier)
			}
			continue
		case e.job == "ticker":
			if e.attempt == 1 {
				found.ticks++
			}
		case again:
			found.reruns[earlier.worker]++
			found.rerunsInAll++
			if fault, had := l.faults[earlier.worker]; had {
				// A worker may also have been killed between its claim and the job's first line.
				faults := max(1, e.attempt-earlier.attempt)
				found.slowest = max(found.slowest, e.seen.Sub(fault)/time.Duration(faults))
			}
		}
		latest[e.job], found.workers[e.worker] = e, true
	}
	for _, name := range l.added {
		if !ended[name] || listed[name].State != "ok" {
			l.Errorf("%s was lost: %+v", name, listed[name])
		}
	}
	ticker, ticks := listed["ticker"], found.ticks
	if due := int(time.Since(ticker.Added)/tickEvery) + 1; ticks > ticker.Runs || ticker.Runs+ticker.Skipped > due {
		l.Errorf("a tick fired twice: %d were due, %d ran, and the queue has %+v", due, ticks, ticker)
	}
	l.Logf("seed %d: %d jobs on %d workers, %d faults, %d reruns, "+
		"the slowest %.1f s after its fault; %d ticks ran and %d were skipped",
		*seed, len(l.added), len(found.workers), len(l.faults), found.rerunsInAll,
		found.slowest.Seconds(), ticks, ticker.Skipped)
	return found
}

// auditReruns also wants that only jobs in flight at a fault ran again.
func (l *ledger) auditReruns(slots int) findings {
	l.Helper()
	found := l.audit()
	for worker, n := range found.reruns {
		if _, had := l.faults[worker]; !had || n > slots {
			l.Errorf("%d jobs of worker %s ran again; it had a fault: %t", n, worker, had)
		}
	}
	if *long && found.slowest > 15*time.Second {
		l.Errorf("a job restarted only after %v", found.slowest)
	}
	return found
}
