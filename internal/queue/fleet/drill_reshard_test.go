package fleet_test

import (
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

func TestDrillClusterReshard(t *testing.T) {
	c := onCluster(t)
	c.usePoolOnTheFirstSlot()
	l := c.ledger()
	l.workers(2, "-j4")
	l.addJobs(2, untilReleased)
	l.addJobs(size(50, 3000), "sleep 0.05")
	added := len(l.added)
	for move := range size(1, 6) {
		from, to := c.nodes[move%2], c.nodes[(move+1)%2]
		// In the short form, one key at a time keeps the pool on two nodes for longer.
		reshard := exec.CommandContext(t.Context(), "redis-cli", "--cluster", "reshard", from.Addr,
			"--cluster-from", from.id, "--cluster-to", to.id,
			"--cluster-slots", "1", "--cluster-pipeline", strconv.Itoa(size(1, 100)), "--cluster-yes")
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			if said, err := reshard.CombinedOutput(); err != nil {
				t.Errorf("the reshard failed: %v\n%s", err, said)
			}
		}()
		for moving := true; moving; {
			select {
			case <-ended:
				moving = false
			default:
			}
			l.added = append(l.added, strings.TrimSpace(l.run("add", recorded(":"))))
		}
		left, moved := from.client.DBSize(t.Context()).Val(), to.client.DBSize(t.Context()).Val()
		if left != 0 || moved == 0 {
			t.Fatalf("%d keys have moved, and %d have not", moved, left)
		}
		c.awaitAgreementOnTheFirstSlot(to)
	}
	l.write("release", "")
	l.auditReruns(0)
	t.Logf("%d adds were made during the reshards", len(l.added)-added)
}

func TestACommandWaitsWhileTwoNodesReferItToEachOther(t *testing.T) {
	c := onCluster(t)
	c.usePoolOnTheFirstSlot()
	from, to := c.nodes[0], c.nodes[1]
	handOver := func(told node) { c.check(told.client.Do(t.Context(), "CLUSTER", "SETSLOT", 0, "NODE", to.id).Err()) }
	handOver(from)
	add := c.start("add", "true")
	// That is several times what the library follows by itself.
	c.await("many referrals", func() bool {
		stats := to.client.Info(t.Context(), "errorstats").Val()
		return regexp.MustCompile(`errorstat_MOVED:count=\d\d`).MatchString(stats)
	})
	handOver(to)
	add.want(0, "")
}

func (c *cluster) awaitAgreementOnTheFirstSlot(owner node) {
	for _, n := range c.nodes {
		c.await("the nodes to agree", func() bool {
			return slices.ContainsFunc(n.client.ClusterShards(c.Context()).Val(), func(s redis.ClusterShard) bool {
				return len(s.Slots) > 0 && s.Slots[0].Start == 0 && s.Nodes[0].ID == owner.id
			})
		})
	}
}
