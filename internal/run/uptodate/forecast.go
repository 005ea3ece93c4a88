package uptodate

import (
	"cmp"
	"context"
	"slices"

	"github.com/taskq/taskq/internal/job"
)

// Forecast tells which jobs would run, and why. It writes nothing.
type Forecast struct {
	Checker *Checker
	// Forced, if set, is why every job is to run.
	Forced string
	// Streamed is set if a job's dependants may come in a later call of Predict.
	Streamed bool
	// StderrApart is set if stdout is known to go elsewhere than stderr.
	StderrApart bool

	// Cache, if set, says whether the job uses the cache, and whether that has its result as things stand.
	Cache func(context.Context, *job.Node, *Check) (used, has bool)
	// changers holds, by ID, the job that may change what a need passes on: itself, or one of its needs.
	changers map[int]string
}

// Prediction is what a run would do with a job.
type Prediction struct {
	UpToDate bool
	// Reason is set for a job that could have been up to date, and is not or may not stay so.
	Reason    string
	Unmatched []string
	// NeededBy, for a job with a cleanup, is a dependant that may run. The job then has to.
	NeededBy string

	usesCache, inCache bool
	// isOpen is set if the answer rests on a variable that only a run computes.
	isOpen bool
}

// These are reasons to run a job that Check may have found up to date.
const (
	MayBeNeeded = "it has a cleanup, and a job that needs it may run"
	MixedStdout = "what it printed was kept together with its stderr"
)

// Order returns the jobs as they can run. In a stream, a job can need only those before it.
func (f *Forecast) Order(jobs job.View) []job.Entry {
	if f.Streamed {
		return jobs
	}
	return jobs.InRunOrder()
}

// Predict takes all the jobs of a jobfile that are to run, or the next job of a stream. Its result goes by ID.
func (f *Forecast) Predict(ctx context.Context, jobs job.View) map[int]Prediction {
	sorted := f.Order(jobs)
	if f.changers == nil {
		f.changers = map[int]string{}
	}
	// A need is checked before its dependants, so one that runs meanwhile is not missed.
	checked := map[int]Prediction{}
	for _, e := range sorted {
		checked[e.ID] = f.check(ctx, e.Node)
	}
	// A job that has to run for one dependant may change the outputs that another reads.
	predictions, neededBy := map[int]Prediction{}, map[int]string{}
	for again := true; again; {
		for _, e := range sorted {
			predictions[e.ID] = f.predict(e, checked[e.ID], neededBy[e.ID])
		}
		again = false
		for _, e := range slices.Backward(sorted) {
			p, user := predictions[e.ID], neededBy[e.ID]
			again = again || e.IsTemporary() && user != p.NeededBy
			if e.If != "" || !p.UpToDate && !e.OnlyGathers() {
				user = e.Title()
			}
			for _, need := range e.Waits {
				neededBy[need.ID] = cmp.Or(neededBy[need.ID], user)
			}
		}
	}
	return predictions
}

// check looks at a job as if none of its needs were to run.
func (f *Forecast) check(ctx context.Context, n *job.Node) Prediction {
	if !n.CanBeUpToDate() {
		return Prediction{}
	}
	check := f.Checker.Check(ctx, n)
	p := Prediction{Reason: check.Reason, Unmatched: check.Unmatched}
	switch {
	case f.Forced != "":
		p.Reason = f.Forced
	case n.Computes && check.past.outcome == succeeded:
		return Prediction{Unmatched: check.Unmatched, isOpen: true}
	case p.Reason != "":
	case f.Streamed && n.IsTemporary() && n.Name != "":
		p.Reason = MayBeNeeded
	case f.StderrApart && check.Stdout.HasStderr:
		p.Reason = MixedStdout
	}
	if f.Cache != nil && f.Forced == "" && p.Reason != "" {
		p.usesCache, p.inCache = f.Cache(ctx, n, check)
	}
	return p
}

func (f *Forecast) predict(e job.Entry, p Prediction, neededBy string) Prediction {
	changer := ""
	for _, before := range slices.Concat(e.Waits, e.Earlier) {
		changer = cmp.Or(changer, f.changers[before.ID])
	}
	if changer != "" { // It may yet make them.
		p.Unmatched = nil
	}
	if e.IsTemporary() {
		p.NeededBy = neededBy
	}
	switch {
	case e.OnlyGathers() || e.Service:
	case p.isOpen:
		p.Reason, changer = "runs only if its files or the value of an {sh: …} variable have changed", e.Name
	case p.inCache && changer == "":
		p.Reason, changer = "comes from the cache", e.Name
	case p.usesCache && changer != "":
		p.Reason, changer = "runs unless the cache has its result, as "+p.Reason, e.Name
	case p.Reason != "":
		p.Reason, changer = "runs as "+p.Reason, e.Name
	case !e.CanBeUpToDate():
	case p.NeededBy != "":
		p.Reason = "runs as " + MayBeNeeded
	case changer != "":
		p.Reason, changer = "runs only if "+changer+" changes its files", e.Name
	default:
		p.UpToDate = true
	}
	if !p.UpToDate && !e.OnlyGathers() && (len(e.Outputs) > 0 || DeclaresNothing(e.Job)) {
		changer = e.Name
	}
	if e.Name != "" && changer != "" {
		f.changers[e.ID] = changer
	}
	return p
}
