package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fatih/color"

	"github.com/taskq/taskq/runner"
)

// track is one job's attempts.
type track struct {
	number, slots int
	name, cmd     string
	status        runner.Status
	reason        string
	needs         []string
	service       bool
	allowFailure  bool
	upToDate      bool
	cached, flaky bool
	critical      bool
	readLate      bool   // it was due only once the stream's backlog had room for it
	stdout        string // the file that holds that of the last attempt
	attempts      []attempt
	// released is when its dependants could start.
	released time.Duration
	// last is its slowest need: the one that let it start.
	last *track
}

// attempt waited for a slot from due to start.
type attempt struct {
	due, start, end time.Duration
	status          runner.Status
	// slot is zero if it had none. freed may be before end, as it need not be held for the last of the output.
	slot  int
	freed time.Duration
	// cpu is in seconds, and memory is the peak in bytes. They are zero if not measured.
	cpu    float64
	memory int64
}

func (j *track) failed() bool { return j.status.IsFailure() && !j.allowFailure }

// ranBeforeItsNeed reports whether a need was started again after the job had run, as by --watch.
func (j *track) ranBeforeItsNeed() bool {
	return j.last != nil && len(j.last.attempts) > 1 && len(j.attempts) > 0 && j.attempts[0].start < j.last.released
}

// spent returns the time that the job ran, and the time it waited for a slot.
func (j *track) spent() (ran, waited time.Duration) {
	for _, a := range j.attempts {
		ran += a.end - a.start
		waited += a.start - a.due
	}
	return ran, waited
}

// usage returns the CPU time of all its attempts, and the highest peak.
func (j *track) usage() (cpu time.Duration, memory int64) {
	for _, a := range j.attempts {
		cpu, memory = cpu+time.Duration(a.cpu*float64(time.Second)), max(memory, a.memory)
	}
	return cpu, memory
}

// untilReleased says how the job spent the time until its dependants could start.
// A service counts only until it is ready.
func (j *track) untilReleased() (running, inQueue, inDelay time.Duration) {
	for _, p := range j.phases() {
		switch d := max(min(p.to, j.released)-p.from, 0); p.kind {
		case delayed:
			inDelay += d
		case queued:
			inQueue += d
		default:
			running += d
		}
	}
	return running, inQueue, inDelay
}

// outcome is what there is to say of a job beyond its times.
func (j *track) outcome() string {
	var parts []string
	switch {
	case j.upToDate:
		parts = append(parts, j.kind())
	case j.flaky:
		parts = append(parts, "flaky")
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

// kind is the word that the job is counted under.
func (j *track) kind() string {
	switch {
	case j.failed():
		return string(runner.Failed)
	case j.status.IsFailure():
		return "allowed to fail"
	case j.cached:
		return "cached"
	case j.upToDate:
		return "up to date"
	}
	return string(j.status)
}

// outcomes is such as "11 ok, 1 failed".
func outcomes(jobs []*track) string {
	counts := map[string]int{}
	for _, job := range jobs {
		counts[job.kind()]++
	}
	var parts []string
	for _, kind := range []string{"ok", "cached", "up to date", "failed", "allowed to fail", "cancelled", "skipped"} {
		if counts[kind] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[kind], kind))
		}
	}
	return strings.Join(parts, ", ")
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

// phase is a stretch of a job's life, as it is drawn.
type phase struct {
	kind     phaseKind
	from, to time.Duration
}

type phaseKind int

// Where phases share a column of the terminal, the later kind shows.
const (
	idle phaseKind = iota
	delayed
	queued
	succeeding
	cancelling
	failing
)

// phaseStyles gives each kind a glyph of its own, so that a chart reads without colour.
var phaseStyles = [...]struct {
	glyph string
	color color.Attribute
	class string // in page.css
}{
	idle:       {glyph: " "},
	delayed:    {"·", color.FgBlue, "delayed"},
	queued:     {"░", color.FgYellow, "queued"},
	succeeding: {"█", color.FgGreen, "ok"},
	cancelling: {"▒", color.FgMagenta, "cancelled"},
	failing:    {"×", color.FgRed, "failed"},
}

func (j *track) phases() []phase {
	var phases []phase
	var free time.Duration
	for i, a := range j.attempts {
		if j.last != nil && (i == 0 || j.last.released <= a.due) {
			free = max(free, j.last.released)
		}
		if i == 0 && j.readLate {
			free = a.due
		}
		running := succeeding
		if a.status.IsFailure() {
			running = failing
		} else if a.status != runner.OK {
			running = cancelling
		}
		phases = append(phases,
			phase{delayed, min(free, a.due), a.due}, phase{queued, a.due, a.start}, phase{running, a.start, a.end})
		free = a.end
	}
	return phases
}

func (k phaseKind) running() bool { return k >= succeeding }
