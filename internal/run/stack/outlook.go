package stack

import (
	"context"

	"github.com/taskq/taskq/internal/job"
)

// catchUp returns once the table and Controls.Due show what the files now call for.
func (t *Table) catchUp(ctx context.Context) {
	var controls *Controls
	t.await(ctx, func() bool {
		controls = t.controls
		return controls != nil
	})
	if controls != nil && controls.CatchUp() {
		t.await(ctx, func() bool { return t.controls != controls })
	}
}

// outlook is status for one who waits. It does not show a result that a change has outdated.
func (t *Table) outlook() Status {
	t.mu.Lock()
	rows, controls := t.order, t.controls
	t.mu.Unlock()
	var due map[*job.Node]bool
	if controls != nil {
		due = controls.Due() // This comes first: a job leaves it only after its row has heard of the restart.
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	var ended []*job.Node
	for _, r := range rows {
		if r.state().IsDown() && !due[r.node] && !r.node.AllowFailure {
			ended = append(ended, r.node)
		}
	}
	blocked := map[*job.Node]bool{}
	for n := range job.WithDependants(ended...) {
		blocked[n] = true
	}
	status, stranded := Status{Jobfile: t.jobfile}, strandedByStops(rows, due)
	for _, r := range rows {
		j := r.Job
		switch j.State = r.state(); {
		case controls == nil || controls != t.controls, due[r.node] && !blocked[r.node]:
			j.State = Restarting
		case due[r.node] && j.State != Ready: // A service goes on serving behind a failed build.
			j.State, j.Reason = Skipped, "a job that it needs did not succeed"
		case j.State == Waiting && stranded[r.node] != "":
			j.State, j.Reason = Skipped, stranded[r.node]+" was stopped"
		}
		j.IsAllowed = j.State == Failed && r.node.AllowFailure
		status.Jobs = append(status.Jobs, j)
	}
	return status
}

// strandedByStops gives, for each job that cannot start until a stopped one is restarted, the name of that one.
func strandedByStops(rows []*row, due map[*job.Node]bool) map[*job.Node]string {
	waiting, stranded := map[*job.Node]bool{}, map[*job.Node]string{}
	for _, r := range rows {
		waiting[r.node] = r.state() == Waiting
	}
	var strand func(n *job.Node, stopped *row)
	strand = func(n *job.Node, stopped *row) {
		for _, dependant := range n.Dependants {
			// A service is needed even by way of a job that has succeeded.
			if stranded[dependant] == "" && (waiting[dependant] || stopped.Service) {
				stranded[dependant] = stopped.Name
				strand(dependant, stopped)
			}
		}
	}
	for _, r := range rows {
		if r.state() == Stopped && !due[r.node] {
			strand(r.node, r)
		}
	}
	return stranded
}
