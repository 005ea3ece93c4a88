package run

import (
	"slices"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/phrase"
	"github.com/taskq/taskq/runner"
)

// rounds prints a summary each time a watched run has nothing left to do, since such a run never ends.
type rounds struct {
	// unsettled holds the jobs that have yet to end, or as services to become ready.
	unsettled map[*job.Node]bool
	failed    map[*job.Node]bool
}

func (r *rounds) enrol(jobs job.View, h *handover) {
	r.unsettled, r.failed = map[*job.Node]bool{}, map[*job.Node]bool{}
	for _, j := range jobs {
		if p := h.kept(j.Node).progress; !j.IsScheduled() && p != runner.Held && p != runner.Stopped {
			r.unsettled[j.Node] = true
		}
	}
}

// expect is for jobs whose Restarted events are on their way.
func (r *rounds) expect(jobs []*job.Node) {
	for _, j := range jobs {
		if !j.IsScheduled() {
			r.unsettled[j] = true
		}
	}
}

func (r *rounds) note(event display.Event, out *display.Output) {
	j := event.Value.Node
	failed := event.Status.IsFailure()
	switch {
	case event.Kind == runner.Restarted && !j.IsScheduled():
		r.unsettled[j] = true
		delete(r.failed, j)
		return
	case event.Status == runner.Cancelled, event.ByHand, j.CleanupOf != nil: // It is to start again, or all is over.
		return
	case event.Kind != runner.Ready && !event.Final, !r.unsettled[j] && !failed:
		return
	case failed && !j.AllowFailure:
		r.failed[j] = true
	}
	delete(r.unsettled, j)
	if len(r.unsettled) == 0 {
		out.Note(r.summary(out) + "; watching for changes")
	}
}

func (r *rounds) summary(out *display.Output) string {
	if len(r.failed) == 0 {
		return "all ok"
	}
	var titles []string
	for j := range r.failed {
		titles = append(titles, out.Title(j.Job))
	}
	slices.Sort(titles)
	return phrase.Some(titles) + " failed"
}
