package fleet_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/dev/redistest"
)

// addGraph adds n recorded jobs that each need up to three of the 40 before them,
// and returns their needs.
func (l *ledger) addGraph(n int, command string) map[string][]string {
	l.Helper()
	needs, file := map[string][]string{}, fmt.Sprintf("- {name: node0, cmd: &job %q}\n", recorded(command))
	var rest strings.Builder
	for i := 1; i < n; i++ {
		name := fmt.Sprint("node", i)
		for _, back := range l.random.Perm(min(i, 40))[:min(i, l.random.IntN(4))] {
			needs[name] = append(needs[name], fmt.Sprint("node", i-1-back))
		}
		fmt.Fprintf(&rest, "- {name: %s, cmd: *job, priority: %d, needs: [%s]}\n",
			name, l.random.IntN(3)-1, strings.Join(needs[name], ", "))
	}
	l.write("graph.yaml", file+rest.String())
	l.added = append(l.added, strings.Fields(l.run("add", "-f", "graph.yaml"))...)
	return needs
}

// auditOrder fails the test if a job started before the last run of a need had ended.
func (l *ledger) auditOrder(needs map[string][]string) {
	l.Helper()
	l.mu.Lock()
	defer l.mu.Unlock()
	lastEnd := map[string]int{}
	for i, e := range l.entries {
		if e.kind == "end" {
			lastEnd[e.job] = i
		}
	}
	for i, e := range l.entries {
		for _, need := range needs[e.job] {
			if lastEnd[need] > i {
				l.Errorf("%s ran before %s had ended", e.job, need)
			}
		}
	}
}

// drillGraph kills workers while a graph runs, and after every other one the server, if any.
func drillGraph(l *ledger, server *redistest.Server) {
	jobs, kills := size(100, 3000), size(2, 10)
	workers := l.workers(3, "-j4", lease())
	l.addJobs(1, ":")
	needs := l.addGraph(jobs, "sleep 0.02")
	for kill := range kills {
		stretch := jobs * 3 / 4 / kills
		l.awaitCount("end", kill*stretch+l.random.IntN(stretch))
		victim := l.random.IntN(len(workers))
		l.fault(workers[victim])
		workers[victim].kill()
		if server != nil && kill%2 == 1 {
			server.Kill()
			time.Sleep(time.Duration(l.random.Int64N(int64(time.Second))))
			server.Restart()
		}
		workers[victim] = l.worker("-j4", lease())
	}
	for worker, reruns := range l.audit().reruns {
		if _, killed := l.faults[worker]; !killed {
			l.Errorf("%d jobs of %s ran again, though it was not harmed", reruns, worker)
		}
	}
	l.auditOrder(needs)
}

func TestDrillWorkersAndRedisKilledDuringAGraph(t *testing.T) {
	server, l := durableRedis(t)
	drillGraph(l, server)
}

func TestDrillWorkersKilledDuringAGraphInAFile(t *testing.T) { drillGraph(onFile(t).ledger(), nil) }
