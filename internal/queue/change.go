package queue

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"
)

// Change replaces or deletes one item.
type Change struct {
	Name string
	// Expect is the revision that the item must have; empty if it must not exist.
	Expect string
	// Revision is the new one, or empty to delete the item with its output and history.
	Revision string
	Data     []byte
	Index    Index
	Links    Links
	// IsNew marks new work, which is all that a full server refuses.
	IsNew bool
	Move  Move

	Output     []Chunk
	DropOutput []Span
	Rows       []Row
	DropRows   []RowKey
	// DropRuns is the whole output of the runs in DropRows.
	DropRuns []Span
	// Failures join the pool's list of the latest RecentFailures.
	Failures [][]byte
	Topics   []Topic
}

// Index is what a store is told of an item, so that it need not read it.
type Index struct {
	Lane            string
	State           State
	Priority        int
	WakeAt, StartAt time.Time
	LateAt          time.Time
	Awaited         bool
	// Owner, if set, is notified beside the JobTopic when a worker takes the job.
	Owner Topic
}

// deletion is for an item that is not a job. A wait may have been for it.
func deletion(name, revision string) Change {
	return Change{Name: name, Expect: revision, Move: Stay, Topics: []Topic{TopicFinished}}
}

// Move is what a Change does to a job's place in the ready queue.
type Move string

// The moves. All but Stay take the job from the worker that holds it.
const (
	Stay  Move = "stay"
	Leave Move = "leave"
	Back  Move = "back"
	// Front is only for a job that a worker holds.
	Front Move = "front"
)

// Topic is a kind of notification.
type Topic string

// The topics that are not about one job or one submitter.
const (
	TopicReady    Topic = "ready"    // a job has joined the ready queue
	TopicDue      Topic = "due"      // a record needs attention soon
	TopicStop     Topic = "stop"     // a running job is to be stopped
	TopicGone     Topic = "gone"     // a worker's process has ended; only a store on its machine can say so
	TopicFinished Topic = "finished" // there may be no awaited job left; a store that knows better need not say it
)

// JobTopic is for every change to one job.
func JobTopic(name string) Topic { return Topic("job:" + name) }

// SubmitterTopic is for every change to the jobs of one remote run.
func SubmitterTopic(id string) Topic { return Topic("run:" + id) }

// ownerTopic is empty unless the job is a remote run's.
func (r *Record) ownerTopic() Topic {
	if r.Spec.Remote == nil {
		return ""
	}
	return SubmitterTopic(r.Spec.Remote.Submitter)
}

// soon is how near a time must be for workers to be notified of it. They learn
// of later ones from their heartbeats.
const soon = 3 * time.Second

// change turns a finished draft into what the store is to do.
func (d *draft) change(ctx context.Context, store OutputStore) (c Change, err error) {
	before := cmp.Or(d.before, &Record{})
	c = Change{Name: string(d.Name), Expect: before.Revision, Links: d.links(), IsNew: d.isNew, Move: d.move}
	if d.deleted || !d.queued() {
		c.Move = Stay
		if before.queued() || d.damage != nil {
			c.Move = Leave
		}
	}
	if !d.deleted {
		err = d.fill(ctx, &c, store)
	}
	c.Topics = d.topics(before, c.Move)
	return c, err
}

// fill gives a change the record, the history and the output of a draft.
func (d *draft) fill(ctx context.Context, c *Change, store OutputStore) (err error) {
	if err := d.fillHistory(ctx, c, store); err != nil {
		return err
	}
	c.DropOutput = d.dropped
	// What the latest output has moved past goes, unless it belongs to the history or begins the run.
	beginning := cmp.Or(d.before, &d.Record).History.OutputEnd + d.Output.Ends
	if was := d.before; was != nil && d.Output.Start != was.Output.Start && d.Output.Base <= was.Output.Base {
		if passed := (Span{beginning, d.Output.Start}); passed.size() > 0 {
			c.DropOutput = append(c.DropOutput, passed)
		}
	}
	c.Output = slices.DeleteFunc(d.output, func(chunk Chunk) bool {
		return chunk.End <= d.Output.Start && (d.Output.Ends == 0 || chunk.End > beginning)
	})
	c.Index = Index{
		State: d.State, Priority: d.Priority(), WakeAt: d.WakeAt(), StartAt: d.StartAt(),
		Lane: d.Spec.lane().Name, LateAt: d.LateAt(), Awaited: d.Awaited(), Owner: d.ownerTopic(),
	}
	d.Revision = NewID()
	c.Revision = d.Revision
	c.Data, err = d.encode()
	return err
}

func (d *draft) fillHistory(ctx context.Context, c *Change, store OutputStore) error {
	for _, entry := range d.entries {
		if entry.countsAsFailure() {
			data, err := json.Marshal(Failure{Name: d.Name, Result: entry.Result})
			if err != nil {
				return err
			}
			c.Failures = append(c.Failures, data)
		}
	}
	if err := d.trim(ctx, store); err != nil {
		return err
	}
	c.DropRows, c.DropRuns = d.droppedRows, d.droppedRuns
	for _, entry := range d.entries {
		data, err := json.Marshal(entry)
		if err != nil {
			return err
		}
		c.Rows = append(c.Rows, Row{Key: entry.key(), Data: data})
	}
	return nil
}

func (d *draft) topics(before *Record, move Move) []Topic {
	topics := []Topic{JobTopic(string(d.Name))}
	notify := func(topic Topic, when bool) {
		if when {
			topics = append(topics, topic)
		}
	}
	wake := d.WakeAt()
	// Workers may have left a job alone for one whose verdict was not applied yet.
	newVerdict := d.Verdict != before.Verdict
	notify(TopicReady, move == Back || move == Front || newVerdict)
	notify(TopicDue, !d.deleted && !wake.IsZero() && !wake.Equal(before.WakeAt()) && wake.Sub(d.now) < soon)
	stopped := before.Attempt != nil && (d.deleted || d.Attempt != nil && d.Attempt.Stop != before.Attempt.Stop)
	notify(TopicStop, stopped)
	notify(TopicFinished, (newVerdict || before.Awaited() || d.damage != nil) && (d.deleted || !d.Awaited()))
	notify(d.ownerTopic(), d.ownerTopic() != "")
	return topics
}
