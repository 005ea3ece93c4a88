package filestore

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/taskq/taskq/internal/queue"
)

// What one step reads at most, to keep the lock briefly.
const recordsAtOnce, chunksAtOnce = 2000, 4096

// Get implements queue.Store.
func (s *Store) Get(ctx context.Context, names ...string) ([]*queue.Record, error) {
	return s.read(ctx, func(p *pool) []*queue.Stored {
		found := make([]*queue.Stored, len(names))
		for i, name := range names {
			if data := p.get(jobs, []byte(name)); data != nil {
				found[i] = new(p.stored([]byte(name), bytes.Clone(data)))
			}
		}
		return found
	})
}

// read decodes what a step has found, after the lock is free again.
func (s *Store) read(ctx context.Context, step func(*pool) []*queue.Stored) ([]*queue.Record, error) {
	var found []*queue.Stored
	err := s.view(ctx, func(p *pool) error {
		found = step(p)
		return nil
	})
	records := make([]*queue.Record, len(found))
	for i, stored := range found {
		if stored != nil {
			records[i] = stored.Decode()
		}
	}
	return records, err
}

// List implements queue.Store.
func (s *Store) List(ctx context.Context, states ...queue.State) (all []*queue.Record, err error) {
	for from := []byte{}; from != nil; {
		page, err := s.read(ctx, func(p *pool) (found []*queue.Stored) {
			found, from = p.page(from, states)
			return found
		})
		if err != nil {
			return nil, err
		}
		all = append(all, page...)
	}
	return all, nil
}

// page is one step of List. next is the name at which to go on, or nil at the end.
func (p *pool) page(from []byte, states []queue.State) (found []*queue.Stored, next []byte) {
	scanned := jobs
	if len(states) > 0 && p.stage == queue.Current { // Until then, the index lacks some records.
		scanned = index
	}
	seen := 0
	for name, data := range p.scan(scanned, nil, from) {
		if seen == recordsAtOnce {
			return found, bytes.Clone(name)
		}
		seen++
		if scanned == jobs {
			found = append(found, new(p.stored(name, bytes.Clone(data))))
		} else if row := p.decodeRow(name, data); slices.Contains(states, row.State) {
			found = append(found, new(row.with(name, bytes.Clone(p.get(jobs, name)))))
		}
	}
	return found, nil
}

// outputKey reads the key of a row in the output table. A chunk has no Serial.
func outputKey(name string, key []byte) (row queue.RowKey) {
	key = key[len(name)+1:]
	row.Offset = readNumber(key)
	if len(key) > numberSize {
		row.Serial = readNumber(key[numberSize:])
	}
	return row
}

// Output implements queue.Store.
func (s *Store) Output(ctx context.Context, name string, span queue.Span) (chunks []queue.Chunk, err error) {
	err = s.view(ctx, func(p *pool) error {
		for key, value := range p.scan(output, under(name), number(span.From+1)) {
			row := outputKey(name, key)
			if row.Offset > span.To || len(chunks) == chunksAtOnce {
				break
			}
			if row.Serial == 0 {
				chunks = append(chunks, queue.Chunk{End: row.Offset, Stderr: value[0] == 2, Data: bytes.Clone(value[1:])})
			}
		}
		return nil
	})
	return chunks, err
}

// Rows implements queue.Store.
func (s *Store) Rows(ctx context.Context, name string) (rows []queue.Row, err error) {
	err = s.view(ctx, func(p *pool) error {
		for key, value := range p.scan(output, under(name), nil) {
			if row := outputKey(name, key); row.Serial != 0 {
				rows = append(rows, queue.Row{Key: row, Data: bytes.Clone(value)})
			}
		}
		return nil
	})
	return rows, err
}

// Awaited implements queue.Store.
func (s *Store) Awaited(ctx context.Context) (count int, err error) {
	err = s.view(ctx, func(p *pool) error {
		count = int(p.count(awaited, 0))
		if p.unsettled() {
			count++
		}
		return nil
	})
	return count, err
}

// Due implements queue.Store.
func (s *Store) Due(ctx context.Context, limit int) (due []*queue.Record, next time.Time, err error) {
	due, err = s.read(ctx, func(p *pool) (found []*queue.Stored) {
		later := number(p.now.UnixMicro() + 1)
		for key := range p.scan(dueTimes, nil, nil) {
			if len(found) == limit || bytes.Compare(key, later) >= 0 {
				break
			}
			name := key[numberSize:]
			found = append(found, new(p.stored(name, bytes.Clone(p.get(jobs, name)))))
		}
		next = p.firstTime(dueTimes, later)
		return found
	})
	return due, next, err
}
