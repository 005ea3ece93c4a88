package console

import (
	"maps"
	"slices"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/text/hint"
)

// checkPool refuses a job for another pool. No step spans two pools, so neither
// could the batch be added whole, nor one job wait for another.
func (b *Batch) checkPool(own string) error {
	for _, pool := range slices.Sorted(maps.Keys(b.pools)) {
		if pool != own {
			return queue.Refuse(hint.Errorf("add that pool's jobs from a file of their own, with --pool "+pool+", or use `taskq run --remote FILE`",
				"job %q is for the pool %s, but one add fills one pool, here %s", b.pools[pool], pool, own))
		}
	}
	return nil
}
