package filestore

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/taskq/taskq/internal/queue"
)

// indexRow is where a job stands in the other tables. With it, a commit need not
// read the record, and can remove one that is damaged.
type indexRow struct {
	Revision string      `json:"r"`
	State    queue.State `json:"s"`
	Wake     int64       `json:"w,omitempty"`
	Start    int64       `json:"t,omitempty"`
	Late     int64       `json:"l,omitempty"`
	Awaited  bool        `json:"a,omitempty"`
	// Place is its key in readyQueue or held.
	Place []byte `json:"p,omitempty"`
	// Worker has started an attempt that the record does not show yet.
	Worker  string    `json:"k,omitempty"`
	Started time.Time `json:"b,omitzero"`

	Outcome   queue.Outcome `json:"o,omitempty"`
	Dependant dependant     `json:"d,omitzero"`
}

// row is zero for no job.
func (p *pool) row(name []byte) indexRow { return p.decodeRow(name, p.get(index, name)) }

func (p *pool) decodeRow(name, data []byte) (row indexRow) {
	if data != nil && json.Unmarshal(data, &row) != nil {
		p.failAt(name)
	}
	return row
}

func (p *pool) item(name []byte) queue.Stored { return p.itemOf(name, p.row(name)) }

// listed is for an item that an index names, and so must exist.
func (p *pool) listed(name []byte) queue.Stored {
	item := p.item(name)
	if item.Revision == "" {
		p.failAt(name)
	}
	return item
}

func (p *pool) failAt(name []byte) {
	p.fail(fmt.Errorf("%w: the file is damaged where it indexes job %q", queue.ErrUnusable, name))
}

// itemOf copies the data, so that it is decoded after the lock is free again.
func (p *pool) itemOf(name []byte, row indexRow) queue.Stored {
	return queue.Stored{
		Name: string(name), Revision: row.Revision, Data: bytes.Clone(p.get(jobs, name)),
		Worker: row.Worker, Started: row.Started, Verdict: row.Dependant.Verdict,
	}
}

// reindex moves a job from where it was in the indexes to where it is.
func (p *pool) reindex(name []byte, was, is indexRow) {
	p.retime(dueTimes, name, was.Wake, is.Wake)
	p.retime(starts, name, was.Start, is.Start)
	p.retime(lateTimes, name, was.Late, is.Late)
	p.tally(was, -1)
	p.tally(is, +1)
	if is.Revision == "" {
		p.remove(index, name)
	} else {
		p.putJSON(index, name, is)
	}
}

func (p *pool) retime(t table, name []byte, from, to int64) {
	if from != to && from != 0 {
		p.remove(t, append(number(from), name...))
	}
	if from != to && to != 0 {
		p.put(t, append(number(to), name...), nil)
	}
}

func (p *pool) tally(row indexRow, add int64) {
	if row.Awaited {
		p.count(awaited, add)
	}
	if row.State != "" {
		p.count(inState+string(row.State), add)
	}
}

// Commit implements queue.Store.
func (s *Store) Commit(ctx context.Context, changes ...queue.Change) error {
	err := s.update(ctx, func(p *pool) error { return p.commit(changes) })
	if err == nil {
		s.dropOutputFiles(changes)
	}
	return err
}

func (p *pool) commit(changes []queue.Change) error {
	before := make([]indexRow, len(changes))
	repeated, conflict := true, false
	for i, c := range changes {
		before[i] = p.row([]byte(c.Name))
		conflict = conflict || before[i].Revision != c.Expect
		repeated = repeated && before[i].Revision == c.Revision
	}
	if repeated {
		return nil
	}
	if conflict {
		return queue.ErrConflict
	}
	for i := range changes {
		p.replace(&changes[i], before[i])
		p.changeOutput(&changes[i])
		p.listFailures(changes[i].Failures)
	}
	p.spread()
	return nil
}

func (p *pool) replace(c *queue.Change, was indexRow) {
	name, is := []byte(c.Name), indexRow{Place: was.Place}
	if c.Move != queue.Stay {
		p.leavePlace(was.Place)
		is.Place = nil
	}
	if c.Revision == "" {
		p.remove(jobs, name)
	} else {
		p.put(jobs, name, c.Data)
		is.Revision, is.State, is.Awaited = c.Revision, c.Index.State, c.Index.Awaited
		is.Wake, is.Start = moment(c.Index.WakeAt), moment(c.Index.StartAt)
		is.Late = moment(c.Index.LateAt)
		if c.Move == queue.Front || c.Move == queue.Back {
			is.Place = slices.Concat(lanePrefix(c.Index.Lane), placePrefix(c.Index.Priority, c.Move),
				number(p.count(joined, +1)))
			p.put(readyQueue, is.Place, name)
		}
	}
	p.changeLinks(c, was, &is)
	p.reindex(name, was, is)
}

func (p *pool) changeOutput(c *queue.Change) {
	prefix := under(c.Name)
	if c.Revision == "" {
		p.removeAll(output, prefix)
	}
	for _, span := range c.DropOutput {
		p.removeIf(output, prefix, number(span.From+1), func(key []byte) (remove, more bool) {
			row := outputKey(c.Name, key)
			return row.Serial == 0, row.Offset <= span.To
		})
	}
	for _, chunk := range c.Output {
		descriptor := []byte{1}
		if chunk.Stderr {
			descriptor[0] = 2
		}
		p.put(output, slices.Concat(prefix, number(chunk.End)), append(descriptor, chunk.Data...))
	}
	rowKey := func(key queue.RowKey) []byte { return slices.Concat(prefix, number(key.Offset), number(key.Serial)) }
	for _, key := range c.DropRows {
		p.remove(output, rowKey(key))
	}
	for _, row := range c.Rows {
		p.put(output, rowKey(row.Key), row.Data)
	}
}

// listFailures writes each over the oldest in the pool's list.
func (p *pool) listFailures(list [][]byte) {
	for _, failure := range list {
		p.put(failures, number(p.count(failed, +1)%queue.RecentFailures), failure)
	}
}
