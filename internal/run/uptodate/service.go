package uptodate

import (
	"context"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
)

// PassedTo returns a digest of all that a job's direct and indirect needs pass on just now.
func (c *Checker) PassedTo(ctx context.Context, n *job.Node) tree.Digest {
	c.Rescan()
	return c.currentScan().upstreamOf(ctx, n).digest
}
