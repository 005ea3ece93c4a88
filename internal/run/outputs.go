package run

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/run/uptodate"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/runner"
)

// outputsStage makes the directories of a job's outputs, and fails it if it succeeds without making those.
func outputsStage(r *run) Stage {
	applies := func(j *job.Job) bool { return len(j.Outputs) > 0 && !j.Service }
	return Stage{applies, func(ctx context.Context, a *Attempt) runner.Result {
		if r.isLocal() || r.Transfer {
			tree.New(a.Node.Dir, a.Node.Outputs).MakeParents()
		}
		result := a.Next(ctx)
		if result.Status != runner.OK {
			return result
		}
		if missing := uptodate.MissingOutput(a.Node.Job); missing != "" {
			result.Status, result.Reason = runner.Failed, "it did not make its output "+missing
			if !r.isLocal() {
				result.Reason += ", as seen from this machine"
			}
		}
		return result
	}}
}

// lockStage has a job wait while another run in this directory makes its outputs.
func lockStage(r *run) Stage {
	applies := func(j *job.Job) bool { return len(j.Outputs) > 0 }
	return Stage{applies, func(ctx context.Context, a *Attempt) runner.Result {
		waited := false
		unlock, err := r.checker.Records(a.Node.Job).Lock(ctx, r.checker.RecordName(a.Node.Job), func() {
			waited = true
			r.output.Note(r.output.Title(a.Node.Job) + " is running already; waiting for that to end")
		})
		if err != nil {
			return cancelled(ctx)
		}
		defer unlock()
		if waited {
			r.checker.Rescan()
		}
		return a.Next(ctx)
	}}
}

// outputOwners holds the last job so far to declare each output, by its pattern from the current directory.
type outputOwners map[string]outputOwner

// outputOwner is no Node, since a stream may have millions.
type outputOwner struct {
	id         int
	title      string
	definition job.Digest
	hasIf      bool
	after      []string
}

func checkOwners(jobs job.View) error {
	if !slices.ContainsFunc(jobs, func(e job.Entry) bool { return len(e.Outputs) > 0 }) {
		return nil
	}
	owners := outputOwners{}
	for _, e := range jobs.NeedsFirst() {
		if err := owners.add(e.Node); err != nil {
			return err
		}
	}
	return nil
}

// add takes each job after its needs, and refuses one that could race with another for an output.
// Two jobs that each have an if are taken for alternatives. A job that is given twice waits for itself.
func (o outputOwners) add(n *job.Node) error {
	if len(n.Outputs) == 0 {
		return nil
	}
	owner := outputOwner{n.ID, n.Title(), n.Digest("", job.Logged|job.Patterns), n.If != "", n.After}
	for _, pattern := range n.Outputs {
		if strings.HasPrefix(pattern, "!") {
			continue
		}
		if !path.IsAbs(pattern) {
			pattern = path.Join(tree.Escape(n.Dir), pattern)
		}
		other, isTaken := o[pattern]
		isTaken = isTaken && !slices.Contains(owner.after, other.title) && !slices.Contains(other.after, owner.title)
		if isTaken && other.definition != owner.definition && (!other.hasIf || !owner.hasIf) && !hasNeed(n, other.id) {
			return hint.Errorf("give each job outputs of its own, or let one need the other",
				"jobs %q and %q both make %s, and nothing orders them",
				other.title, owner.title, tree.Unescape(pattern))
		}
		o[pattern] = owner
	}
	return nil
}

func hasNeed(n *job.Node, id int) bool {
	for need := range n.AllNeeds() {
		if need.ID == id {
			return true
		}
	}
	return false
}
