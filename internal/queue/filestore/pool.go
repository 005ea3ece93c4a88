package filestore

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"maps"
	"slices"
	"time"

	"go.etcd.io/bbolt"

	"github.com/taskq/taskq/internal/queue"
)

// table is one of a pool's buckets. Numbers in keys are big-endian, so they sort.
type table string

const (
	jobs    table = "jobs"    // name: record
	output  table = "output"  // name, NUL, end offset: stream byte, data
	wake    table = "wake"    // microseconds, name: nothing
	counts  table = "counts"  // counter: number
	line    table = "line"    // frontOfLine or backOfLine, sequence: name
	held    table = "held"    // worker, NUL, name: nothing
	places  table = "places"  // name: its key in line or held
	workers table = "workers" // name: lease's end, description
)

// The counters: jobs that are unfinished, and that have ever joined the line.
const unfinished, joined = "unfinished", "joined"

const frontOfLine, backOfLine = 0, 1

// pool is one pool's tables within a transaction. It keeps its first error,
// which undoes the transaction.
type pool struct {
	tx      *bbolt.Tx
	name    string
	changed bool
	// puts wait for flush, so a step does not read what it has put. bbolt splits
	// pages only at the commit: until then, keys put out of order cost O(n) each.
	puts map[table]map[string][]byte
	err  error
}

func (p *pool) fail(err error) { p.err = cmp.Or(p.err, err) }

func (p *pool) bucketName(t table) []byte { return []byte(p.name + "/" + string(t)) }

// bucket is nil for a table that was never written.
func (p *pool) bucket(t table) *bbolt.Bucket { return p.tx.Bucket(p.bucketName(t)) }

func (p *pool) write(t table, change func(*bbolt.Bucket) error) {
	bucket, err := p.tx.CreateBucketIfNotExists(p.bucketName(t))
	if err == nil {
		err = change(bucket)
	}
	p.changed = true
	p.fail(err)
}

func (p *pool) get(t table, key []byte) []byte {
	if bucket := p.bucket(t); bucket != nil {
		return bucket.Get(key)
	}
	return nil
}

func (p *pool) put(t table, key, value []byte) {
	if p.puts[t] == nil {
		p.puts[t] = map[string][]byte{}
	}
	p.puts[t][string(key)] = value
}

func (p *pool) flush() error {
	for t, rows := range p.puts {
		for _, key := range slices.Sorted(maps.Keys(rows)) {
			p.write(t, func(b *bbolt.Bucket) error { return b.Put([]byte(key), rows[key]) })
		}
	}
	return p.err
}

func (p *pool) remove(t table, key []byte) {
	p.write(t, func(b *bbolt.Bucket) error { return b.Delete(key) })
}

// scan yields the rows whose keys have the prefix, from prefix+from on. The
// table must not be changed meanwhile.
func (p *pool) scan(t table, prefix, from []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		bucket := p.bucket(t)
		if bucket == nil {
			return
		}
		cursor := bucket.Cursor()
		key, value := cursor.Seek(slices.Concat(prefix, from))
		for key != nil && bytes.HasPrefix(key, prefix) && yield(key, value) {
			key, value = cursor.Next()
		}
	}
}

func (p *pool) has(t table, prefix []byte) bool {
	for range p.scan(t, prefix, nil) {
		return true
	}
	return false
}

// count adds to a counter and returns it.
func (p *pool) count(counter string, add int64) int64 {
	sum := add
	if fresh := p.puts[counts][counter]; fresh != nil {
		sum += readNumber(fresh)
	} else if stored := p.get(counts, []byte(counter)); stored != nil {
		sum += readNumber(stored)
	}
	if add != 0 {
		p.put(counts, []byte(counter), number(sum))
	}
	return sum
}

func (p *pool) record(name []byte) *queue.Record {
	if data := p.get(jobs, name); data != nil {
		return p.decode(data)
	}
	return nil
}

func (p *pool) decode(data []byte) *queue.Record {
	record, err := queue.Decode(data)
	p.fail(err)
	return record
}

func (p *pool) heldBy(worker string) (records []*queue.Record) {
	for key := range p.scan(held, under(worker), nil) {
		records = append(records, p.record(key[len(worker)+1:]))
	}
	return records
}

// under is the prefix of the rows that belong to a job or a worker.
func under(name string) []byte { return append([]byte(name), 0) }

func number(n int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(n)) }

func readNumber(b []byte) int64 { return int64(binary.BigEndian.Uint64(b)) }

// moment is rounded up, so that nothing is early.
func moment(t time.Time) []byte { return number(t.Add(time.Microsecond - 1).UnixMicro()) }

func readMoment(b []byte) time.Time { return time.UnixMicro(readNumber(b)) }
