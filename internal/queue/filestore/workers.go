package filestore

import (
	"context"
	"encoding/json"

	"github.com/taskq/taskq/internal/queue"
)

// Take implements queue.Store.
func (s *Store) Take(ctx context.Context, worker string, limit int) (taken []*queue.Record, err error) {
	err = s.update(ctx, func(p *pool) error {
		if row := p.get(workers, []byte(worker)); row == nil || s.expired(row) {
			return nil
		}
		for _, name := range p.scan(line, nil, nil) {
			if taken = append(taken, p.record(name)); len(taken) == limit {
				break
			}
		}
		if p.err != nil {
			return p.err
		}
		for _, record := range taken {
			p.move(string(record.Name), queue.Leave)
			place := append(under(worker), record.Name...)
			p.put(held, place, nil)
			p.put(places, []byte(record.Name), place)
		}
		return nil
	})
	return taken, err
}

func (s *Store) expired(workerRow []byte) bool { return !readMoment(workerRow).After(s.Now()) }

func (s *Store) dead(p *pool) (names []string) {
	for name, row := range p.scan(workers, nil, nil) {
		if s.expired(row) {
			names = append(names, string(name))
		}
	}
	return names
}

// Held implements queue.Store.
func (s *Store) Held(ctx context.Context, worker string) (records []*queue.Record, err error) {
	err = s.view(ctx, func(p *pool) error {
		records = p.heldBy(worker)
		return nil
	})
	return records, err
}

// Abandoned implements queue.Store.
func (s *Store) Abandoned(ctx context.Context) (records []*queue.Record, err error) {
	err = s.update(ctx, func(p *pool) error {
		for _, worker := range s.dead(p) {
			left := p.heldBy(worker)
			if records = append(records, left...); len(left) == 0 {
				p.remove(workers, []byte(worker))
			}
		}
		return nil
	})
	return records, err
}

// Beat implements queue.Store.
func (s *Store) Beat(ctx context.Context, worker queue.Worker) (pulse queue.Pulse, err error) {
	description, err := json.Marshal(worker)
	if err != nil {
		return pulse, err
	}
	err = s.update(ctx, func(p *pool) error {
		p.put(workers, []byte(worker.Name), append(number(s.Now().Add(worker.Lease).UnixMicro()), description...))
		pulse = queue.Pulse{Holding: p.has(held, under(worker.Name)), Waiting: p.has(line, nil), Dead: len(s.dead(p)) > 0, Next: p.firstWake(nil)}
		return nil
	})
	return pulse, err
}

// Workers implements queue.Store.
func (s *Store) Workers(ctx context.Context) (live []queue.Worker, err error) {
	err = s.view(ctx, func(p *pool) error {
		for _, row := range p.scan(workers, nil, nil) {
			if !s.expired(row) {
				var worker queue.Worker
				p.fail(json.Unmarshal(row[len(number(0)):], &worker))
				live = append(live, worker)
			}
		}
		return nil
	})
	return live, err
}
