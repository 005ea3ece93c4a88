package resume

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/taskq/taskq/internal/record/runlog"
)

// Remainder is what a resumed run can tell only once it has seen all its input.
type Remainder struct {
	// Jobs were held back by KeepOrder, and are to run.
	Jobs []runlog.Job
	// Uncleaned are skipped jobs whose cleanup has yet to run, in the order in which they started.
	Uncleaned []runlog.Job
	// Warnings are about skipped jobs whose success may no longer stand.
	Warnings []string
}

// End follows the last call of Choose.
func (r *Resumer) End() Remainder {
	var uncleaned []runlog.Job
	for _, c := range r.uncleaned {
		if !c.runs {
			uncleaned = append(uncleaned, c.Job)
		}
	}
	due := r.past.cleanupsDue
	slices.SortFunc(uncleaned, func(a, b runlog.Job) int { return cmp.Compare(due[a.Identity], due[b.Identity]) })
	return Remainder{Jobs: r.handOut(), Uncleaned: uncleaned, Warnings: r.doubts.warnings()}
}

// doubts collects the skipped jobs whose success may no longer stand.
type doubts struct {
	listed   []doubt
	unlisted int
}

type doubt struct {
	about *candidate
	why   string
}

// mostDoubts keeps an edited matrix from filling the screen.
const mostDoubts = 5

func (d *doubts) consider(c *candidate, past history) {
	why := whyDoubtful(c, past)
	switch {
	case why == "":
	case len(d.listed) < mostDoubts:
		d.listed = append(d.listed, doubt{c, why})
	default:
		d.unlisted++
	}
}

// whyDoubtful knows jobs by their names alone. An item is no name: the stages of
// a pipeline give the same item to different commands.
func whyDoubtful(c *candidate, past history) string {
	success := past.jobs[c.Identity]
	if c.Name != "" && past.ranOtherwiseSince(c.Name, c.Identity.Hash, success.succeeded) {
		return "it has since run in another form, which may have replaced its result"
	}
	for _, need := range c.temporary {
		if past.ranOtherwiseIn(need.Name, need.Identity.Hash, int(success.run)) {
			return fmt.Sprintf("it succeeded with another form of %q, which it needs", need.Name)
		}
	}
	return ""
}

func (d *doubts) warnings() (lines []string) {
	for _, one := range d.listed {
		if !one.about.runs {
			lines = append(lines, fmt.Sprintf("job %q is skipped, but %s; to run it again, leave out --resume",
				one.about.Title(), one.why))
		}
	}
	if d.unlisted > 0 {
		lines = append(lines, fmt.Sprintf("the result of %d more skipped jobs may be stale too", d.unlisted))
	}
	return lines
}
