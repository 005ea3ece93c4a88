package redisstore

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/taskq/taskq/internal/queue"
)

// HeldBy implements queue.Store.
func (s *Store) HeldBy(ctx context.Context, worker string) ([]queue.Stored, error) {
	return s.decodeListed(s.step(ctx, "held", worker))
}

// Abandoned implements queue.Store.
func (s *Store) Abandoned(ctx context.Context) ([]queue.Stored, error) {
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
	return queue.Pulse{
		Holding: reply[0] == "true", Waiting: reply[1] == "true", Dead: reply[2] == "true",
		Next: parseTime(reply[3]), Created: parseTime(reply[4]),
	}, nil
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

// Unsettled implements queue.Store.
func (s *Store) Unsettled() bool { return s.unsettled.Load() }

// Affected implements queue.Store.
func (s *Store) Affected(ctx context.Context, limit int) ([]queue.Stored, error) {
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

// HasLanes implements queue.Store.
func (s *Store) HasLanes() bool { return s.hasLanes.Load() }

// TakeFrom implements queue.Store.
func (s *Store) TakeFrom(ctx context.Context, worker string, lane queue.Lane) ([]queue.Stored, error) {
	return s.decodeListed(s.step(ctx, "takeFrom", worker, lane.Name, lane.Group, lane.Concurrency))
}

// streamOf is the priority, and after a slash any lane.
func streamOf(index *queue.Index) string {
	return strings.TrimSuffix(strconv.Itoa(index.Priority)+"/"+index.Lane, "/")
}
