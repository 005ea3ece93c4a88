package fleet_test

import (
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

func (f *fleet) workers(n int, flags ...string) (workers []*process) {
	f.Helper()
	for range n {
		workers = append(workers, f.worker(flags...))
	}
	return workers
}

func TestDrillNoFaults(t *testing.T) {
	l := onRedis(t).ledger()
	l.workers(3, "-j4")
	l.addJobs(size(500, 5000), ":")
	if found := l.auditReruns(0); len(found.workers) != 3 {
		t.Errorf("%d workers took part", len(found.workers))
	}
}

// With an empty line, every worker is free to fire every tick.
func TestDrillTicksWhileWorkersComeAndGo(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		l := f.ledger()
		workers := l.workers(3)
		l.addJobs(1, ":")
		for range size(6, 60) {
			time.Sleep(time.Duration(l.random.Int64N(int64(4 * tickEvery))))
			leaver := l.random.IntN(len(workers))
			workers[leaver].signal(syscall.SIGTERM)
			workers[leaver] = l.worker()
		}
		if l.auditReruns(0).ticks == 0 {
			f.Error("no tick ran")
		}
	})
}

func TestDrillWorkersKilled(t *testing.T) {
	l := onRedis(t).ledger()
	jobs, kills := size(300, 10_000), size(4, 20)
	workers := l.workers(3, "-j4", lease())
	l.addJobs(jobs, "sleep 0.05")
	for kill := range kills {
		stretch := jobs * 3 / 4 / kills
		l.awaitCount("end", kill*stretch+l.random.IntN(stretch))
		victim := l.random.IntN(len(workers))
		l.fault(workers[victim])
		workers[victim].kill()
		workers[victim] = l.worker("-j4", lease())
	}
	if l.auditReruns(4).rerunsInAll == 0 {
		t.Error("no kill hit a job")
	}
}

// outliveFault runs a job on the first worker, harms that one, and returns when
// the job has started again on a second.
func (l *ledger) outliveFault(first *process, harm func()) (second *process) {
	l.addJobs(1, untilReleased)
	l.awaitCount("alive", 1)
	second = l.worker("-j2", lease())
	l.fault(first)
	harm()
	l.awaitCount("start", 2)
	l.awaitCount("alive", l.count("alive")+5) // time for the first run to show, if it lives
	return second
}

func TestDrillWorkerCutOff(t *testing.T) {
	l := onRedis(t).ledger()
	address, cable := relay(l.fleet, strings.TrimPrefix(l.address, "redis://"))
	first := l.worker("-j2", lease(), "--queue=redis://"+address)
	func() {
		defer cable.Unlock()
		l.outliveFault(first, cable.Lock)
	}()
	first.awaitSaying("the queue is back")
	l.write("release", "")
	l.auditReruns(1)
}

func TestDrillWorkerFrozen(t *testing.T) {
	l := onRedis(t).ledger()
	first := l.worker("-j2", lease())
	second := l.outliveFault(first, func() { first.signal(syscall.SIGSTOP) })
	first.signal(syscall.SIGCONT)
	first.awaitSaying(l.added[0] + `": its result was not recorded`)
	l.wantState(l.added[0], "running")
	l.write("release", "")
	l.auditReruns(1)
	if job := l.wantState(l.added[0], "ok"); job.Worker != second.name() {
		t.Errorf("the result is from %s", job.Worker)
	}
	second.kill()
	l.run("wait", strings.TrimSpace(l.run("add", "true"))) // the thawed one works on
}

func TestDrillWorkerFrozenWithAResultInHand(t *testing.T) {
	f := onRedis(t)
	first := f.worker(lease())
	f.run("add", "--name=job", `[ $TASKQ_ATTEMPT = 2 ] && echo second && exit; `+
		`echo $$ >pid; until [ -e release ]; do sleep 0.02; done; echo first; exit 7`)
	pid := f.awaitFile("pid")
	first.signal(syscall.SIGSTOP)
	f.write("release", "")
	f.awaitEnd(pid)
	f.worker(lease())
	f.run("wait", "job")
	first.signal(syscall.SIGCONT)
	first.awaitSaying("its result was not recorded")
	f.wantState("job", "ok")
	if logs := f.run("logs", "job"); logs != "second\n" {
		t.Errorf("logs: %q", logs)
	}
}

func TestDrillFileStoreKilled(t *testing.T) {
	l := onFile(t).ledger()
	l.addJobs(1, ":")
	began := time.Now()
	l.run("add", "true")
	usual, cut := time.Since(began), 0
	for range size(3, 20) {
		worker := l.start("worker", "-j2", lease())
		worker.awaitSaying("takes jobs")
		for range size(10, 50) {
			add := l.start("add", recorded("sleep 0.02"))
			select {
			case <-add.ended:
			case <-time.After(time.Duration(l.random.Int64N(int64(3 * usual)))):
			}
			if add.kill(); add.status() != 0 {
				add.want(137, "")
				cut++
			}
			l.added = append(l.added, strings.Fields(add.printed())...)
		}
		l.fault(worker)
		worker.kill()
		listed := l.jobs()
		for _, name := range l.added {
			if listed[name].Name == "" {
				t.Fatalf("%s was acknowledged, and is not in the file", name)
			}
		}
	}
	l.worker("-j4", lease())
	l.auditReruns(2)
	t.Logf("%d adds were killed", cut)
}

// relay passes connections on to a server. While the cable is locked, bytes are
// held back and nothing says so, as in a network that has split.
func relay(f *fleet, server string) (address string, cable *sync.Mutex) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	f.check(err)
	cable = new(sync.Mutex)
	var relays sync.WaitGroup
	pass := func(to, from net.Conn) {
		defer to.Close()
		_, _ = io.Copy(gated{to, cable}, from) // until either side hangs up
	}
	relays.Go(func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("tcp", server); err != nil {
				near.Close()
			} else {
				relays.Go(func() { pass(far, near) })
				relays.Go(func() { pass(near, far) })
			}
		}
	})
	f.Cleanup(func() {
		listener.Close()
		relays.Wait()
	})
	return listener.Addr().String(), cable
}

type gated struct {
	to    io.Writer
	cable *sync.Mutex
}

func (g gated) Write(data []byte) (int, error) {
	g.cable.Lock()
	defer g.cable.Unlock()
	return g.to.Write(data)
}

func TestDrillHooksRunThoughWorkersAreKilled(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		const slots, hook = 2, `--on-end=sleep 0.02; echo $TASKQ_JOB_NAME >>hooks`
		jobs, kills := size(40, 2000), size(3, 20)
		ran := func() []string { return strings.Fields(f.read("hooks")) }
		f.write("lines", strings.Repeat("true\n", jobs))
		names := strings.Fields(f.run("add", "-f", "lines", "--format=lines"))
		// The first kill is sure to fall between a job's end and its hook's.
		worker := f.worker("-j1", lease(), "--on-end=echo began >stuck; exec sleep 600")
		f.awaitFile("stuck")
		for kill := range kills {
			worker.kill()
			worker = f.worker(fmt.Sprint("-j", slots), lease(), hook)
			stretch := jobs / 2 / kills
			count := kill*stretch + f.random.IntN(stretch)
			f.await("some hooks", func() bool { return len(ran()) >= count })
		}
		f.await("a hook for every job", func() bool {
			return len(slices.Compact(slices.Sorted(slices.Values(ran())))) == len(names)
		})
		// A killed worker has a hook in each slot, and up to four that it has taken over.
		if again := len(ran()) - jobs; again > kills*(slots+4) {
			f.Errorf("%d hooks ran again after %d kills", again, kills)
		}
	})
}
