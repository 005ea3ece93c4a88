package filestore

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"time"

	"go.etcd.io/bbolt"
)

// table is one of a pool's buckets. Numbers in keys are big-endian, so they sort.
type table string

const (
	jobs table = "jobs" // name: record
	// output also has a job's history, since a run then adds to one page, not two.
	//	name, NUL, end offset: stream byte, data
	//	name, NUL, end offset, serial number: entry
	output     table = "output"
	index      table = "index"    // name: indexRow
	dueTimes   table = "wake"     // microseconds, name: nothing
	starts     table = "starts"   // microseconds, name: nothing
	lateTimes  table = "late"     // microseconds, name: nothing
	readyQueue table = "line"     // a lane, a sequence number: name
	held       table = "held"     // worker, NUL, name: its queue.Lane
	workers    table = "workers"  // name: lease's end, description
	counts     table = "counts"   // counter: number
	failures   table = "failures" // a place in a ring: failure
	blobs      table = "blobs"    // owner, NUL, hash: data
	blobOwners table = "owners"   // owner: lease's end
	freezes    table = "freezes"  // holder: lease's end

	needs      table = "needs"      // name, NUL, need: its outcome
	blockers   table = "blockers"   // the rows of needs that are a cause
	dependants table = "dependants" // need, NUL, link number: name
	spreading  table = "spreading"  // sequence number: announcement
	affected   table = "affected"   // rank: name
)

// The counters.
const (
	awaited   = "unfinished" // jobs
	inState   = "state:"     // jobs, for each state
	joined    = "joined"     // jobs that have ever joined the ready queue
	failed    = "failed"     // runs, ever
	linked    = "linked"     // jobs that have ever been linked to needs
	announced = "announced"  // outcomes, ever
	created   = "created"    // the microseconds of the first heartbeat
	paused    = "paused"     // 0 or 1
	migrating = "upgrading"  // 0 or 1
)

// pool is one pool's tables within a transaction. It keeps its first error,
// which undoes the transaction.
type pool struct {
	tx         *bbolt.Tx // nil if there is no file
	name       string
	format     int
	now        time.Time
	heartbeats heartbeats
	changed    bool
	// puts wait until their table is scanned or the step ends. bbolt splits
	// pages only at the commit: until then, keys put out of order cost O(n) each.
	puts map[table]map[string][]byte
	err  error
}

func (p *pool) fail(err error) { p.err = cmp.Or(p.err, err) }

func (p *pool) bucketName(t table) []byte { return []byte(p.name + "/" + string(t)) }

// bucket is nil for a table that was never written.
func (p *pool) bucket(t table) *bbolt.Bucket {
	if p.tx == nil {
		return nil
	}
	return p.tx.Bucket(p.bucketName(t))
}

func (p *pool) write(t table, change func(*bbolt.Bucket) error) {
	bucket, err := p.tx.CreateBucketIfNotExists(p.bucketName(t))
	if err == nil {
		if t == output { // Its rows are added in order, so a full page stays as it is.
			bucket.FillPercent = 0.9
		}
		err = change(bucket)
	}
	p.changed = true
	p.fail(err)
}

func (p *pool) get(t table, key []byte) []byte {
	if value, waiting := p.puts[t][string(key)]; waiting {
		return value
	}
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

func (p *pool) putJSON(t table, key []byte, value any) {
	data, err := json.Marshal(value)
	p.fail(err)
	p.put(t, key, data)
}

func (p *pool) flush() error {
	for t := range p.puts {
		p.flushTable(t)
	}
	return p.err
}

func (p *pool) flushTable(t table) {
	rows := p.puts[t]
	delete(p.puts, t)
	if len(rows) == 0 {
		return
	}
	p.write(t, func(b *bbolt.Bucket) error {
		for _, key := range slices.Sorted(maps.Keys(rows)) {
			if err := b.Put([]byte(key), rows[key]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (p *pool) remove(t table, key []byte) {
	delete(p.puts[t], string(key))
	if p.bucket(t) != nil {
		p.write(t, func(b *bbolt.Bucket) error { return b.Delete(key) })
	}
}

// removeIf removes the rows that scan would yield, for as long as choose says more.
func (p *pool) removeIf(t table, prefix, from []byte, choose func(key []byte) (remove, more bool)) {
	var chosen [][]byte
	for key := range p.scan(t, prefix, from) {
		remove, more := choose(key)
		if !more {
			break
		}
		if remove {
			chosen = append(chosen, key)
		}
	}
	for _, key := range chosen {
		p.remove(t, key)
	}
}

func (p *pool) removeAll(t table, prefix []byte) {
	p.removeIf(t, prefix, nil, func([]byte) (remove, more bool) { return true, true })
}

// scan yields the rows whose keys have the prefix, from prefix+from on. The
// table must not be changed meanwhile.
func (p *pool) scan(t table, prefix, from []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		p.flushTable(t)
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

// first returns a table's first row, or nil.
func (p *pool) first(t table) (key, value []byte) {
	for key, value := range p.scan(t, nil, nil) {
		return key, value
	}
	return nil, nil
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
	if stored := p.get(counts, []byte(counter)); stored != nil {
		sum += readNumber(stored)
	}
	if add != 0 {
		p.put(counts, []byte(counter), number(sum))
	}
	return sum
}

func (p *pool) setCount(counter string, to int64) { p.count(counter, to-p.count(counter, 0)) }

// firstTime is the time of the first row from a key on, in dueTimes or starts.
func (p *pool) firstTime(t table, from []byte) time.Time {
	for key := range p.scan(t, nil, from) {
		return readMoment(key)
	}
	return time.Time{}
}

// under is the prefix of the rows that belong to a job or a worker.
func under(name string) []byte { return append([]byte(name), 0) }

const numberSize = 8

func number(n int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(n)) }

func readNumber(b []byte) int64 { return int64(binary.BigEndian.Uint64(b)) }

// moment is rounded up, so that nothing is early. It is 0 for the zero time.
func moment(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.Add(time.Microsecond - 1).UnixMicro()
}

func readMoment(b []byte) time.Time { return time.UnixMicro(readNumber(b)) }
