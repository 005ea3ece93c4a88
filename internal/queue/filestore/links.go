package filestore

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"github.com/taskq/taskq/internal/queue"
)

// dependant is the part of an indexRow for a job that has needs.
type dependant struct {
	// Link numbers the jobs in the order in which they were linked to their needs.
	Link     int64 `json:"l"`
	Priority int   `json:"p,omitempty"`
	Unmet    int   `json:"u,omitempty"`
	// Verdict is the store's, and Applied the record's.
	Verdict queue.Outcome `json:"v,omitempty"`
	Applied queue.Outcome `json:"h,omitempty"`
	Follows bool          `json:"f,omitempty"`
}

// rank is the job's key among the affected ones.
func (d *dependant) rank() []byte {
	return append([]byte{byte(queue.MostPriority - d.Priority)}, number(d.Link)...)
}

// announcement is an outcome that the links after one number and up to another
// are still to get. Later links have read it for themselves.
type announcement struct {
	Need    queue.Text    `json:"n"`
	Outcome queue.Outcome `json:"o"`
	After   int64         `json:"a"`
	UpTo    int64         `json:"u"`
}

func (p *pool) announce(name []byte, outcome queue.Outcome) {
	if p.has(dependants, under(string(name))) {
		p.putJSON(spreading, number(p.count(announced, +1)),
			announcement{Need: queue.Text(name), Outcome: outcome, UpTo: p.count(linked, 0)})
	}
}

// changeLinks gives a job's new row its links and its outcome.
func (p *pool) changeLinks(c *queue.Change, was indexRow, is *indexRow) {
	name, links, d := []byte(c.Name), &c.Links, &is.Dependant
	is.Dependant, is.Outcome = was.Dependant, was.Outcome
	if d.Verdict != d.Applied {
		p.remove(affected, d.rank())
	}
	if links.Relink && d.Link != 0 {
		p.unlink(c.Name, d.Link)
		*d = dependant{}
	}
	if !links.Follows {
		is.Outcome = links.Outcome
	}
	if is.Outcome != was.Outcome || was.Revision == "" {
		p.announce(name, is.Outcome)
	}
	if links.Relink && len(links.Needs) > 0 {
		p.link(c.Name, links.Needs, d)
	}
	if d.Link != 0 {
		d.Applied, d.Follows, d.Priority = links.Applied, links.Follows, c.Index.Priority
		p.updateVerdict(name, is)
	}
}

func (p *pool) link(name string, names []queue.Text, d *dependant) {
	d.Link = p.count(linked, +1)
	for _, need := range names {
		p.put(dependants, append(under(string(need)), number(d.Link)...), []byte(name))
		row := p.row([]byte(need))
		if row.Revision == "" {
			row.Outcome = queue.CauseOf(queue.Removed, need)
		}
		d.noteOutcome(p, slices.Concat(under(name), []byte(need)), queue.Met, row.Outcome)
	}
}

func (p *pool) unlink(name string, link int64) {
	for key := range p.scan(needs, under(name), nil) {
		p.remove(dependants, append(under(string(key[len(name)+1:])), number(link)...))
	}
	p.removeAll(needs, under(name))
	p.removeAll(blockers, under(name))
}

// noteOutcome stores a need's outcome under its key in needs.
func (d *dependant) noteOutcome(p *pool, key []byte, was, outcome queue.Outcome) {
	p.put(needs, key, []byte(outcome))
	if queue.IsCause(outcome) {
		p.put(blockers, key, []byte(outcome))
	} else if queue.IsCause(was) {
		p.remove(blockers, key)
	}
	if was == queue.Met {
		d.Unmet++
	}
	if outcome == queue.Met {
		d.Unmet--
	}
}

// updateVerdict gives a dependant that is not among the affected jobs its verdict.
func (p *pool) updateVerdict(name []byte, row *indexRow) {
	d, cause := &row.Dependant, queue.Pending
	for _, outcome := range p.scan(blockers, under(string(name)), nil) {
		cause = queue.Outcome(outcome)
		break
	}
	d.Verdict = cause
	if d.Unmet == 0 {
		d.Verdict = queue.Met
	}
	if d.Follows && row.Outcome != cause {
		row.Outcome = cause
		p.announce(name, cause)
	}
	if d.Verdict != d.Applied {
		p.put(affected, d.rank(), name)
	}
}

func (p *pool) spread() {
	for budget := queue.LinksPerStep; budget > 0 && p.err == nil; {
		key, data := p.first(spreading)
		if key == nil {
			return
		}
		var a announcement
		p.fail(json.Unmarshal(data, &a))
		var names [][]byte
		for link, name := range p.scan(dependants, under(string(a.Need)), number(a.After+1)) {
			link := readNumber(link[len(a.Need)+1:])
			if len(names) == budget || link > a.UpTo {
				break
			}
			names, a.After = append(names, bytes.Clone(name)), link
		}
		for _, name := range names {
			p.deliver(name, a)
		}
		if len(names) == budget {
			p.putJSON(spreading, key, a)
		} else {
			p.remove(spreading, key)
		}
		budget -= max(1, len(names))
	}
}

func (p *pool) deliver(name []byte, a announcement) {
	key, row := slices.Concat(under(string(name)), []byte(a.Need)), p.row(name)
	if was := queue.Outcome(p.get(needs, key)); was != a.Outcome {
		p.remove(affected, row.Dependant.rank())
		row.Dependant.noteOutcome(p, key, was, a.Outcome)
		p.updateVerdict(name, &row)
		p.putJSON(index, name, row)
	}
}

func (p *pool) unsettled() bool { return p.has(affected, nil) || p.has(spreading, nil) }

// mayStart reports whether the job at a place in readyQueue is at least as urgent as
// any that may be about to be ready.
func (p *pool) mayStart(place []byte) bool {
	rank, _ := p.first(affected)
	return rank == nil || rank[0] == 2*queue.MostPriority ||
		bytes.Compare(place, firstPlace(queue.MostPriority-int(rank[0])-1)) < 0
}

// Unsettled implements queue.Store.
func (s *Store) Unsettled() bool { return s.unsettled.Load() }

// Affected implements queue.Store.
func (s *Store) Affected(ctx context.Context, limit int) (records []queue.Stored, err error) {
	err = s.update(ctx, func(p *pool) error {
		if p.frozen() {
			return queue.ErrFrozen
		}
		p.spread()
		if p.has(spreading, nil) {
			return nil
		}
		for _, name := range p.scan(affected, nil, nil) {
			if len(records) == limit {
				break
			}
			records = append(records, p.listed(name))
		}
		return nil
	})
	return records, err
}

// Needed implements queue.Store.
func (s *Store) Needed(ctx context.Context, names ...string) (needed bool, err error) {
	err = s.view(ctx, func(p *pool) error {
		needed = slices.ContainsFunc(names, func(name string) bool { return p.has(dependants, under(name)) })
		return nil
	})
	return needed, err
}
