// Package redisstore keeps a queue in Redis or Valkey. A stream with a consumer
// group is the line, a sorted set holds the due times and hashes hold the jobs.
// It knows nothing of the queue's rules.
package redisstore

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"strconv"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/taskq/taskq/internal/queue"
)

//go:embed store.lua
var source string

const (
	// patience bounds a call to a server that neither answers nor hangs up.
	patience = 3 * time.Second
	// patiencePerArgument allows for the size of a step, such as adding a jobfile.
	patiencePerArgument = 50 * time.Microsecond
	chunksAtOnce        = 256
)

// Store is a queue.Store.
type Store struct {
	client redis.UniversalClient
	script *redis.Script
	prefix string
	shown  string // the address without its passwords

	mu sync.Mutex
	// serverTime was the server's clock, at the latest, when ours read heardAt.
	serverTime, heardAt time.Time
}

// Open connects to the server at address, and checks that the pool is usable.
func Open(ctx context.Context, address, pool string) (*Store, error) {
	client, err := newClient(address)
	if err != nil {
		return nil, err
	}
	s := &Store{client: client, script: redis.NewScript(source), prefix: "taskq:{" + pool + "}:", shown: WithoutPasswords(address)}
	if _, err := s.Unfinished(ctx); err != nil {
		client.Close()
		return nil, err
	}
	return s, nil
}

// Close implements queue.Store.
func (s *Store) Close() error { return s.client.Close() }

// step runs one step of the script.
func (s *Store) step(ctx context.Context, name string, args ...any) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience+time.Duration(len(args))*patiencePerArgument)
	defer cancel()
	reply, err := s.script.Run(ctx, s.client, []string{s.prefix}, append([]any{queue.Format, name}, args...)...).StringSlice()
	if err != nil {
		return nil, s.explain(err)
	}
	last := len(reply) - 1
	s.setClock(parseTime(reply[last]))
	return reply[:last], nil
}

func (s *Store) setClock(serverTime time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A reading that is behind may only have taken longer to arrive. It counts
	// once the last one is old, since the server's clock may have been set back.
	now := time.Now()
	if age := now.Sub(s.heardAt); age > time.Second || serverTime.After(s.serverTime.Add(age)) {
		s.serverTime, s.heardAt = serverTime, now
	}
}

// Now implements queue.Store.
func (s *Store) Now() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.serverTime.Add(time.Since(s.heardAt))
}

// parseTime reads microseconds, which as a score may come with an exponent.
func parseTime(text string) time.Time {
	micros, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return time.Time{}
	}
	return time.UnixMicro(int64(micros))
}

func decodeAll(reply []string, err error) ([]*queue.Record, error) {
	records := make([]*queue.Record, len(reply))
	for i := 0; i < len(reply) && err == nil; i++ {
		if reply[i] != "" {
			records[i], err = queue.Decode([]byte(reply[i]))
		}
	}
	return records, err
}

// decodeListed is for records that an index names, and so must exist.
func (s *Store) decodeListed(reply []string, err error) ([]*queue.Record, error) {
	for _, data := range reply {
		if data == "" {
			return nil, s.explain(errEvicted)
		}
	}
	return decodeAll(reply, err)
}

// Get implements queue.Store.
func (s *Store) Get(ctx context.Context, names ...string) ([]*queue.Record, error) {
	args := make([]any, len(names))
	for i, name := range names {
		args[i] = name
	}
	return decodeAll(s.step(ctx, "get", args...))
}

// List implements queue.Store.
func (s *Store) List(ctx context.Context) ([]*queue.Record, error) {
	var all []*queue.Record
	seen := map[queue.Text]bool{} // a scan may give a name twice
	for cursor := "0"; ; {
		reply, err := s.step(ctx, "list", cursor)
		if err != nil {
			return nil, err
		}
		page, err := s.decodeListed(reply[1:], nil)
		if err != nil {
			return nil, err
		}
		for _, record := range page {
			if !seen[record.Name] {
				seen[record.Name], all = true, append(all, record)
			}
		}
		if cursor = reply[0]; cursor == "0" {
			return all, nil
		}
	}
}

// Commit implements queue.Store.
func (s *Store) Commit(ctx context.Context, changes ...queue.Change) (err error) {
	var args []any
	for _, c := range changes {
		var revision, wakeAt string
		var data []byte
		if c.Record != nil {
			if data, err = c.Record.Encode(); err != nil {
				return err
			}
			if revision = c.Record.Revision; !c.Record.WakeAt().IsZero() {
				roundedUp := c.Record.WakeAt().Add(time.Microsecond - 1)
				wakeAt = strconv.FormatInt(roundedUp.UnixMicro(), 10)
			}
		}
		unfinished := c.Record != nil && c.Record.Unfinished()
		args = append(args, c.Name, c.Expect, revision, data, wakeAt, unfinished, string(c.Move), c.DropOutput, len(c.Topics), len(c.Output))
		for _, topic := range c.Topics {
			args = append(args, string(topic))
		}
		for _, chunk := range c.Output {
			args = append(args, chunk.End, chunk.Stderr, chunk.Data)
		}
	}
	reply, err := s.step(ctx, "commit", args...)
	if len(reply) > 0 {
		return queue.ErrConflict
	}
	return err
}

// Output implements queue.Store.
func (s *Store) Output(ctx context.Context, name string, after int64) ([]queue.Chunk, error) {
	reply, err := s.step(ctx, "output", name, after, chunksAtOnce)
	var chunks []queue.Chunk
	for ; len(reply) > 0 && err == nil; reply = reply[3:] {
		chunk := queue.Chunk{Stderr: reply[1] == "1", Data: []byte(reply[2])}
		chunk.End, err = strconv.ParseInt(reply[0], 10, 64)
		chunks = append(chunks, chunk)
	}
	return chunks, err
}

// Unfinished implements queue.Store.
func (s *Store) Unfinished(ctx context.Context) (int, error) {
	reply, err := s.step(ctx, "unfinished")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(reply[0])
}

// Due implements queue.Store.
func (s *Store) Due(ctx context.Context, limit int) ([]*queue.Record, time.Time, error) {
	reply, err := s.step(ctx, "due", limit)
	if err != nil {
		return nil, time.Time{}, err
	}
	due, err := s.decodeListed(reply[1:], nil)
	return due, parseTime(reply[0]), err
}

// Take implements queue.Store.
func (s *Store) Take(ctx context.Context, worker string, limit int) ([]*queue.Record, error) {
	return s.decodeListed(s.step(ctx, "take", worker, limit))
}

// Held implements queue.Store.
func (s *Store) Held(ctx context.Context, worker string) ([]*queue.Record, error) {
	return s.decodeListed(s.step(ctx, "held", worker))
}

// Abandoned implements queue.Store.
func (s *Store) Abandoned(ctx context.Context) ([]*queue.Record, error) {
	return s.decodeListed(s.step(ctx, "abandoned"))
}

// Beat implements queue.Store.
func (s *Store) Beat(ctx context.Context, worker queue.Worker) (queue.Pulse, error) {
	description, err := json.Marshal(worker)
	if err != nil {
		return queue.Pulse{}, err
	}
	reply, err := s.step(ctx, "beat", worker.Name, worker.Lease.Microseconds(), description)
	if err != nil {
		return queue.Pulse{}, err
	}
	return queue.Pulse{Holding: reply[0] == "true", Waiting: reply[1] == "true", Dead: reply[2] == "true", Next: parseTime(reply[3])}, nil
}

// Workers implements queue.Store.
func (s *Store) Workers(ctx context.Context) ([]queue.Worker, error) {
	reply, err := s.step(ctx, "workers")
	workers := make([]queue.Worker, len(reply))
	for i, description := range reply {
		err = errors.Join(err, json.Unmarshal([]byte(description), &workers[i]))
	}
	return workers, err
}
