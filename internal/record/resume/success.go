package resume

import (
	"cmp"
	"maps"
	"slices"

	"github.com/taskq/taskq/internal/record/runlog"
	"github.com/taskq/taskq/internal/text/hint"
)

// past is what the log knows of one job, from all the runs that had it in the same directory.
type past struct {
	standing
	// replaced is set if another form of the job has run since.
	replaced bool
	// cleanupDue is its place among the jobs whose cleanup has yet to run, or zero.
	cleanupDue int
}

func (r *Resumer) pastOf(j runlog.Job) (p past) {
	ledgers, known := r.ledgers[j.Dir]
	if !known {
		ledgers = r.history.ledgersOf(r.here, j.Dir)
		r.ledgers[j.Dir] = ledgers
	}
	var last form
	for _, l := range ledgers {
		if s := l.jobs[j.Identity]; s.position > p.position {
			p.standing = s
		}
		if f := l.targets[j.Target]; f.position > last.position {
			last = f
		}
		p.cleanupDue = max(p.cleanupDue, l.cleanupsDue[j.Identity])
	}
	p.replaced = last.hash != j.Hash && last.position > p.succeeded
	p.facts = cmp.Or(p.facts, &noFacts)
	return p
}

var noFacts facts

// successStands reports whether the job, by itself, need not run again. A record
// that is too old to have facts is taken at its word.
func (r *Resumer) successStands(j runlog.Job, p past) (bool, error) {
	switch {
	case !p.ok, p.replaced, r.Force, j.Repeats(), j.CanBeUpToDate() && r.IsOutOfDate(j.Node):
		return false, nil
	case !p.hasFacts:
		return true, nil
	case p.facts.with != j.With, len(j.Outputs) > 0 && r.LacksOutput(j.Job):
		return false, nil
	}
	inherits := j.Inherits
	if j.Computes && r.Computed == nil {
		return true, nil
	} else if j.Computes {
		inherits = r.describer.WithValues(inherits, r.Computed(j.Job))
	}
	name := changedVariable(p.facts.inherits, inherits)
	if name == "" || len(j.Outputs) > 0 || j.CanBeUpToDate() || j.IsTemporary() {
		return name == "", nil
	}
	return false, hint.Errorf("give "+name+" its earlier value, or add --force to run every job again",
		"cannot resume: job %q has succeeded with another value of $%s, and may not be safe to repeat", j.Title(), name)
}

// changedVariable returns the first name whose hash differs, or that only one has.
func changedVariable(before, now map[string]string) string {
	if maps.Equal(before, now) {
		return ""
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(now))
	return slices.Min(slices.DeleteFunc(names, func(name string) bool { return before[name] == now[name] }))
}
