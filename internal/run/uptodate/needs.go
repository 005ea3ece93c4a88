package uptodate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"time"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
)

// Producers returns the direct and indirect needs that have outputs.
func Producers(n *job.Node) (producers []*job.Node) {
	for need := range n.AllNeeds() {
		if len(need.Outputs) > 0 {
			producers = append(producers, need)
		}
	}
	return producers
}

// DeclaresNothing reports whether the job may change any file, for all that taskq knows.
func DeclaresNothing(j *job.Job) bool {
	return j.Inputs == nil && j.Outputs == nil && !j.Service && !j.OnlyGathers()
}

// upstream sums up what some jobs and all their needs pass on.
type upstream struct {
	digest tree.Digest
	// Either of these is a reason why a dependant can never be up to date.
	undeclared, unmatched string
	err                   error
}

// passed is what one job passes on to all that need it: its outputs, or if it has
// none, all that goes into it.
type passed struct {
	// kind names the files, in a reason.
	kind  string
	lists []*fileList
	// key stands for what is no file.
	key []byte
	// change is how the files differ from those of the job's own last run, if that is known.
	change string
	// pending is set if the job has yet to succeed with what now goes into it.
	pending string
	// withNeeds covers the job's needs too.
	withNeeds upstream
}

func (s *scan) upstreamOf(ctx context.Context, n *job.Node) (all upstream) {
	var digests []byte
	for _, need := range n.Needs {
		u := s.passedBy(ctx, need).withNeeds
		digests = append(digests, u.digest[:]...)
		all.undeclared, all.unmatched = cmp.Or(all.undeclared, u.undeclared), cmp.Or(all.unmatched, u.unmatched)
		all.err = cmp.Or(all.err, u.err)
	}
	all.digest = sha256.Sum256(digests)
	return all
}

func (s *scan) passedBy(ctx context.Context, n *job.Node) *passed {
	return once(&s.needs, n.ID, func() *passed {
		p := &passed{key: appendText(nil, n.OwnName()), withNeeds: s.upstreamOf(ctx, n)}
		all := &p.withNeeds
		switch {
		case DeclaresNothing(n.Job):
			all.undeclared = "its need " + n.Name + " may have changed anything; declare that job's inputs or outputs"
		case len(n.Outputs) > 0 || !n.OnlyGathers():
			s.readNeed(ctx, n, p)
		}
		for _, l := range p.lists {
			all.err = cmp.Or(all.err, l.err)
		}
		all.digest = sha256.Sum256(p.appendTo(all.digest[:], tree.Set{}))
		return p
	})
}

func (s *scan) readNeed(ctx context.Context, n *job.Node, p *passed) {
	last := decode(s.checker.homeOf(n.Job).read(s.checker.RecordName(n.Job)))
	stored := last.outputs
	if n.PassesOutputs() {
		p.kind, p.lists = "a need's output", []*fileList{s.list(ctx, n.Dir, n.Outputs, stored.entries)}
	} else {
		stored = last.inputs
		inputs := s.list(ctx, n.Dir, n.Inputs, stored.entries)
		p.kind = "a need's input"
		p.lists = []*fileList{inputs, s.list(ctx, n.Dir, scriptsOf(n.Job), last.scripts.entries)}
		if n.Depfile != "" {
			p.lists = append(p.lists, s.list(ctx, n.Dir, escapeAll(Found(n.Job)), last.found.entries))
		}
		key, err := s.checker.keyWithAnswers(ctx, n.Job)
		p.key, p.withNeeds.err = appendKey(p.key, key), cmp.Or(p.withNeeds.err, err)
		if n.CanBeUpToDate() { // It may have been left out or have failed, and will then do its work later.
			p.key = last.appendSuccess(p.key)
			if last.outcome != succeeded || key.Change(last.key) != "" || last.inputs.digest != inputs.digest {
				p.pending = "pending"
			}
		}
		if unmatched := required(n.Job, inputs.unmatched); len(unmatched) > 0 {
			p.withNeeds.unmatched = "no file matches the input " + tree.Unescape(unmatched[0]) + " of " + n.Name
		}
	}
	if stored.entries != nil {
		p.change = change(p.kind, stored.entries, p.lists[0].entries, tree.SameContents)
	}
}

func (p *passed) appendTo(data []byte, outputs tree.Set) []byte {
	data = append(data, p.key...)
	for _, l := range p.lists {
		_, digest := l.without(outputs)
		data = append(data, digest[:]...)
	}
	return data
}

// digestOfNeeds leaves out the job's own outputs. So it differs for each job, and takes
// a visit to every indirect need, which record.graph spares when nothing has changed.
func (c *Check) digestOfNeeds(ctx context.Context, r *reading) tree.Digest {
	sum := sha256.New()
	for need := range c.node.AllNeeds() {
		sum.Write(r.scan.passedBy(ctx, need).appendTo(nil, c.outputs))
	}
	return tree.Digest(sum.Sum(nil))
}

func (c *Check) touchOfNeeds(ctx context.Context, after *reading) string {
	for need := range c.node.AllNeeds() {
		was, is := c.seen.scan.passedBy(ctx, need), after.scan.passedBy(ctx, need)
		for i, l := range is.lists {
			if touch := l.touchSince(was.lists[i], is.kind, c.outputs); touch != "" {
				return touch
			}
		}
	}
	return ""
}

// needChange is what a job that has run tells its dependants, as their reason.
type needChange struct {
	text string
	at   time.Time
}

func (c *Check) noteChange(outputs *fileList) {
	text := "its need " + c.node.Name + " ran"
	if c.node.PassesOutputs() {
		text = outputs.changeSince(c.past.outputs, "a need's output", tree.Set{})
	}
	if c.node.Name != "" && text != "" && c.past.outcome != unknown {
		c.checker.changes.Store(c.node.ID, needChange{text, time.Now()})
	}
}

// changeOfNeeds gives the latest change that is known, since a record holds one digest for all needs.
func (c *Check) changeOfNeeds(ctx context.Context) string {
	latest := needChange{text: "one of its needs changed"}
	for need := range c.node.AllNeeds() {
		if change := c.seen.scan.passedBy(ctx, need).change; change != "" {
			return change
		}
		if noted, ran := c.checker.changes.Load(need.ID); ran && noted.(needChange).at.After(latest.at) {
			latest = noted.(needChange)
		}
	}
	return latest.text
}
