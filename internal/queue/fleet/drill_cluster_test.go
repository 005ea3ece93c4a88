package fleet_test

import (
	"net"
	"strconv"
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
		first, next := i*hashSlots/masters, (i+1)*hashSlots/masters
		c.check(c.join(settings...).client.ClusterAddSlotsRange(t.Context(), first, next-1).Err())
	}
	for _, n := range c.nodes {
		c.await("the cluster", func() bool {
			return strings.Contains(n.client.ClusterInfo(t.Context()).Val(), "cluster_state:ok")
		})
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
	settings := []string{"cluster-node-timeout 2000", "repl-diskless-sync-delay 0"}
	c := onCluster(t, settings...)
	c.usePoolOnTheFirstSlot()
	master, replica := c.nodes[0], c.join(settings...)
	c.await("the replica to join", func() bool {
		return replica.client.ClusterReplicate(t.Context(), master.id).Err() == nil
	})
	for _, n := range c.nodes {
		c.await("the replica to be known", func() bool {
			replicas, err := n.client.Do(t.Context(), "cluster", "replicas", master.id).StringSlice()
			return err == nil && len(replicas) == 1
		})
	}

	l := c.ledger()
	l.workers(3, "-j4")
	jobs := size(100, 3000)
	l.addJobs(jobs, "sleep 0.05")
	// However late the failover comes, work is left after it that needs the slots of all three workers.
	l.addJobs(12, "until [ -e promoted ]; do sleep 0.2; done")
	l.addJobs(12, "until [ -e release ]; do sleep 0.2; done")
	// What has not reached the replica is lost, as the docs say.
	c.awaitReplication(master, replica)
	l.awaitCount("end", jobs/10+l.random.IntN(jobs/4))
	master.Signal(syscall.SIGSTOP)
	c.await("the failover", func() bool {
		return strings.Contains(replica.client.Info(t.Context(), "replication").Val(), "role:master")
	})
	promoted := time.Now()
	l.write("promoted", "")
	c.await("every worker to be back", func() bool { return l.workersSeenSince(promoted) == 3 })
	if back := time.Since(promoted); *long && back > 12*time.Second {
		t.Errorf("the workers were back only after %v", back)
	}
	t.Logf("all workers were back %.1f s after the promotion", time.Since(promoted).Seconds())
	l.write("release", "")
	master.Kill() // A new command may ask the frozen node about the Cluster, and time out.
	l.audit()
}

// awaitReplication returns when the replica has all that the master has now.
func (c *cluster) awaitReplication(master, replica node) {
	offset := func(n node) int {
		text := n.client.InfoMap(c.Context(), "replication").Item("Replication", "master_repl_offset")
		bytes, err := strconv.Atoi(text)
		c.check(err)
		return bytes
	}
	c.await("the replica's link", func() bool {
		return strings.Contains(replica.client.Info(c.Context(), "replication").Val(), "master_link_status:up")
	})
	written := offset(master)
	c.await("the replica to catch up", func() bool { return offset(replica) >= written })
}
