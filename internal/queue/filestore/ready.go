package filestore

import (
	"bytes"
	"context"
	"slices"

	"github.com/taskq/taskq/internal/queue"
)

// placePrefix is that of the keys in readyQueue for one end of one priority's queue.
// Priority 0 has the prefixes 0 and 1. Sequence numbers begin at 1,
// so higher priorities fit in before them, under the number 0.
func placePrefix(priority int, end queue.Move) []byte {
	side := byte(1)
	if end == queue.Front {
		side = 0
	}
	switch {
	case priority > 0:
		return slices.Concat([]byte{0}, number(0), []byte{byte(queue.MostPriority - priority), side})
	case priority < 0:
		return []byte{2, byte(-priority), side}
	}
	return []byte{side}
}

// firstPlace comes after the places of all higher priorities, and not after any other.
func firstPlace(priority int) []byte { return append(placePrefix(priority, queue.Front), number(1)...) }

func (p *pool) leavePlace(place []byte) {
	if place != nil {
		p.remove(readyQueue, place)
		p.remove(held, place)
	}
}

func (p *pool) take(worker, laneName string, limit int) (taken []queue.Stored) {
	var names [][]byte
	prefix := lanePrefix(laneName)
	for place, name := range p.scan(readyQueue, prefix, nil) {
		if place = place[len(prefix):]; len(names) == limit || place[0] == namedLanes || !p.mayStart(place) {
			break
		}
		names = append(names, bytes.Clone(name))
	}
	if len(names) == 0 || p.count(paused, 0) != 0 || p.frozen() || !p.lives(worker) {
		return nil
	}
	// The worker may be killed before its next heartbeat. One without a file has its lease in its row.
	_ = p.heartbeats.touch(worker, p.now)
	for _, name := range names {
		row := p.row(name)
		p.leavePlace(row.Place)
		row.Place = append(under(worker), name...)
		p.put(held, row.Place, []byte(laneName))
		p.tally(row, -1)
		row.Revision, row.State, row.Worker, row.Started = row.Revision+"+", queue.Running, worker, p.now
		p.tally(row, +1)
		p.putJSON(index, name, row)
		taken = append(taken, p.itemOf(name, row))
	}
	return taken
}

// heads returns the first job of each lane. It seeks from one to the next that is in use.
func (p *pool) heads() (records []queue.Stored) {
	pastLast := bytes.Repeat([]byte{0xff}, numberSize)
	for from, found := []byte(nil), true; found; {
		found = false
		for place, name := range p.scan(readyQueue, nil, from) {
			records = append(records, p.listed(name))
			from, found = slices.Concat(place[:len(place)-numberSize], pastLast), true
			break
		}
	}
	return records
}

func (p *pool) heldBy(worker string) (records []queue.Stored) {
	for key := range p.scan(held, under(worker), nil) {
		records = append(records, p.listed(key[len(worker)+1:]))
	}
	return records
}

// HeldBy implements queue.Store.
func (s *Store) HeldBy(ctx context.Context, worker string) (records []queue.Stored, err error) {
	err = s.view(ctx, func(p *pool) error {
		records = p.heldBy(worker)
		return nil
	})
	return records, err
}

// namedLanes begins the keys of each queue.Lane that has a name, after those of the zero one.
const namedLanes = 3

func lanePrefix(name string) []byte {
	if name == "" {
		return nil
	}
	return append([]byte{namedLanes}, under(name)...)
}

// HasLanes implements queue.Store.
func (s *Store) HasLanes() bool { return s.hasLanes.Load() }

// TakeFrom implements queue.Store.
func (s *Store) TakeFrom(ctx context.Context, worker string, from queue.Lane) (taken []queue.Stored, err error) {
	err = s.update(ctx, func(p *pool) error {
		running := 0
		for _, name := range p.scan(held, nil, nil) {
			if bytes.HasPrefix(name, []byte(from.Group)) {
				running++
			}
		}
		if from.Concurrency == 0 || running < from.Concurrency {
			taken = p.take(worker, from.Name, 1)
		}
		return nil
	})
	return taken, err
}
