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

// Format is the version of the stored data. A store refuses a newer one.
const Format = 1

// Store keeps the records of one pool, and three indexes of them: the line of
// ready and running jobs, the times at which records need attention, and the
// jobs that are unfinished. Each method is one atomic step, except for List.
type Store interface {
	// Now is the store's clock, never ahead of it.
	Now() time.Time
	// Get returns a record for each name, nil where there is none.
	Get(ctx context.Context, names ...string) ([]*Record, error)
	// List returns every record, in no order.
	List(ctx context.Context) ([]*Record, error)
	// Commit makes all of the changes or none. Sending it twice does no harm.
	Commit(ctx context.Context, changes ...Change) error
	// Output returns the first few chunks of a job that end after the offset.
	Output(ctx context.Context, name string, after int64) ([]Chunk, error)
	// Unfinished counts the records for which Record.Unfinished is true.
	Unfinished(ctx context.Context) (int, error)
	// Due returns up to limit records whose WakeAt has come, the earliest
	// first, and the first WakeAt that has not, if there is one.
	Due(ctx context.Context, limit int) (due []*Record, next time.Time, err error)

	// Take gives a live worker up to limit jobs from the head of the line. It
	// holds them until a Change moves them.
	Take(ctx context.Context, worker string, limit int) ([]*Record, error)
	// Held returns the jobs that a worker holds.
	Held(ctx context.Context, worker string) ([]*Record, error)
	// Abandoned returns the jobs held by workers whose lease is over, and
	// forgets such workers once they hold none.
	Abandoned(ctx context.Context) ([]*Record, error)
	// Beat keeps a worker alive for its Lease from now.
	Beat(ctx context.Context, worker Worker) (Pulse, error)
	// Workers returns the live workers, in no order.
	Workers(ctx context.Context) ([]Worker, error)

	// Watch calls heard, which must not block, with the topic and the job's
	// name after a Change that names one of the topics. Both are empty when
	// anything may have changed. News can be lost while a server is away.
	Watch(ctx context.Context, heard func(topic Topic, name string), topics ...Topic) (stop func(), err error)
	Close() error
}

// Change replaces or deletes one record.
type Change struct {
	Name string
	// Expect is the Revision that the record must have; empty if it must not exist.
	Expect string
	// Record is nil to delete the job with its output.
	Record *Record
	Move   Move
	// Output is appended, and chunks that end at or before DropOutput go.
	Output     []Chunk
	DropOutput int64
	Topics     []Topic
}

// Move is what a Change does to a job's place in the line.
type Move string

// The moves. All but Stay take the job from the worker that holds it.
const (
	Stay  Move = "stay"
	Leave Move = "leave"
	Back  Move = "back"
	// Front is only for a job that a worker holds.
	Front Move = "front"
)

// Topic is a kind of news.
type Topic string

// The topics that are not about one job or one submitter.
const (
	TopicReady    Topic = "ready"    // a job has joined the line
	TopicDue      Topic = "due"      // a record needs attention soon
	TopicStop     Topic = "stop"     // a running job is to be stopped
	TopicFinished Topic = "finished" // there is one unfinished job less
)

// JobTopic is for every change to one job.
func JobTopic(name string) Topic { return Topic("job:" + name) }

// SubmitterTopic is for every change to the jobs of one remote run.
func SubmitterTopic(id string) Topic { return Topic("run:" + id) }

// Chunk is a piece of a job's output.
type Chunk struct {
	// End is the offset after Data, counting both streams and every run.
	End    int64
	Stderr bool
	Data   []byte
}

// Worker is what a worker says of itself.
type Worker struct {
	Name    string        `json:"name"`
	Slots   int           `json:"slots"`
	Running int           `json:"running"`
	Lease   time.Duration `json:"lease"`
	Started time.Time     `json:"started"`
	Seen    time.Time     `json:"seen"`
}

// Pulse is the answer to a heartbeat. It makes up for lost news, so that an
// idle worker needs no other call.
type Pulse struct {
	Holding bool      // the worker holds jobs
	Waiting bool      // the line has jobs that nobody holds
	Dead    bool      // some worker's lease is over
	Next    time.Time // the earliest WakeAt, if there is one
}
