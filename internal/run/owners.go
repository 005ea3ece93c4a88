package run

import (
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/hint"
)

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
		pattern = tree.From(n.Dir, pattern)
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
