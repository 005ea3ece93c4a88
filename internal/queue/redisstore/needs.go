package redisstore

import (
	"context"

	"github.com/taskq/taskq/internal/queue"
)

// Unsettled implements queue.Store.
func (s *Store) Unsettled() bool { return s.unsettled.Load() }

// Affected implements queue.Store.
func (s *Store) Affected(ctx context.Context, limit int) ([]*queue.Record, error) {
	reply, err := s.step(ctx, "affected", limit)
	if len(reply) == 1 {
		return nil, queue.ErrFrozen
	}
	return s.decodeListed(reply, err)
}

// Needed implements queue.Store.
func (s *Store) Needed(ctx context.Context, names ...string) (bool, error) {
	reply, err := s.step(ctx, "needed", appendTexts(nil, names)...)
	return err == nil && reply[0] == "true", err
}

// appendNeeds writes the operations of a change that are about the job's needs.
func appendNeeds(args []any, c *queue.Change) []any {
	r := c.Record
	if c.Relink {
		args = appendTexts(append(args, "link", len(r.Spec.Needs)), r.Spec.Needs)
	}
	if len(r.Spec.Needs) > 0 {
		args = append(args, "heed", string(r.Verdict), r.Outcome() == queue.Follows, r.Priority())
	}
	return args
}
