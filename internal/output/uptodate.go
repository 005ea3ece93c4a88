package output

import (
	"time"

	"github.com/fatih/color"

	"github.com/taskq/taskq/jobfile"
	"github.com/taskq/taskq/runner"
)

// Starting says why a job that could have been up to date runs. It stands in for
// the line of the Started event, at which that was not known yet.
func (o *Output) Starting(id, attempt int, reason string) {
	n := o.narrator
	if n.silent || !n.everything {
		return
	}
	job, word := o.board.find(id).job, "start"
	if o.board.isQueued(id) { // Its start is told when a worker takes it.
		word = "send"
	}
	o.say(n.stamp(time.Now()) + n.headline(word, color.Faint, job) + ": " + inert(reason) + whichAttempt(job, attempt) + "\n")
}

func (b *board) isQueued(id int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.running[id].queued
}

// startIsInDoubt reports whether the attempt may yet turn out to be up to date.
func startIsInDoubt(event Event) bool {
	return event.Kind == runner.Started && event.Value.CanBeUpToDate()
}

// PlanUpToDate is Plan for a job that would be skipped.
func PlanUpToDate(job *jobfile.Job) string { return "# " + inert(job.Title()) + ": up to date\n" }

// PlanWarning is the line of Warn, for a run that does not take place.
func PlanWarning(text string) string { return "taskq: warning: " + inert(text) + "\n" }
