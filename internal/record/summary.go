package record

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/taskq/taskq/internal/text/phrase"
	"github.com/taskq/taskq/runner"
)

// headline is such as "12 jobs in 4.20s: 11 ok, 1 failed".
func (t *Timeline) headline() string {
	if len(t.jobs) == 0 {
		return "No job ended in the last run: it was cut short, or had nothing left to do"
	}
	return fmt.Sprintf("%s in %s: %s", phrase.Count(len(t.jobs), "job"), brief(t.length), outcomes(t.jobs))
}

// outcomes is such as "11 ok, 1 failed".
func outcomes(jobs []*track) string {
	const allowed, upToDate = "allowed to fail", "up to date"
	counts := map[runner.Status]int{}
	for _, job := range jobs {
		switch {
		case job.failed():
			counts[runner.Failed]++
		case job.status.IsFailure():
			counts[allowed]++
		case job.upToDate:
			counts[upToDate]++
		default:
			counts[job.status]++
		}
	}
	var parts []string
	for _, status := range []runner.Status{runner.OK, upToDate, runner.Failed, allowed, runner.Cancelled, runner.Skipped} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	return strings.Join(parts, ", ")
}

// criticalSummary says how the time along the critical path was spent.
func (t *Timeline) criticalSummary() string {
	var running, inQueue, inDelay time.Duration
	for _, job := range t.critical {
		ran, waited, paused := job.untilReleased()
		running, inQueue, inDelay = running+ran, inQueue+waited, inDelay+paused
	}
	return fmt.Sprintf("%s running, %s waiting for a slot, %s delayed", brief(running), brief(inQueue), brief(inDelay))
}

func (u slotUse) String() string {
	return fmt.Sprintf("%.1f on average, %d at most", u.average, u.peak)
}

// outcome is what there is to say of a job beyond its times.
func (j *track) outcome() string {
	var parts []string
	switch {
	case j.upToDate:
		parts = append(parts, "up to date")
	case j.status == runner.OK:
	case j.status.IsFailure() && j.allowFailure:
		parts = append(parts, j.reason, "allowed")
	case j.status.IsFailure():
		parts = append(parts, j.reason)
	default:
		parts = append(parts, fmt.Sprintf("%s: %s", j.status, j.reason))
	}
	if j.service {
		parts = append(parts, "service")
	}
	if len(j.attempts) > 1 {
		parts = append(parts, fmt.Sprintf("%d runs", len(j.attempts)))
	}
	return oneLine(strings.Join(parts, ", "))
}

func (t *Timeline) failures() []*track {
	return slices.DeleteFunc(slices.Clone(t.jobs), func(job *track) bool { return !job.failed() })
}

// longest returns the n jobs that ran longest, the longest first.
func longest(jobs []*track, n int) []*track {
	sorted := slices.SortedStableFunc(slices.Values(jobs), func(a, b *track) int {
		ranA, _ := a.spent()
		ranB, _ := b.spent()
		return cmp.Compare(ranB, ranA)
	})
	return sorted[:min(n, len(sorted))]
}

// brief gives a duration to about three digits.
func brief(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Round(time.Millisecond).Milliseconds())
	case d < 10*time.Second:
		return fmt.Sprintf("%.2fs", d.Seconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}
