package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/shell"
	"github.com/taskq/taskq/runner"
)

// An Outcome is what a job means to those that need it: one of these, or else a
// cause for skipping them, made of a word and the name of the job at its root.
//
// A store links each job to its needs, in the same step as the Change that adds
// it. When an outcome changes, the store spreads that along the links, a bounded
// number in each step, and keeps a verdict for each dependant: the cause that one
// of its needs has, or Met if all are, or else Pending. What a verdict does to a
// record is left to the rules. All of it is stored, so no death can strand a job.
type Outcome = Text

// The outcomes that are no cause.
const (
	Pending Outcome = ""
	Met     Outcome = "ok"
	// Follows stands for the job's own verdict if that is a cause, and for Pending
	// if not. So a cause runs down a chain without waiting for the rules.
	Follows Outcome = "="
)

// The words of causes that are not a state.
const removed, repeats = "removed", "repeats"

// LinksPerStep bounds the spreading that one step of a store does.
const LinksPerStep = 500

// Removed is the outcome of a job that has gone before it was Met.
func Removed(name string) Outcome { return causeOf(removed, Text(name)) }

func causeOf(word string, name Text) Outcome { return Text(word) + " " + name }

// IsCause reports whether an outcome or a verdict skips jobs.
func IsCause(outcome Outcome) bool { return outcome != Pending && outcome != Met }

// NeedStore keeps the links between jobs. It needs format 2.
type NeedStore interface {
	// Unsettled reports whether, as of the latest step, an outcome was still being
	// spread or some job's Verdict was not the store's. That counts as Awaited.
	Unsettled() bool
	// Affected spreads outcomes. Once none is left, it returns up to limit of the jobs
	// whose Verdict is not the store's, by priority and then in the order of adding.
	// Start gives out no job of a lower priority than these. It may return ErrFrozen.
	Affected(ctx context.Context, limit int) ([]*Record, error)
	// Needed reports whether any job needs one of these names.
	Needed(ctx context.Context, names ...string) (bool, error)
}

// Outcome is what the job means to its dependants.
func (r *Record) Outcome() Outcome {
	switch {
	case r.Spec.Repeats():
		return causeOf(repeats, r.Name)
	case r.State == State(runner.OK), r.Finished() && r.Spec.AllowFailure && r.Last != nil && r.Last.Failed():
		return Met
	case r.State == Skipped, r.heldByNeeds():
		return Follows
	case r.Finished():
		return causeOf(string(r.State), r.Name)
	}
	return Pending
}

// heldByNeeds reports whether the job is to run, but for its needs.
func (r *Record) heldByNeeds() bool {
	return len(r.Spec.Needs) > 0 && r.Verdict != Met && !r.Due.IsZero()
}

// refuseRetry is for a skipped job, unless its cause is among the sorted names.
func (r *Record) refuseRetry(names []string) error {
	_, root, _ := strings.Cut(string(r.Verdict), " ")
	if _, retried := slices.BinarySearch(names, root); retried {
		return errUnchanged
	}
	advice := "`taskq retry " + shell.Quote(root) + "` brings it back"
	if r.Verdict == Removed(root) || r.Verdict == causeOf(repeats, Text(root)) {
		advice = "add that job again, to run once, and this one comes back"
	}
	return hint.Errorf(advice, "%s was skipped: %s", r.Name, r.Last.Reason)
}

func explainCause(cause Outcome) Text {
	word, name, _ := strings.Cut(string(cause), " ")
	switch word {
	case string(runner.TimedOut):
		word = "timed out"
	case string(runner.Cancelled), removed:
		word = "was " + word
	case string(Damaged):
		word = "is " + word
	}
	return Text(fmt.Sprintf("it needs %s, which %s", name, word))
}

// awaitNeeds makes the job's next run wait for a verdict. The store gives one
// at once if the needs have ended.
func (d *draft) awaitNeeds(delay time.Duration) {
	if len(d.Spec.Needs) > 0 {
		d.Verdict, d.Delay = Pending, delay
	}
}

// heed acts on the store's verdict. That changes nothing for a run that has begun.
func (d *draft) heed() {
	d.Verdict = d.verdict
	if d.Due.IsZero() {
		return
	}
	if begin := d.now.Add(d.Delay); d.Verdict == Met && begin.After(d.Due) {
		d.Due = begin
	}
	if d.Run == nil {
		d.await()
	}
}

// skip finishes a job for its verdict. It keeps its time and its pause, for when
// that verdict changes.
func (d *draft) skip() {
	d.Last = &Result{Status: runner.Skipped, Exit: -1, Reason: explainCause(d.Verdict), Ended: d.now}
	if d.State != Skipped { // A job that is skipped already only gets another cause.
		d.rememberSkip(*d.Last)
	}
	d.State, d.BadRuns = Skipped, 1
	if d.Expires.IsZero() {
		d.Expires = d.now.Add(d.Spec.Keeps())
	}
}

// unskip is the reverse of skip.
func (d *draft) unskip() {
	if d.Last != nil && d.Last.Status == runner.Skipped {
		d.Last, d.BadRuns, d.Expires = nil, 0, time.Time{}
	}
}

// Settle brings the jobs into line with what has become of their needs. Workers do
// so too, but a command must not depend on there being one. Within a freeze it does nothing.
func (q Queue) Settle(ctx context.Context) error {
	for q.Unsettled() && !holdsFreeze(ctx) {
		affected, err := q.Affected(ctx, jobsPerStep)
		if errors.Is(err, ErrFrozen) {
			err = awaitNextLook(ctx)
		}
		if err != nil {
			return err
		}
		_, err = q.updateKnown(ctx, affected, func(_ int, d *draft) error {
			if d.Verdict == d.verdict {
				return errUnchanged
			}
			d.heed()
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
