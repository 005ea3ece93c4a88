package queue_test

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/filestore"
	"github.com/taskq/taskq/runner"
)

func TestAJobThatLeavesTheSelectionMeanwhileIsPassedOver(t *testing.T) {
	t.Parallel()
	store, err := filestore.Open(t.Context(), filepath.Join(t.TempDir(), "queue.db"), "default")
	if err != nil {
		t.Fatal(err)
	}
	q, spec := queue.Queue{Store: store}, queue.Spec{Command: queue.Command{Cmd: "true"}}
	if _, err := q.Add(t.Context(), []string{"stays", "goes"}, []queue.Spec{spec, spec}); err != nil {
		t.Fatal(err)
	}
	ready := queue.Selection{Where: func(r *queue.Record) bool { return r.State == queue.Ready }}
	applied, err := q.Apply(t.Context(), ready,
		func(selecting queue.Queue, ctx context.Context, names []string) ([]*queue.Record, error) {
			if _, err := q.Pause(ctx, []string{"stays"}); err != nil {
				return nil, err
			}
			return selecting.Remove(ctx, names)
		})
	left, _ := q.Jobs(t.Context())
	if err != nil || len(applied.PassedOver) != 1 || len(left) != 1 || left[0].Name != "stays" {
		t.Errorf("got %+v and %v, and left %q", applied, err, queue.NamesOf(left))
	}
}

func TestSelectingByStateReadsOnlyThoseJobsAndMissesNone(t *testing.T) {
	onBothStores(t, func(p *pool) {
		inState := func(states ...queue.State) []*queue.Record {
			return must(p.Select(p.Context(), queue.Selection{States: states}))
		}
		must(p.Add(p.Context(), []string{"failed", "started", "ready", "damaged"}, make([]queue.Spec, 4)))
		p.finish(p.start("w"), runner.Failed)
		must(p.Start(p.Context(), "w", 1))
		p.overwrite("damaged", "{")
		p.wantNames("read", p.items("failed"), "failed")
		p.wantNames("failed or running", inState(queue.Running, "failed"), "failed", "started")
		p.wantNames("ready", inState(queue.Ready), "ready")
		p.wantNames("damaged", inState(queue.Damaged), "damaged")
	})
}
