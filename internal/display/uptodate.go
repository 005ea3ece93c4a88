package display

import (
	"time"

	"github.com/fatih/color"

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

// startIsInDoubt reports whether the attempt may yet turn out to be up to date.
func startIsInDoubt(event Event) bool {
	return event.Kind == runner.Started && event.Value.CanBeUpToDate()
}
