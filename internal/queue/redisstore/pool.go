package redisstore

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/taskq/taskq/internal/queue"
)

// Outdated implements queue.Migrator.
func (s *Store) Outdated() bool { return s.outdated }

// BeginMigration implements queue.Migrator.
func (s *Store) BeginMigration(ctx context.Context) ([]string, error) {
	return s.step(ctx, "beginMigration")
}

// EndMigration implements queue.Migrator.
func (s *Store) EndMigration(ctx context.Context) error {
	_, err := s.step(ctx, "endMigration")
	return err
}

// SetPaused implements queue.Store.
func (s *Store) SetPaused(ctx context.Context, paused bool) error {
	_, err := s.step(ctx, "pause", paused)
	return err
}

// Freeze implements queue.Store.
func (s *Store) Freeze(ctx context.Context, holder string, lease time.Duration) error {
	_, err := s.step(ctx, "freeze", holder, lease.Milliseconds())
	return err
}

// Tally implements queue.Store.
func (s *Store) Tally(ctx context.Context, overdue time.Time) (queue.Tally, error) {
	reply, err := s.step(ctx, "tally", overdue.UnixMicro(), overdue.Add(queue.OverdueAfter).UnixMicro(), queue.MostLate)
	if err != nil {
		return queue.Tally{}, err
	}
	tally := queue.Tally{
		Paused: reply[0] == "true", FirstStart: parseTime(reply[1]), Overdue: number(reply[2]),
		Awaited: number(reply[3]), Counts: map[queue.State]int{},
	}
	counts, reply := cutList(reply[4:])
	for pair := range slices.Chunk(counts, 2) {
		tally.Counts[queue.State(pair[0])] = number(pair[1])
	}
	failures, reply := cutList(reply)
	for _, failure := range failures {
		tally.Failures = append(tally.Failures, []byte(failure))
	}
	late, reply := cutList(reply)
	tally.Late = decodeAll(late)
	tally.Heads, err = s.decodeListed(reply, nil)
	return tally, err
}

// number reads one that the script has written.
func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// cutList takes a list that follows its length from the start of a reply.
func cutList(reply []string) (list, rest []string) {
	end := 1 + number(reply[0])
	return reply[1:end], reply[end:]
}

// Pools names all pools. The pools of a Cluster share no key, so it looks
// through all keys, in steps that keep nobody waiting.
func (s *Store) Pools(ctx context.Context) ([]string, error) {
	var mu sync.Mutex
	pools := map[string]bool{}
	scan := func(ctx context.Context, server redis.Cmdable) error {
		for cursor := uint64(0); ; {
			ctx, cancel := context.WithTimeout(ctx, stepTimeout)
			keys, next, err := server.Scan(ctx, cursor, "taskq:{*}:format", 5000).Result()
			cancel()
			mu.Lock()
			for _, key := range keys {
				if pool, rest, _ := strings.Cut(strings.TrimPrefix(key, "taskq:{"), "}"); rest == ":format" {
					pools[pool] = true
				}
			}
			mu.Unlock()
			if err != nil || next == 0 {
				return err
			}
			cursor = next
		}
	}
	var err error
	if cluster, ok := s.client.(*redis.ClusterClient); ok {
		err = cluster.ForEachMaster(ctx, func(ctx context.Context, master *redis.Client) error {
			return scan(ctx, master)
		})
	} else {
		err = scan(ctx, s.client)
	}
	if err != nil {
		return nil, s.explain(err)
	}
	return slices.Collect(maps.Keys(pools)), nil
}

// Exists reports whether the pool has ever been written to.
func (s *Store) Exists(ctx context.Context) (bool, error) {
	reply, err := s.step(ctx, "exists")
	return err == nil && reply[0] == "true", err
}

// Risks describes the server's settings that can lose jobs. It finds none if the address
// accepts them, or the server does not say, as for a user who may not run INFO.
func (s *Store) Risks(ctx context.Context) (eviction, restart string) {
	if u, err := parse(s.shown); err == nil && u.Query().Has("durable") {
		return "", ""
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	var server redis.Cmdable = s.client
	if cluster, ok := s.client.(*redis.ClusterClient); ok {
		master, err := cluster.MasterForKey(ctx, s.prefix)
		if err != nil {
			return "", ""
		}
		server = master
	}
	info := map[string]string{}
	for line := range strings.FieldsSeq(server.Info(ctx).Val()) {
		name, value, _ := strings.Cut(line, ":")
		info[name] = value
	}
	if policy := info["maxmemory_policy"]; strings.HasPrefix(policy, "allkeys-") {
		eviction = "the server's maxmemory-policy is " + policy + ", so it deletes jobs when it is full"
	}
	if info["aof_enabled"] == "0" && info["role"] == "master" && info["connected_slaves"] == "0" {
		restart = "the server has appendonly no and no replica, so a crash loses the latest jobs"
	}
	return eviction, restart
}

// PutBlob implements queue.Store.
func (s *Store) PutBlob(ctx context.Context, owner, hash string, data []byte, lease time.Duration) error {
	_, err := s.step(ctx, "putBlob", owner, hash, data, lease.Milliseconds())
	return err
}

// Blob implements queue.Store.
func (s *Store) Blob(ctx context.Context, owner, hash string) ([]byte, error) {
	reply, err := s.step(ctx, "blob", owner, hash)
	if err != nil || reply[0] == "" {
		return nil, err
	}
	return []byte(reply[0]), nil
}

// KeepBlobs implements queue.Store.
func (s *Store) KeepBlobs(ctx context.Context, owner string, lease time.Duration) error {
	_, err := s.step(ctx, "keepBlobs", owner, lease.Milliseconds())
	return err
}

// DropBlobs implements queue.Store.
func (s *Store) DropBlobs(ctx context.Context, owner string, hashes ...string) error {
	_, err := s.step(ctx, "dropBlobs", appendTexts([]any{owner}, hashes)...)
	return err
}
