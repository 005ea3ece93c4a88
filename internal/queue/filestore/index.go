package filestore

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/taskq/taskq/internal/queue"
)

// indexRow is where a job stands in the other tables. With it, a commit need not
// read the record, and can remove one that is damaged.
type indexRow struct {
	Revision string `json:"r"`
	// State is empty for a record in format 1, which the counts leave out.
	State   queue.State `json:"s"`
	Wake    int64       `json:"w,omitempty"`
	Start   int64       `json:"t,omitempty"`
	Awaited bool        `json:"a,omitempty"`
	// Place is its key in readyQueue or held.
	Place []byte `json:"p,omitempty"`
	// Worker has started an attempt that the record does not show yet.
	Worker  string    `json:"k,omitempty"`
	Started time.Time `json:"b,omitzero"`

	Outcome   queue.Outcome `json:"o,omitempty"`
	Dependant dependant     `json:"d,omitzero"`

	// lost is set for a damaged record in format 1, whose times are not known.
	lost bool
}

// storedRow is zero for a job in format 1, and for no job.
func (p *pool) storedRow(name []byte) indexRow { return p.decodeRow(name, p.get(index, name)) }

func (p *pool) decodeRow(name, data []byte) (row indexRow) {
	if data != nil && json.Unmarshal(data, &row) != nil {
		p.fail(fmt.Errorf("%w: the file is damaged where it indexes job %q", queue.ErrUnusable, name))
	}
	return row
}

// row is zero for no job.
func (p *pool) row(name []byte) indexRow {
	row := p.storedRow(name)
	if row.Revision != "" {
		return row
	}
	if record := p.record(name); record != nil {
		row = indexRow{Revision: record.Revision, Wake: moment(record.WakeAt()), Awaited: record.Awaited(), Place: bytes.Clone(p.get(places, name))}
		// The first release did not always choose the time that this one would.
		row.lost = record.State == queue.Damaged || record.Replaced()
	}
	return row
}

func (p *pool) putRow(name []byte, row indexRow) {
	if p.stage == queue.Legacy {
		if row.Place != nil {
			p.put(places, name, row.Place)
		}
		return
	}
	p.putJSON(index, name, row)
}

func (p *pool) stored(name, data []byte) queue.Stored { return p.storedRow(name).with(name, data) }

func (row indexRow) with(name, data []byte) queue.Stored {
	return queue.Stored{Name: string(name), Revision: row.Revision, Data: data, Worker: row.Worker, Started: row.Started, Verdict: row.Dependant.Verdict}
}

func (p *pool) record(name []byte) *queue.Record {
	if data := p.get(jobs, name); data != nil {
		return p.stored(name, data).Decode()
	}
	return nil
}

// listed is for a record that an index names, and so must exist.
func (p *pool) listed(name []byte) *queue.Record { return p.stored(name, p.get(jobs, name)).Decode() }

// reindex moves a job from where it was in the indexes to where it is.
func (p *pool) reindex(name []byte, was, is indexRow) {
	if was.lost {
		p.removeIf(dueTimes, nil, nil, func(key []byte) (bool, bool) { return bytes.Equal(key[numberSize:], name), true })
		was.Wake = 0
	}
	p.retime(dueTimes, name, was.Wake, is.Wake)
	p.retime(starts, name, was.Start, is.Start)
	p.tally(was, -1)
	p.tally(is, +1)
	if was.State == "" {
		p.remove(places, name)
	}
	if is.Revision == "" {
		p.remove(index, name)
	} else {
		p.putRow(name, is)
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

// recountAwaited is for when a damaged record in format 1 has hidden whether it was counted.
func (p *pool) recountAwaited() {
	var count int64
	for name := range p.scan(jobs, nil, nil) {
		if p.row(name).Awaited {
			count++
		}
	}
	p.setCount(awaited, count)
}
