package filestore

import (
	"context"
	"strconv"

	"go.etcd.io/bbolt"

	"github.com/taskq/taskq/internal/queue"
)

func (s *Store) readFormat(tx *bbolt.Tx) (int, error) {
	mark := tx.Bucket([]byte(markBucket))
	if mark == nil {
		return 0, s.unusable(errForeign)
	}
	text := string(mark.Get([]byte(formatKey)))
	format, err := strconv.Atoi(text)
	if err != nil || format > queue.Format {
		return 0, queue.WrongFormat(s.path, text)
	}
	return format, nil
}

// inCurrentFormat keeps a step from an old file, as when a backup has taken the queue's place.
func (s *Store) inCurrentFormat(step func(*pool) error) func(*pool) error {
	return func(p *pool) error {
		if p.format != queue.Format {
			return queue.WrongFormat(s.path, strconv.Itoa(p.format))
		}
		return step(p)
	}
}

func (p *pool) outdated() bool { return p.format < queue.Format || p.count(migrating, 0) != 0 }

// Outdated implements queue.Migrator.
func (s *Store) Outdated() bool { return s.outdated }

// BeginMigration implements queue.Migrator. A file has one format, so a worker in any
// of its pools holds back them all. The other pools are migrated when they are opened.
func (s *Store) BeginMigration(ctx context.Context) (live []string, err error) {
	err = s.transact(ctx, true, func(p *pool) error {
		if !p.outdated() {
			return nil
		}
		pools := []*pool{p}
		if p.format < queue.Format {
			pools = p.siblings()
		}
		if live = s.liveWorkersOf(pools); len(live) > 0 {
			return nil
		}
		for _, other := range pools {
			if other.has(jobs, nil) {
				other.setCount(migrating, 1)
				p.fail(other.flush())
			}
		}
		p.indexFormat1()
		p.changed = true
		return p.tx.Bucket([]byte(markBucket)).Put([]byte(formatKey), []byte(strconv.Itoa(queue.Format)))
	})
	return live, err
}

func (s *Store) liveWorkersOf(pools []*pool) (names []string) {
	for _, p := range pools {
		p.heartbeats = heartbeatsOf(s.path, p.name)
		for _, m := range p.members() {
			if p.name != s.pool {
				m.Name += " (of pool " + p.name + ", in the same file)"
			}
			if m.alive {
				names = append(names, m.Name)
			}
		}
	}
	return names
}

// indexFormat1 gives each job of that format the indexRow that it lacks. It keeps only its
// place in the ready queue: the commit that rewrites its record indexes the rest.
func (p *pool) indexFormat1() {
	const places table = "places" // name: its key in readyQueue or held
	p.removeIf(dueTimes, nil, nil, func(key []byte) (remove, more bool) {
		return p.get(index, key[numberSize:]) == nil, true
	})
	p.setCount(awaited, 0)
	for name := range p.scan(jobs, nil, nil) {
		if row := p.row(name); row.Revision == "" {
			p.putJSON(index, name, indexRow{Revision: "1", Place: p.get(places, name)})
		} else if row.Awaited {
			p.count(awaited, +1)
		}
	}
	p.removeAll(places, nil)
}

// EndMigration implements queue.Migrator.
func (s *Store) EndMigration(ctx context.Context) error {
	return s.update(ctx, func(p *pool) error {
		p.setCount(migrating, 0)
		return nil
	})
}
