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

// Store keeps one pool. Each method is one atomic step, except for List.
type Store interface {
	RecordStore
	WorkStore
	NeedStore
	PoolStore
	BlobStore
	// Now is the store's clock, never ahead of it.
	Now() time.Time
	// Watch calls heard, which must not block, with the topic and the job's
	// name after a Change that names one of the topics. Both are empty when
	// anything may have changed. Notifications can be lost while a server is away.
	Watch(ctx context.Context, heard func(topic Topic, name string), topics ...Topic) (stop func(), err error)
	Close() error
}

// RecordStore keeps the records, with the output and the history of each.
type RecordStore interface {
	// Get returns a record for each name, nil where there is none.
	Get(ctx context.Context, names ...string) ([]*Record, error)
	// List returns every record, in no order. If states are given, it may leave out
	// those that were stored in another.
	List(ctx context.Context, states ...State) ([]*Record, error)
	// Commit makes all of the changes or none. Sending it twice does no harm.
	Commit(ctx context.Context, changes ...Change) error
	// Output returns the first few chunks of a job that are in the span.
	Output(ctx context.Context, name string, span Span) ([]Chunk, error)
	// Rows returns the entries of a job's history, in no order.
	Rows(ctx context.Context, name string) ([]Row, error)
	// Awaited counts the records for which Record.Awaited is true.
	Awaited(ctx context.Context) (int, error)
	// Due returns up to limit records whose WakeAt has come, the earliest
	// first, and the first WakeAt that has not, if there is one.
	Due(ctx context.Context, limit int) (due []*Record, next time.Time, err error)
}

// WorkStore hands the ready queue out to workers, by priority and then in order.
type WorkStore interface {
	// Start is Commit, and then gives a live worker up to limit jobs, unless the pool
	// is paused or frozen. It holds them until a Change moves them. An attempt starts of
	// each that is stored in format 2, which gets a new revision and a Stored.Worker.
	Start(ctx context.Context, worker string, limit int, changes ...Change) ([]*Record, error)
	// Held returns the jobs that a worker holds.
	Held(ctx context.Context, worker string) ([]*Record, error)
	// Abandoned returns the jobs held by workers whose lease is over, and
	// forgets such workers once they hold none.
	Abandoned(ctx context.Context) ([]*Record, error)
	// Beat keeps a worker alive for its Lease from now.
	Beat(ctx context.Context, worker Worker) (Pulse, error)
	// Workers returns the live workers, in no order.
	Workers(ctx context.Context) ([]Worker, error)
}

// PoolStore keeps what belongs to the pool as a whole.
type PoolStore interface {
	// Stage is as of the latest step.
	Stage() Stage
	// Upgrade moves the pool on to a later stage, unless it is Legacy and has live
	// workers that know only format 1. It returns their names.
	Upgrade(ctx context.Context, to Stage) (oldWorkers []string, err error)
	// Tally costs the same however many jobs there are. It leaves out records
	// that are stored in format 1. A StartAt up to overdue is too long ago.
	Tally(ctx context.Context, overdue time.Time) (Tally, error)
	// SetPaused says whether workers are kept from taking jobs. It needs format 2.
	SetPaused(ctx context.Context, paused bool) error
	// Freeze keeps workers from taking jobs and from heeding verdicts, until each
	// holder's lease is over. A lease of zero ends it at once. It needs format 2.
	Freeze(ctx context.Context, holder string, lease time.Duration) error
}

// BlobStore carries pieces of files, which their owner names by a hash of their
// contents. All of an owner's go when its lease ends. They need format 2.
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
	Name    string        `json:"name"`
	Slots   int           `json:"slots"`
	Running int           `json:"running"`
	Lease   time.Duration `json:"lease"`
	Started time.Time     `json:"started"`
	Seen    time.Time     `json:"seen"`
	// Format is the newest that it knows. Workers of format 1 do not say.
	Format int `json:"format,omitempty"`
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
