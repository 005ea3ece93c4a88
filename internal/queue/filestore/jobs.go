package filestore

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/taskq/taskq/internal/queue"
)

// Get implements queue.Store.
func (s *Store) Get(ctx context.Context, names ...string) ([]*queue.Record, error) {
	records := make([]*queue.Record, len(names))
	return records, s.view(ctx, func(p *pool) error {
		for i, name := range names {
			records[i] = p.record([]byte(name))
		}
		return nil
	})
}

// List implements queue.Store.
func (s *Store) List(ctx context.Context) (records []*queue.Record, err error) {
	var stored [][]byte // decoded later, to keep the lock briefly
	err = s.view(ctx, func(p *pool) error {
		for _, data := range p.scan(jobs, nil, nil) {
			stored = append(stored, bytes.Clone(data))
		}
		return nil
	})
	records = make([]*queue.Record, len(stored))
	for i := 0; i < len(stored) && err == nil; i++ {
		records[i], err = queue.Decode(stored[i])
	}
	if err != nil {
		return nil, err
	}
	return records, nil
}

// Output implements queue.Store.
func (s *Store) Output(ctx context.Context, name string, after int64) (chunks []queue.Chunk, err error) {
	err = s.view(ctx, func(p *pool) error {
		for key, value := range p.scan(output, under(name), number(after+1)) {
			chunks = append(chunks, queue.Chunk{End: readNumber(key[len(name)+1:]), Stderr: value[0] == 2, Data: bytes.Clone(value[1:])})
		}
		return nil
	})
	return chunks, err
}

// Unfinished implements queue.Store.
func (s *Store) Unfinished(ctx context.Context) (count int, err error) {
	err = s.view(ctx, func(p *pool) error {
		count = int(p.count(unfinished, 0))
		return nil
	})
	return count, err
}

// Due implements queue.Store.
func (s *Store) Due(ctx context.Context, limit int) (due []*queue.Record, next time.Time, err error) {
	err = s.view(ctx, func(p *pool) error {
		later := number(s.Now().UnixMicro() + 1)
		for key := range p.scan(wake, nil, nil) {
			if len(due) == limit || bytes.Compare(key, later) >= 0 {
				break
			}
			due = append(due, p.record(key[len(later):]))
		}
		next = p.firstWake(later)
		return nil
	})
	return due, next, err
}

func (p *pool) firstWake(from []byte) time.Time {
	for key := range p.scan(wake, nil, from) {
		return readMoment(key)
	}
	return time.Time{}
}

// Commit implements queue.Store.
func (s *Store) Commit(ctx context.Context, changes ...queue.Change) error {
	return s.update(ctx, func(p *pool) error {
		before := make([]*queue.Record, len(changes))
		repeated, conflict := true, false
		for i, c := range changes {
			before[i] = p.record([]byte(c.Name))
			conflict = conflict || revision(before[i]) != c.Expect
			repeated = repeated && revision(before[i]) == revision(c.Record)
		}
		if repeated {
			return nil
		}
		if conflict {
			return queue.ErrConflict
		}
		for i, c := range changes {
			p.replace(c.Name, before[i], c.Record)
			p.move(c.Name, c.Move)
			p.changeOutput(c)
		}
		return nil
	})
}

func revision(r *queue.Record) string {
	if r == nil {
		return ""
	}
	return r.Revision
}

func (p *pool) replace(name string, before, after *queue.Record) {
	wakeKey := func(r *queue.Record) []byte { return append(moment(r.WakeAt()), name...) }
	if before != nil && !before.WakeAt().IsZero() {
		p.remove(wake, wakeKey(before))
	}
	if before != nil && before.Unfinished() {
		p.count(unfinished, -1)
	}
	if after == nil {
		p.remove(jobs, []byte(name))
		return
	}
	data, err := after.Encode()
	p.fail(err)
	p.put(jobs, []byte(name), data)
	if !after.WakeAt().IsZero() {
		p.put(wake, wakeKey(after), nil)
	}
	if after.Unfinished() {
		p.count(unfinished, +1)
	}
}

func (p *pool) move(name string, move queue.Move) {
	if move == queue.Stay {
		return
	}
	if place := p.get(places, []byte(name)); place != nil {
		p.remove(line, place)
		p.remove(held, place)
		p.remove(places, []byte(name))
	}
	if move == queue.Leave {
		return
	}
	end := byte(backOfLine)
	if move == queue.Front {
		end = frontOfLine
	}
	place := append([]byte{end}, number(p.count(joined, +1))...)
	p.put(line, place, []byte(name))
	p.put(places, []byte(name), place)
}

func (p *pool) changeOutput(c queue.Change) {
	var dropped [][]byte
	for key := range p.scan(output, under(c.Name), nil) {
		if c.Record != nil && readNumber(key[len(c.Name)+1:]) > c.DropOutput {
			break
		}
		dropped = append(dropped, key)
	}
	for _, key := range dropped {
		p.remove(output, key)
	}
	for _, chunk := range c.Output {
		descriptor := []byte{1}
		if chunk.Stderr {
			descriptor[0] = 2
		}
		if chunk.End > c.DropOutput {
			p.put(output, slices.Concat(under(c.Name), number(chunk.End)), append(descriptor, chunk.Data...))
		}
	}
}
