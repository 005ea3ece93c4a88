package fleet_test

import (
	"net"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/taskq/taskq/internal/dev/redistest"
)

type node struct {
	*redistest.Server
	client  *redis.Client
	id, bus string
}

// cluster is a fleet on a Redis Cluster.
type cluster struct {
	*fleet
	nodes []node
}

const masters, hashSlots = 3, 16384

// onCluster gives each master an equal range of the slots.
func onCluster(t *testing.T, settings ...string) *cluster {
	t.Parallel()
	c := &cluster{fleet: newFleet(t, "")}
	for i := range masters {
		c.check(c.join(settings...).client.ClusterAddSlotsRange(t.Context(), i*hashSlots/masters, (i+1)*hashSlots/masters-1).Err())
	}
	for _, n := range c.nodes {
		c.await("the cluster", func() bool { return strings.Contains(n.client.ClusterInfo(t.Context()).Val(), "cluster_state:ok") })
	}
	c.address = c.nodes[0].URL() + "?cluster=true&addr=" + c.nodes[1].Addr + "&addr=" + c.nodes[2].Addr
	return c
}

func (c *cluster) join(settings ...string) node {
	n := node{bus: redistest.FreePort(c)}
	n.Server = redistest.Start(c, append(settings, "cluster-enabled yes", "cluster-port "+n.bus)...)
	n.client = redistest.Client(c, n.URL())
	n.id = n.client.ClusterMyID(c.Context()).Val()
	for _, other := range c.nodes {
		host, port, _ := net.SplitHostPort(other.Addr)
		c.check(n.client.Do(c.Context(), "CLUSTER", "MEET", host, port, other.bus).Err())
	}
	c.nodes = append(c.nodes, n)
	return n
}

// poolOnTheFirstSlot is a name that hashes to slot 0, which a reshard moves first.
const poolOnTheFirstSlot = "3560"

func (c *cluster) usePoolOnTheFirstSlot() {
	if slot := c.nodes[0].client.ClusterKeySlot(c.Context(), poolOnTheFirstSlot).Val(); slot != 0 {
		c.Fatalf("the pool is on slot %d", slot)
	}
	c.pool = poolOnTheFirstSlot
}

func TestDrillCluster(t *testing.T) {
	c := onCluster(t)
	f := c.fleet
	l := f.ledger()
	l.workers(3, "-j4")
	l.addJobs(size(100, 3000), ":")
	l.auditReruns(0)
	for _, pool := range []string{"--pool=b", "--pool=c", "--pool=a"} { // one on each node
		f.start("worker", pool)
		if got := f.run("each", "--remote", pool, "echo", ":::", pool); got != pool+"\n" {
			t.Errorf("got %q", got)
		}
	}
	if pools := f.run("pools", "--json"); strings.Count(pools, `"name"`) != 4 {
		t.Errorf("pools: %s", pools)
	}
	for i, node := range c.nodes {
		if node.client.DBSize(t.Context()).Val() == 0 {
			t.Errorf("node %d holds no pool", i)
		}
	}
	f.start("ls", "--queue="+c.nodes[0].URL(), "--pool=a").want(3, "cluster=true")
}

func TestDrillClusterMasterFrozen(t *testing.T) {
	onlyInTheLongForm(t)
	settings := []string{"cluster-node-timeout 2000", "repl-diskless-sync-delay 0"}
	c := onCluster(t, settings...)
	c.usePoolOnTheFirstSlot()
	master, replica := c.nodes[0], c.join(settings...)
	c.await("the replica to join", func() bool { return replica.client.ClusterReplicate(t.Context(), master.id).Err() == nil })
	for _, n := range c.nodes {
		c.await("the replica to be known", func() bool {
			replicas, err := n.client.Do(t.Context(), "cluster", "replicas", master.id).StringSlice()
			return err == nil && len(replicas) == 1
		})
	}

	l := c.ledger()
	l.workers(3, "-j4")
	l.addJobs(3000, "sleep 0.05")
	// What has not reached the replica is lost, as the docs say.
	c.await("the jobs to reach the replica", func() bool { return replica.client.DBSize(t.Context()).Val() > 3000 })
	l.awaitCount("end", 300+l.random.IntN(750))
	master.Signal(syscall.SIGSTOP)
	defer master.Signal(syscall.SIGCONT)
	c.await("the failover", func() bool {
		return strings.Contains(replica.client.Info(t.Context(), "replication").Val(), "role:master")
	})
	promoted := time.Now()
	c.await("every worker to be back", func() bool { return l.workersSeenSince(promoted.Add(time.Second)) == 3 })
	if back := time.Since(promoted); back > 12*time.Second {
		t.Errorf("the workers were back only after %v", back)
	}
	t.Logf("all workers were back %.1f s after the promotion", time.Since(promoted).Seconds())
	l.audit()
}
