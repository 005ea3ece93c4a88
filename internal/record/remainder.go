package record

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/taskq/taskq/internal/job"
)

// Remainder is what a resumed run can tell only once it has seen all its input.
type Remainder struct {
	// Jobs were held back by KeepOrder, and are to run.
	Jobs []*job.Job
	// Uncleaned are skipped jobs whose cleanup has yet to run, in the order in which they started.
	Uncleaned []*job.Job
	// Warnings are about skipped jobs whose success may no longer stand.
	Warnings []string
}

// remainder passes each list of jobs through admit.
func (r *resumer) remainder(admit func([]identified) []*job.Job) Remainder {
	var uncleaned []identified
	for _, c := range r.uncleaned {
		if !c.runs {
			uncleaned = append(uncleaned, c.identified)
		}
	}
	due := r.past.cleanupsDue
	slices.SortFunc(uncleaned, func(a, b identified) int { return cmp.Compare(due[a.id], due[b.id]) })
	return Remainder{Jobs: admit(r.handOut()), Uncleaned: admit(uncleaned), Warnings: r.doubts.warnings()}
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
	success := past.jobs[c.id]
	if c.job.Name != "" && past.ranOtherwiseSince(c.job.Name, c.id.Hash, success.succeeded) {
		return "it has since run in another form, which may have replaced its result"
	}
	for _, need := range c.scaffolding {
		if past.ranOtherwiseIn(need.job.Name, need.id.Hash, int(success.run)) {
			return fmt.Sprintf("it succeeded with another form of %q, which it needs", need.job.Name)
		}
	}
	return ""
}

func (d *doubts) warnings() (lines []string) {
	for _, one := range d.listed {
		if !one.about.runs {
			lines = append(lines, fmt.Sprintf("job %q is skipped, but %s; to run it again, leave out --resume", one.about.job.Title(), one.why))
		}
	}
	if d.unlisted > 0 {
		lines = append(lines, fmt.Sprintf("the result of %d more skipped jobs may be stale too", d.unlisted))
	}
	return lines
}
