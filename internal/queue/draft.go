package queue

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"time"
)

// soon is how near a time must be for workers to be told of it. They learn of
// later ones from their heartbeats.
const soon = 3 * time.Second

// Queue applies the rules to a store. Its methods may be called from any goroutine.
type Queue struct{ Store }

// NewID returns a short random name.
func NewID() string { return strconv.FormatUint(rand.Uint64()|1<<63, 36) }

// draft is a record that a rule is changing.
type draft struct {
	Record
	before *Record // nil if there was none
	now    time.Time

	move    Move
	output  []Chunk
	deleted bool
}

// errUnchanged is how a rule says that it has nothing to do.
var errUnchanged = errors.New("unchanged")

// update applies rule to the named records, all or nothing, and returns them
// as they then are. known, if not nil, saves reading them the first time.
func (q Queue) update(ctx context.Context, names []string, known []*Record, rule func(i int, d *draft) error) ([]*Record, error) {
	for ; ; known = nil {
		records := known
		if known == nil {
			var err error
			if records, err = q.Get(ctx, names...); err != nil {
				return nil, err
			}
		}
		after := make([]*Record, len(names))
		var changes []Change
		now := q.Now().UTC()
		for i, record := range records {
			d := draft{Record: Record{Name: Text(names[i])}, before: record, now: now, move: Stay}
			if record != nil {
				d.Record = *record
			}
			switch err := rule(i, &d); {
			case errors.Is(err, errUnchanged):
				after[i] = record
			case err != nil:
				return nil, err
			default:
				change := d.change()
				after[i], changes = change.Record, append(changes, change)
			}
		}
		if len(changes) == 0 {
			return after, nil
		}
		if err := q.Commit(ctx, changes...); !errors.Is(err, ErrConflict) {
			return after, err
		}
	}
}

// updateKnown is update for records that the caller has read before.
func (q Queue) updateKnown(ctx context.Context, known []*Record, rule func(i int, d *draft) error) ([]*Record, error) {
	names := make([]string, len(known))
	for i, record := range known {
		names[i] = string(record.Name)
	}
	return q.update(ctx, names, known, func(i int, d *draft) error {
		if d.before == nil {
			return errUnchanged
		}
		return rule(i, d)
	})
}

func (q Queue) updateOne(ctx context.Context, known *Record, rule func(d *draft) error) (*Record, error) {
	after, err := q.updateKnown(ctx, []*Record{known}, func(_ int, d *draft) error { return rule(d) })
	if err != nil {
		return nil, err
	}
	return after[0], nil
}

func (d *draft) change() Change {
	before := d.before
	if before == nil {
		before = &Record{}
	}
	c := Change{Name: string(d.Name), Expect: before.Revision, Move: d.move, Output: d.output}
	if !d.deleted {
		d.Revision = NewID()
		c.Record = &d.Record
	}
	if before.inLine() && (d.deleted || !d.inLine()) {
		c.Move = Leave
	}
	if d.OutputStart > before.OutputStart {
		c.DropOutput = d.OutputStart
	}

	c.Topics = []Topic{JobTopic(c.Name)}
	tell := func(topic Topic, when bool) {
		if when {
			c.Topics = append(c.Topics, topic)
		}
	}
	wake := d.WakeAt()
	tell(TopicReady, c.Move == Back || c.Move == Front)
	tell(TopicDue, !d.deleted && !wake.IsZero() && !wake.Equal(before.WakeAt()) && wake.Sub(d.now) < soon)
	tell(TopicStop, before.State == Running && (d.deleted || d.Stop != before.Stop))
	tell(TopicFinished, before.Unfinished() && (d.deleted || !d.Unfinished()))
	if d.Spec.Remote != nil {
		c.Topics = append(c.Topics, SubmitterTopic(d.Spec.Remote.Submitter))
	}
	return c
}
