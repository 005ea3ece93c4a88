// Package redisstore keeps a queue in Redis or Valkey. Streams with consumer
// groups are the ready queue, a sorted set holds the due times and hashes hold
// the jobs. It knows nothing of the queue's rules.
package redisstore

import (
	"context"
	_ "embed"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/taskq/taskq/internal/queue"
)

// The parts of the script.
var (
	//go:embed lua/1-pool.lua
	poolSteps string
	//go:embed lua/2-records.lua
	recordSteps string
	//go:embed lua/3-needs.lua
	needSteps string
	//go:embed lua/4-ready.lua
	readySteps string
	//go:embed lua/5-commit.lua
	commitStep string
)

const (
	// stepTimeout bounds a call to a server that neither answers nor hangs up.
	stepTimeout = 3 * time.Second
	// timeoutPerArgument allows for the size of a step, such as adding a jobfile.
	timeoutPerArgument = 50 * time.Microsecond
)

// Store is a queue.Store.
type Store struct {
	client    redis.UniversalClient
	script    *redis.Script
	prefix    string
	shown     string // the address without its passwords
	outdated  bool
	unsettled atomic.Bool
	hasLanes  atomic.Bool

	mu sync.Mutex
	// serverTime was the server's clock, at the latest, when ours read receivedAt.
	serverTime, receivedAt time.Time
}

// Open connects to the server at address, and checks that the pool is usable.
func Open(ctx context.Context, address, pool string) (*Store, error) {
	client, err := newClient(address)
	if err != nil {
		return nil, err
	}
	constants := fmt.Sprintf("local met, removed, linksPerStep = %q, %q, %d\n",
		queue.Met, queue.CauseOf(queue.Removed, ""), queue.LinksPerStep)
	script := redis.NewScript(constants + poolSteps + recordSteps + needSteps + readySteps + commitStep)
	s := &Store{client: client, script: script, prefix: "taskq:{" + pool + "}:", shown: WithoutPasswords(address)}
	reply, err := s.step(ctx, "outdated")
	if err != nil {
		client.Close()
		return nil, err
	}
	s.outdated = reply[0] == "true"
	return s, nil
}

// Close implements queue.Store.
func (s *Store) Close() error { return s.client.Close() }

// step runs one step of the script.
func (s *Store) step(ctx context.Context, name string, args ...any) ([]string, error) {
	reply, err := s.retryWhileResharding(ctx, func() ([]string, error) {
		ctx, cancel := context.WithTimeout(ctx, stepTimeout+time.Duration(len(args))*timeoutPerArgument)
		defer cancel()
		keys := []string{s.prefix, s.prefix + "-"}
		return s.script.Run(ctx, s.client, keys, append([]any{queue.Format, name}, args...)...).StringSlice()
	})
	if err != nil {
		return nil, s.explain(err)
	}
	last := len(reply) - 1
	s.setClock(parseTime(reply[last]))
	s.unsettled.Store(reply[last-1] == "true")
	s.hasLanes.Store(reply[last-2] == "true")
	return reply[:last-2], nil
}

func (s *Store) setClock(serverTime time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A reading that is behind may only have taken longer to arrive. It counts
	// once the last one is old, since the server's clock may have been set back.
	now := time.Now()
	if age := now.Sub(s.receivedAt); age > time.Second || serverTime.After(s.serverTime.Add(age)) {
		s.serverTime, s.receivedAt = serverTime, now
	}
}

// Now implements queue.Store.
func (s *Store) Now() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.serverTime.Add(time.Since(s.receivedAt))
}

// parseTime reads microseconds, which as a score may come with an exponent.
func parseTime(text string) time.Time {
	micros, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return time.Time{}
	}
	return time.UnixMicro(int64(micros))
}

// score is a time as parseTime reads it, rounded up so that nothing is early.
func score(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return strconv.FormatInt(t.Add(time.Microsecond-1).UnixMicro(), 10)
}

// How long, and how often, a step is tried while its pool moves to another node.
const reshardTimeout, reshardPause = time.Minute, 50 * time.Millisecond

// isResharding reports whether the pool's keys are on two nodes of a Cluster, or the two
// do not yet agree on who has them. Each then refuses a step, or refers it to the other.
func (s *Store) isResharding(err error) bool {
	_, followsMoves := s.client.(*redis.ClusterClient)
	_, moved := redis.IsMovedError(err)
	_, referred := redis.IsAskError(err)
	return moved && followsMoves || referred || redis.IsTryAgainError(err)
}

// retryWhileResharding calls try until the pool is on one node.
func (s *Store) retryWhileResharding(ctx context.Context, try func() ([]string, error)) ([]string, error) {
	reply, err := try()
	for began := time.Now(); s.isResharding(err) && time.Since(began) < reshardTimeout; {
		time.Sleep(reshardPause)
		refusal := err
		reply, err = try()
		if err != nil && ctx.Err() != nil { // The time has run out because of the move.
			return nil, refusal
		}
	}
	return reply, err
}
