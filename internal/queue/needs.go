package queue

import (
	"cmp"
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
type Outcome = Text

// The outcomes that are no cause.
const (
	Pending Outcome = ""
	Met     Outcome = "ok"
)

// Removed and repeats are the words of causes that are not a state. The first is for
// a job that has gone before it was Met.
const Removed, repeats = "removed", "repeats"

// LinksPerStep bounds the spreading that one step of a store does.
const LinksPerStep = 500

// CauseOf joins a word and the name of a job.
func CauseOf(word string, name Text) Outcome { return Text(word) + " " + name }

// IsCause reports whether an outcome or a verdict skips jobs.
func IsCause(outcome Outcome) bool { return outcome != Pending && outcome != Met }

// Links is what a Change tells a LinkStore. draft.links decides it.
type Links struct {
	// Outcome is what the job's dependants are to see. With Follows they see its own
	// verdict if that is a cause, and Pending if not. So a cause runs down a long
	// chain without a commit for each job.
	Outcome Outcome
	Follows bool
	// Needs are linked if Relink is set, in place of any before. One that does not
	// exist is seen as Removed.
	Needs  []Text
	Relink bool
	// Applied is the verdict that the record has acted on.
	Applied Outcome
}

// LinkStore is an index over the links between jobs. It copies each new outcome along
// them, a bounded number in each step, and sums up those that reach a job as its
// verdict: the first cause, or Met if all are, or else Pending. That is kept in the
// store so that the end of one need costs the same however many others a job has.
type LinkStore interface {
	// Unsettled reports whether, as of the latest step, an outcome was still being
	// spread or some job's Verdict was not the store's. That counts as Awaited.
	Unsettled() bool
	// Affected spreads outcomes. Once none is left, it returns up to limit of the jobs
	// whose Verdict is not the store's, by priority and then in the order of adding.
	// Take gives out no job of a lower priority than these. It may return ErrFrozen.
	Affected(ctx context.Context, limit int) ([]Stored, error)
	// Needed reports whether any job needs one of these names.
	Needed(ctx context.Context, names ...string) (bool, error)
}

// links decides what the job means to its dependants, and whether it keeps its own needs.
func (d *draft) links() Links {
	l := Links{Needs: d.Spec.Needs, Relink: d.relink || d.damage != nil, Applied: d.Verdict}
	l.Outcome, l.Follows = d.outcome()
	if !d.deleted {
		return l
	}
	if l.Outcome != Met {
		l.Outcome = CauseOf(Removed, d.Name)
	}
	return Links{Outcome: l.Outcome, Relink: l.Relink || len(l.Needs) > 0}
}

func (r *Record) outcome() (_ Outcome, follows bool) {
	switch {
	case r.Spec.Repeats():
		return CauseOf(repeats, r.Name), false
	case r.State == State(runner.OK), r.Finished() && r.Spec.AllowFailure && r.Last != nil && r.Last.Failed():
		return Met, false
	case r.State == Skipped, r.heldByNeeds():
		return Pending, true
	case r.Finished():
		return CauseOf(string(r.State), r.Name), false
	}
	return Pending, false
}

// heldByNeeds reports whether the job is to run, but for its needs.
func (r *Record) heldByNeeds() bool {
	return len(r.Spec.Needs) > 0 && r.Verdict != Met && !r.Due.IsZero()
}

// rootCause names the job for which this one is skipped.
func (r *Record) rootCause() string {
	_, root, _ := strings.Cut(string(r.Verdict), " ")
	return root
}

// postponedExpiries returns later times for the skipped jobs that a retry can still bring
// back: each stays for as long as the job at the root of its cause.
func (q Queue) postponedExpiries(ctx context.Context, due []*Record) (map[string]time.Time, error) {
	var names []string
	for _, r := range due {
		if r.State == Skipped && hasCome(r.Expires, q.Now()) {
			names = append(names, r.rootCause())
		}
	}
	roots, err := q.Get(ctx, distinct(names)...)
	later := map[string]time.Time{}
	for _, root := range roots {
		if root != nil && !root.Spec.Repeats() && root.damage == nil {
			later[string(root.Name)] = cmp.Or(root.Expires, q.Now().UTC().Add(LeastKeep))
		}
	}
	return later, err
}

// FollowMatrices makes the named jobs, if they still wait, need the given members of
// each matrix that they need, in place of those that it had.
func (q Queue) FollowMatrices(ctx context.Context, names []string, members map[Text][]Text) error {
	minimums := map[Text]int{}
	_, err := q.updateInSteps(ctx, names, func(_ int, d *draft) error {
		needs := slices.Clone(d.Spec.Needs)
		for _, matrix := range d.Spec.Matrices {
			if current := members[matrix]; current != nil {
				isMember := func(need Text) bool { return strings.HasPrefix(string(need), string(matrix)+":") }
				needs = append(slices.DeleteFunc(needs, isMember), current...)
			}
		}
		slices.Sort(needs)
		if needs = slices.Compact(needs); !d.heldByNeeds() || slices.Equal(needs, d.Spec.Needs) {
			return errUnchanged
		}
		d.Spec.Needs, d.relink = needs, true
		setMinimum(minimums, needs, d.Priority())
		return nil
	})
	if err != nil {
		return err
	}
	return q.raise(ctx, minimums)
}

// refuseRetry is for a skipped job, unless its cause is among the sorted names.
func (r *Record) refuseRetry(names []string) error {
	root := r.rootCause()
	if _, retried := slices.BinarySearch(names, root); retried {
		return errUnchanged
	}
	advice := "`taskq retry " + shell.Quote(root) + "` brings it back"
	if r.Verdict == CauseOf(Removed, Text(root)) || r.Verdict == CauseOf(repeats, Text(root)) {
		advice = "add that job again, to run once, and this one comes back"
	}
	return hint.Errorf(advice, "%s was skipped: %s", r.Name, r.Last.Reason)
}

func explainCause(cause Outcome) Text {
	word, name, _ := strings.Cut(string(cause), " ")
	switch word {
	case string(runner.TimedOut):
		word = "timed out"
	case string(runner.Cancelled), Removed:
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

// applyVerdict acts on the store's verdict. That changes nothing for a run that has begun.
func (d *draft) applyVerdict() {
	d.Verdict = d.latestVerdict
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
		d.recordSkip(*d.Last)
	}
	d.State, d.BadRuns = Skipped, 1
	if d.Expires.IsZero() {
		d.Expires = d.now.Add(d.Spec.keepsJob())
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
		affected, err := recordsOf(q.Affected(ctx, jobsPerStep))
		if errors.Is(err, ErrFrozen) {
			err = pauseBeforePolling(ctx)
		}
		if err != nil {
			return err
		}
		_, err = q.updateKnown(ctx, affected, func(_ int, d *draft) error {
			if d.Verdict == d.latestVerdict {
				return errUnchanged
			}
			d.applyVerdict()
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
