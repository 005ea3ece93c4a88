package fleet_test

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/taskq/taskq/internal/dev/redistest"
)

func durableRedis(t *testing.T) (*redistest.Server, *ledger) {
	t.Parallel()
	server := redistest.Start(t, "appendonly yes", "appendfsync always")
	return server, newFleet(t, server.URL()).ledger()
}

func TestDrillRedisKilled(t *testing.T) {
	server, l := durableRedis(t)
	jobs, kills := size(200, 5000), size(2, 10)
	l.workers(3, "-j4")
	l.addJobs(jobs, "sleep 0.05")
	for kill := range kills {
		stretch := jobs * 3 / 4 / kills
		l.awaitCount("end", max(kill*stretch+l.random.IntN(stretch), l.count("end")+13))
		server.Kill()
		time.Sleep(time.Duration(l.random.Int64N(int64(time.Second))))
		server.Restart()
	}
	l.auditReruns(0)
}

func TestDrillShortOutage(t *testing.T) {
	outages := map[string]func(*redistest.Server, time.Duration){
		"killed": func(s *redistest.Server, d time.Duration) { s.Kill(); time.Sleep(d); s.Restart() },
		"frozen": func(s *redistest.Server, d time.Duration) {
			s.Signal(syscall.SIGSTOP)
			time.Sleep(d)
			s.Signal(syscall.SIGCONT)
		},
	}
	t.Parallel()
	for name, outage := range outages {
		t.Run(name, func(t *testing.T) {
			server, l := durableRedis(t)
			l.workers(2, "-j4")
			l.addJobs(2, untilReleased)
			l.addJobs(size(20, 200), "sleep 0.3")
			l.awaitCount("end", 1)
			for _, length := range size([]time.Duration{3000}, []time.Duration{3000, 4900}) {
				outage(server, length*time.Millisecond)
				time.Sleep(size(0, 13*time.Second)) // a whole lease
			}
			l.awaitCount("end", len(l.added)-2)
			l.write("release", "")
			l.auditReruns(0)
		})
	}
}

func TestDrillLongOutage(t *testing.T) {
	server, l := durableRedis(t)
	worker := l.worker("-j2", lease())
	l.addJobs(1, "echo $$ >pid; "+untilReleased)
	pid := l.awaitFile("pid")
	l.fault(worker)
	server.Kill()
	l.awaitEnd(pid)
	server.Restart()
	l.write("release", "")
	if found := l.auditReruns(1); found.rerunsInAll != 1 {
		t.Errorf("%d reruns", found.rerunsInAll)
	}
}

func TestDrillSentinelFailover(t *testing.T) {
	t.Parallel()
	master := redistest.Start(t, "repl-diskless-sync-delay 0")
	hostPort := strings.Replace(master.Addr, ":", " ", 1)
	replica := redistest.Start(t, "replicaof "+hostPort)
	f := newFleet(t, "")
	f.await("the replica", func() bool {
		info := redistest.Client(t, replica.URL()).Info(t.Context(), "replication").Val()
		return strings.Contains(info, "master_link_status:up")
	})
	sentinel := redistest.StartSentinel(t, "sentinel monitor jobs "+hostPort+" 1",
		"sentinel down-after-milliseconds jobs 2000", "sentinel failover-timeout jobs 5000")
	f.address = sentinel.URL() + "?master_name=jobs"
	watcher := redis.NewSentinelClient(&redis.Options{Addr: sentinel.Addr})
	defer watcher.Close()
	f.await("the Sentinel", func() bool {
		known := watcher.Replicas(t.Context(), "jobs").Val()
		return len(known) == 1 && known[0]["master-link-status"] == "ok"
	})

	l, jobs := f.ledger(), size(200, 3000)
	l.workers(3, "-j4")
	l.addJobs(jobs, "sleep 0.05")
	// What has not reached the replica is lost, as the docs say.
	f.await("the jobs to reach the replica", func() bool {
		return strings.Count(f.listing("--queue="+replica.URL()), "\n") > jobs+1
	})
	l.awaitCount("end", jobs/10+l.random.IntN(jobs/4))
	master.Kill()
	// On a slow machine every job may have ended by now, and the audit must still find a master.
	f.await("the failover", func() bool {
		return strings.Join(watcher.GetMasterAddrByName(t.Context(), "jobs").Val(), ":") == replica.Addr
	})
	l.awaitCount("end", jobs)
	l.audit()
}

func TestDrillSentinelFrozen(t *testing.T) {
	t.Parallel()
	monitor := "sentinel monitor jobs " + strings.Replace(redistest.Start(t).Addr, ":", " ", 1) + " 2"
	frozen := redistest.StartSentinel(t, monitor)
	second, third := redistest.StartSentinel(t, monitor), redistest.StartSentinel(t, monitor)
	l := newFleet(t, frozen.URL()+"?master_name=jobs&addr="+second.Addr+"&addr="+third.Addr).ledger()
	l.worker("-j4")
	l.addJobs(size(10, 1000), "sleep 0.05")
	frozen.Signal(syscall.SIGSTOP)
	defer frozen.Signal(syscall.SIGCONT)
	var slowest time.Duration
	for range size(1, 20) {
		began := time.Now()
		l.added = append(l.added, strings.TrimSpace(l.run("add", recorded(":"))))
		slowest = max(slowest, time.Since(began))
	}
	if *long {
		l.worker("-j4")
	} else {
		frozen.Signal(syscall.SIGCONT) // or each command of the audit would wait a second
	}
	l.auditReruns(0)
	t.Logf("the slowest add took %.1f s", slowest.Seconds())
}
