package filestore

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"time"

	"github.com/taskq/taskq/internal/queue"
)

// pulseTimeout is how long a heartbeat that has renewed its lease waits for the lock.
const pulseTimeout = 250 * time.Millisecond

// member is a worker, as its row and its heartbeat file show it.
type member struct {
	queue.Worker
	alive bool
}

func (p *pool) member(name, row []byte) member {
	var m member
	if json.Unmarshal(row[numberSize:], &m.Worker) != nil {
		m.Worker = queue.Worker{} // Its next heartbeat mends the row.
	}
	m.Name, m.alive = string(name), readMoment(row).After(p.now)
	if beat := p.heartbeats.last(m.Name); m.Lease > 0 && beat.After(m.Seen) {
		m.Seen, m.alive = beat, m.alive || beat.Add(m.Lease).After(p.now)
	}
	if present, known := p.heartbeats.present(m.Name); known {
		m.alive = present && m.Lease > 0
	}
	return m
}

func (p *pool) members() (all []member) {
	for name, row := range p.scan(workers, nil, nil) {
		all = append(all, p.member(name, row))
	}
	return all
}

func (p *pool) lives(worker string) bool {
	row := p.get(workers, []byte(worker))
	return row != nil && p.member([]byte(worker), row).alive
}

// knows reports whether the worker's row says all that cannot be seen elsewhere.
func (p *pool) knows(worker queue.Worker) bool {
	row := p.get(workers, []byte(worker.Name))
	var known queue.Worker
	if row == nil || json.Unmarshal(row[numberSize:], &known) != nil {
		return false
	}
	known.Running, known.Seen, known.Started = worker.Running, worker.Seen, worker.Started
	return reflect.DeepEqual(known, worker)
}

// Abandoned implements queue.Store.
func (s *Store) Abandoned(ctx context.Context) (records []queue.Stored, err error) {
	err = s.update(ctx, func(p *pool) error {
		p.dropExpiredBlobs()
		for _, m := range p.members() {
			if m.alive {
				continue
			}
			left := p.heldBy(m.Name)
			records = append(records, left...)
			if len(left) == 0 {
				p.remove(workers, []byte(m.Name))
				p.heartbeats.forget(m.Name)
			}
		}
		return nil
	})
	return records, err
}

// Beat implements queue.Store. It writes to the queue only if the worker has
// something new to say, or cannot have a heartbeat file.
func (s *Store) Beat(ctx context.Context, worker queue.Worker) (pulse queue.Pulse, err error) {
	if worker.Lease > 0 && s.own.beat(s.heartbeats, worker, s.Now()) == nil {
		briefly, cancel := context.WithTimeout(ctx, pulseTimeout)
		defer cancel()
		var known bool
		err = s.view(briefly, func(p *pool) error {
			known, pulse = p.knows(worker), s.pulse(p, worker.Name)
			return nil
		})
		switch {
		case err != nil && briefly.Err() != nil && !errors.Is(err, queue.ErrUnusable):
			// The file is locked, and the lease holds all the same.
			return queue.Pulse{}, nil
		case err != nil || known:
			return pulse, err
		}
	}
	description, err := json.Marshal(worker)
	if err != nil {
		return pulse, err
	}
	err = s.update(ctx, func(p *pool) error {
		p.put(workers, []byte(worker.Name), append(number(p.now.Add(worker.Lease).UnixMicro()), description...))
		if p.count(created, 0) == 0 {
			p.setCount(created, p.now.UnixMicro())
		}
		pulse = s.pulse(p, worker.Name)
		return nil
	})
	return pulse, err
}

func (s *Store) pulse(p *pool, worker string) queue.Pulse {
	pulse := queue.Pulse{
		Holding: p.has(held, under(worker)), Waiting: p.count(paused, 0) == 0 && p.has(readyQueue, nil),
		Dead: len(p.expiredOwners()) > 0, Next: p.firstTime(dueTimes, nil),
		Created: time.UnixMicro(p.count(created, 0)),
	}
	var others []string
	for _, m := range p.members() {
		pulse.Dead = pulse.Dead || !m.alive
		if m.alive && m.Name != worker {
			others = append(others, m.Name)
		}
	}
	s.others.Store(&others)
	return pulse
}

// Workers implements queue.Store.
func (s *Store) Workers(ctx context.Context) (live []queue.Worker, err error) {
	err = s.view(ctx, func(p *pool) error {
		for _, m := range p.members() {
			if !m.alive {
				continue
			}
			m.Running = 0
			for range p.scan(held, under(m.Name), nil) {
				m.Running++
			}
			live = append(live, m.Worker)
		}
		return nil
	})
	return live, err
}
