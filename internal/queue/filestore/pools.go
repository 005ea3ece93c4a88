package filestore

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	"go.etcd.io/bbolt"

	"github.com/taskq/taskq/internal/queue"
)

// siblings returns every pool of the file, this one among them if it has data.
func (p *pool) siblings() (pools []*pool) {
	if p.tx == nil {
		return nil
	}
	p.fail(p.tx.ForEach(func(bucket []byte, _ *bbolt.Bucket) error {
		name, _, isTable := strings.Cut(string(bucket), "/")
		if isTable && !slices.ContainsFunc(pools, func(other *pool) bool { return other.name == name }) {
			pools = append(pools, &pool{tx: p.tx, name: name, now: p.now, puts: map[table]map[string][]byte{}})
		}
		return nil
	}))
	return pools
}

// Pools names all pools.
func (s *Store) Pools(ctx context.Context) (names []string, err error) {
	err = s.view(ctx, func(p *pool) error {
		for _, sibling := range p.siblings() {
			names = append(names, sibling.name)
		}
		return nil
	})
	return names, err
}

// SetPaused implements queue.Store.
func (s *Store) SetPaused(ctx context.Context, on bool) error {
	return s.update(ctx, func(p *pool) error {
		if on {
			p.setCount(paused, 1)
		} else {
			p.setCount(paused, 0)
		}
		return nil
	})
}

// Freeze implements queue.Store.
func (s *Store) Freeze(ctx context.Context, holder string, lease time.Duration) error {
	return s.update(ctx, func(p *pool) error {
		p.removeIf(freezes, nil, nil, func(key []byte) (remove, more bool) {
			return string(key) == holder || !readMoment(p.get(freezes, key)).After(p.now), true
		})
		if lease > 0 {
			p.put(freezes, []byte(holder), number(moment(p.now.Add(lease))))
		}
		return nil
	})
}

func (p *pool) frozen() bool {
	for _, end := range p.scan(freezes, nil, nil) {
		if readMoment(end).After(p.now) {
			return true
		}
	}
	return false
}

// Tally implements queue.Store.
func (s *Store) Tally(ctx context.Context, overdue time.Time) (tally queue.Tally, err error) {
	err = s.view(ctx, func(p *pool) error {
		tally = queue.Tally{
			Counts: map[queue.State]int{}, Heads: p.heads(), FirstStart: p.firstTime(starts, nil),
			Paused: p.count(paused, 0) != 0, Awaited: p.awaited(),
		}
		for counter, value := range p.scan(counts, []byte(inState), nil) {
			if count := int(readNumber(value)); count != 0 {
				tally.Counts[queue.State(counter[len(inState):])] = count
			}
		}
		for key := range p.scan(starts, nil, nil) {
			if tally.Overdue == queue.MostOverdue || readMoment(key).After(overdue) {
				break
			}
			tally.Overdue++
		}
		for key := range p.scan(lateTimes, nil, nil) {
			if len(tally.Late) == queue.MostLate || readMoment(key).After(overdue.Add(queue.OverdueAfter)) {
				break
			}
			tally.Late = append(tally.Late, p.listed(key[numberSize:]))
		}
		for n := p.count(failed, 0); n > 0 && len(tally.Failures) < queue.RecentFailures; n-- {
			tally.Failures = append(tally.Failures, bytes.Clone(p.get(failures, number(n%queue.RecentFailures))))
		}
		return nil
	})
	return tally, err
}

// Risks returns none: a file has no settings.
func (s *Store) Risks(context.Context) (eviction, restart string) { return "", "" }

// Exists reports whether the pool has ever been written to.
func (s *Store) Exists(ctx context.Context) (exists bool, err error) {
	err = s.view(ctx, func(p *pool) error {
		exists = p.bucket(counts) != nil || p.bucket(workers) != nil
		return nil
	})
	return exists, err
}
