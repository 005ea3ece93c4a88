// Package queue holds the rules of the durable queue: what adding, claiming,
// finishing or losing a job does to its record. It knows nothing of where
// records are kept, of processes, of flags or of the terminal.
//
// A rule reads a record, changes it, and commits it on condition that nobody
// else has meanwhile. A Store therefore needs no rules of its own.
package queue

import (
	"context"
	"time"
)

// DefaultLease gives a heartbeat every second, kills a worker's jobs 8 s after
// the last one that was answered, and lets others have them at 12 s.
const DefaultLease = 12 * time.Second

// Store keeps one pool. It holds bytes and indexes, and reads no record. Each method
// is one atomic step, except for Scan.
type Store interface {
	ItemStore
	OutputStore
	WorkStore
	LinkStore
	PoolStore
	BlobStore
	// Now is the store's clock, never ahead of it.
	Now() time.Time
	// Watch calls notify, which must not block, with the topic and the job's
	// name after a Change that names one of the topics. Both are empty when
	// anything may have changed. Notifications can be lost while a server is away.
	Watch(ctx context.Context, notify func(topic Topic, name string), topics ...Topic) (stop func(), err error)
	Close() error
}

// ItemStore keeps items by name: the records of jobs, a bulk add and the leases of remote runs.
type ItemStore interface {
	// Read returns an item for each name, with only that name where there is none.
	Read(ctx context.Context, names ...string) ([]Stored, error)
	// Scan returns every item, in no order. If states are given, it may leave out
	// those that were stored in another.
	Scan(ctx context.Context, states ...State) ([]Stored, error)
	// Commit makes all of the changes or none. Sending it twice does no harm.
	Commit(ctx context.Context, changes ...Change) error
	// Awaited counts the items that are indexed so.
	Awaited(ctx context.Context) (int, error)
	// Due returns up to limit items whose WakeAt has come, the earliest
	// first, and the first WakeAt that has not, if there is one.
	Due(ctx context.Context, limit int) (due []Stored, next time.Time, err error)
}

// OutputStore reads what is kept beside an item.
type OutputStore interface {
	// Output returns the first few chunks that are in the span.
	Output(ctx context.Context, name string, span Span) ([]Chunk, error)
	// Rows returns the entries of a job's history, in no order.
	Rows(ctx context.Context, name string) ([]Row, error)
}

// WorkStore hands the ready queue out to workers, by priority and then in order.
type WorkStore interface {
	// Take is Commit, and then gives a live worker up to limit jobs, unless the pool is
	// paused or frozen. Each gets a new revision and a Stored.Worker, and is held until
	// a Change moves it.
	Take(ctx context.Context, worker string, limit int, changes ...Change) ([]Stored, error)
	// TakeFrom is Take for one job of a lane, while Take is for the zero Lane alone.
	TakeFrom(ctx context.Context, worker string, lane Lane) ([]Stored, error)
	// HasLanes is false if, as of the latest step, no other lane had a job.
	HasLanes() bool
	// HeldBy returns the jobs that a worker holds.
	HeldBy(ctx context.Context, worker string) ([]Stored, error)
	// Abandoned returns the jobs held by workers whose lease is over, and
	// forgets such workers once they hold none.
	Abandoned(ctx context.Context) ([]Stored, error)
	// Beat keeps a worker alive for its Lease from now. One with no Lease and no jobs may be forgotten at once.
	Beat(ctx context.Context, worker Worker) (Pulse, error)
	// Workers returns the live workers, in no order.
	Workers(ctx context.Context) ([]Worker, error)
}

// PoolStore keeps what belongs to the pool as a whole.
type PoolStore interface {
	// Tally costs the same however many jobs there are. A StartAt up to overdue is too long ago.
	Tally(ctx context.Context, overdue time.Time) (Tally, error)
	// SetPaused says whether workers are kept from taking jobs.
	SetPaused(ctx context.Context, paused bool) error
	// Freeze keeps workers from taking jobs and from applying verdicts, until each
	// holder's lease is over. A lease of zero ends it at once.
	Freeze(ctx context.Context, holder string, lease time.Duration) error
}

// BlobStore carries pieces of files, which their owner names by a hash of their
// contents. All of an owner's go when its lease ends.
type BlobStore interface {
	// PutBlob stores a piece that is not empty, and renews the owner's lease.
	PutBlob(ctx context.Context, owner, hash string, data []byte, lease time.Duration) error
	// Blob returns nil for one that is not there.
	Blob(ctx context.Context, owner, hash string) ([]byte, error)
	// KeepBlobs renews the owner's lease. With a lease of zero, its blobs go at once.
	KeepBlobs(ctx context.Context, owner string, lease time.Duration) error
	DropBlobs(ctx context.Context, owner string, hashes ...string) error
}

// Chunk is a piece of a job's output.
type Chunk struct {
	// End is the offset after Data, counting both streams and every run.
	End    int64
	Stderr bool
	Data   []byte
}

// Span is the chunks that end after From, and at To or before.
type Span struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

func (s Span) size() int64 { return s.To - s.From }

// Row is an Entry as a store has it.
type Row struct {
	Key  RowKey
	Data []byte
}

// RowKey names a row. Offset is where its output ends, so that a store can keep
// the two side by side.
type RowKey struct{ Offset, Serial int64 }

// Worker is what a worker says of itself.
type Worker struct {
	// Resources has the number of units of each.
	Resources map[string]int `json:"resources,omitempty"`

	// PID and Grace let a command on its machine stop a job in its place.
	PID   int           `json:"pid,omitempty"`
	Grace time.Duration `json:"grace,omitempty"`

	Name    string        `json:"name"`
	Slots   int           `json:"slots"`
	Running int           `json:"running"`
	Lease   time.Duration `json:"lease"`
	Started time.Time     `json:"started"`
	Seen    time.Time     `json:"seen"`
}

// Pulse is the answer to a heartbeat. It makes up for lost notifications, so
// that an idle worker needs no other call.
type Pulse struct {
	Holding bool      // the worker holds jobs
	Waiting bool      // there are jobs for it to take
	Dead    bool      // some worker's lease is over
	Next    time.Time // the earliest WakeAt, if there is one
	// Created is when the pool had its first heartbeat, so it changes if the data
	// is wiped. It is zero if the store could not look.
	Created time.Time
}
