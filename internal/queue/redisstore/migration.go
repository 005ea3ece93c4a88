package redisstore

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"
)

// How long, and how often, a step is tried while its pool moves to another node.
const migrationTimeout, migrationPause = time.Minute, 50 * time.Millisecond

// isMigrating reports whether the pool's keys are on two nodes of a Cluster, or the two
// do not yet agree on who has them. Each then refuses a step, or refers it to the other.
func (s *Store) isMigrating(err error) bool {
	_, followsMoves := s.client.(*redis.ClusterClient)
	_, moved := redis.IsMovedError(err)
	_, referred := redis.IsAskError(err)
	return moved && followsMoves || referred || redis.IsTryAgainError(err)
}

// outwaitMigration calls try until the pool is on one node.
func (s *Store) outwaitMigration(ctx context.Context, try func() ([]string, error)) ([]string, error) {
	reply, err := try()
	for began := time.Now(); s.isMigrating(err) && time.Since(began) < migrationTimeout; {
		time.Sleep(migrationPause)
		refusal := err
		reply, err = try()
		if err != nil && ctx.Err() != nil { // The time has run out because of the move.
			return nil, refusal
		}
	}
	return reply, err
}
