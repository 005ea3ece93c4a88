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

// Read implements queue.Store.
func (s *Store) Read(ctx context.Context, names ...string) (items []queue.Stored, err error) {
	err = s.view(ctx, func(p *pool) error {
		for _, name := range names {
			items = append(items, p.item([]byte(name)))
		}
		return nil
	})
	return items, err
}

// Scan implements queue.Store.
func (s *Store) Scan(ctx context.Context, states ...queue.State) (items []queue.Stored, err error) {
	for from, more := []byte(nil), true; more && err == nil; {
		more = false
		err = s.view(ctx, func(p *pool) error {
			seen := 0
			for name, data := range p.scan(index, nil, from) {
				if seen++; seen > recordsAtOnce {
					from, more = bytes.Clone(name), true
					break
				}
				if row := p.decodeRow(name, data); len(states) == 0 || slices.Contains(states, row.State) {
					items = append(items, p.itemOf(name, row))
				}
			}
			return nil
		})
	}
	return items, err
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
				chunks = append(chunks,
					queue.Chunk{End: row.Offset, Stderr: value[0] == 2, Data: bytes.Clone(value[1:])})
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
		count = p.awaited()
		return nil
	})
	return count, err
}

func (p *pool) awaited() int {
	count := int(p.count(awaited, 0))
	if p.unsettled() {
		count++
	}
	return count
}

// Due implements queue.Store.
func (s *Store) Due(ctx context.Context, limit int) (due []queue.Stored, next time.Time, err error) {
	err = s.view(ctx, func(p *pool) error {
		later := number(p.now.UnixMicro() + 1)
		for key := range p.scan(dueTimes, nil, nil) {
			if len(due) == limit || bytes.Compare(key, later) >= 0 {
				break
			}
			due = append(due, p.listed(key[numberSize:]))
		}
		next = p.firstTime(dueTimes, later)
		return nil
	})
	return due, next, err
}
