package run

import (
	"slices"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/phrase"
	"github.com/taskq/taskq/runner"
)

// rounds says when a watched run has come to rest, which it has in place of an end.
type rounds struct {
	// unsettled holds the jobs that have yet to end, or as services to become ready.
	unsettled map[*job.Job]bool
	failed    map[*job.Job]bool
}

func (r *rounds) enrol(jobs []*job.Job) {
	r.unsettled, r.failed = map[*job.Job]bool{}, map[*job.Job]bool{}
	for _, j := range jobs {
		if !scheduled(j) {
			r.unsettled[j] = true
		}
	}
}

func (r *rounds) note(event display.Event, out *display.Output) {
	j := event.Value
	failed := event.Status == runner.Failed || event.Status == runner.TimedOut
	switch {
	case event.Kind == runner.Restarted && !scheduled(j):
		r.unsettled[j] = true
		delete(r.failed, j)
		return
	case event.Status == runner.Cancelled, event.ByHand: // It is to start again, or the run is ending.
		return
	case event.Kind != runner.Ready && !event.Final, !r.unsettled[j] && !failed:
		return
	case failed && !j.AllowFailure:
		r.failed[j] = true
	}
	delete(r.unsettled, j)
	if len(r.unsettled) == 0 {
		out.Note(r.verdict(out) + "; watching for changes")
	}
}

func (r *rounds) verdict(out *display.Output) string {
	if len(r.failed) == 0 {
		return "all ok"
	}
	var titles []string
	for j := range r.failed {
		titles = append(titles, out.Title(j))
	}
	slices.Sort(titles)
	return phrase.Some(titles) + " failed"
}
