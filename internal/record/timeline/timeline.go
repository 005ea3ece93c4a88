// Package timeline shows when the jobs of a logged run waited and ran, and what would
// shorten the run, as text or as HTML. It knows nothing of flags or of a run in progress.
package timeline

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/taskq/taskq/internal/text/screen"

	"github.com/taskq/taskq/internal/job/shard"
	"github.com/taskq/taskq/internal/text/phrase"

	"github.com/taskq/taskq/internal/record/runlog"
	"github.com/taskq/taskq/internal/text/hint"
)

// Timeline is the last run of a log, with times counted from its start.
type Timeline struct {
	path   string
	setup  runlog.Setup
	start  time.Time
	length time.Duration
	// jobs are in the order of their first start, then those that never started.
	jobs []*track
	// critical is the chain of needs that leads to the job that ended last.
	critical []*track
	// flaky goes by all the runs of the log.
	flaky []flakiness
	// dir is where the run took place.
	dir string
}

// open reads the last run of the log at path.
func open(path string) (*Timeline, error) {
	log, err := os.Open(path)
	if err != nil {
		return nil, hint.Errorf("a run log is written by: taskq run jobs.yaml --log FILE",
			"cannot read the run log: %w", err)
	}
	defer log.Close()
	return read(path, log)
}

func read(path string, r io.Reader) (*Timeline, error) {
	var (
		t      *Timeline
		tracks map[int]*track
		flaky  = flakyCounter{}
	)
	err := runlog.Scan(path, r, func(h runlog.Header) {
		t, tracks = &Timeline{path: path, setup: h.Setup, start: h.Start}, map[int]*track{}
		if h.Dir != "" {
			t.dir = under(filepath.Dir(path), h.Dir)
		}
	}, func(rec *runlog.Record) {
		if rec.IsSuccessfulCleanup() { // It would end every critical path.
			return
		}
		if tracks[rec.Job] == nil {
			tracks[rec.Job] = &track{number: rec.Job}
			t.jobs = append(t.jobs, tracks[rec.Job])
		}
		t.add(tracks[rec.Job], rec)
		flaky.add(rec)
	})
	if err != nil {
		return nil, err
	}
	if t == nil {
		return nil, hint.Errorf("record one with: taskq run jobs.yaml --log "+path, "%s holds no run", path)
	}
	slices.SortFunc(t.jobs, func(a, b *track) int {
		return cmp.Or(cmp.Compare(t.firstStart(a), t.firstStart(b)), cmp.Compare(a.number, b.number))
	})
	t.findCriticalPath()
	t.findFreedSlots()
	findLateReads(tracks)
	t.flaky = flaky.worstFirst()
	return t, nil
}

func (t *Timeline) add(job *track, rec *runlog.Record) {
	job.name, job.cmd, job.status, job.reason = rec.Name, rec.Cmd, rec.Status, rec.Reason
	job.needs, job.service, job.allowFailure, job.upToDate = rec.Needs, rec.Service, rec.AllowFailure, rec.UpToDate
	job.cached, job.flaky, job.stdout = rec.Cached, isFlaky(rec), rec.Stdout
	job.slots = max(rec.Slots, 1)
	if limit := t.setup.Limit; limit != nil && *limit > 0 {
		job.slots = min(job.slots, *limit)
	}
	// The wall clock may have been set back, and a job may be due in the past.
	since := func(at time.Time, earliest time.Duration) time.Duration { return max(at.Sub(t.start), earliest) }
	job.released = since(*cmp.Or(rec.Ready, &rec.End), 0)
	t.length = max(t.length, since(rec.End, 0))
	if rec.Start == nil {
		return
	}
	a := attempt{status: rec.Status, start: since(*rec.Start, 0)}
	a.due, a.end = min(since(*cmp.Or(rec.Due, rec.Start), 0), a.start), since(rec.End, a.start)
	a.cpu, a.memory, a.slot, a.freed = rec.CPU, rec.Memory, rec.Slot, a.end
	job.attempts = append(job.attempts, a)
	t.length = max(t.length, a.end)
}

func (t *Timeline) firstStart(job *track) time.Duration {
	if len(job.attempts) == 0 {
		return t.length
	}
	return job.attempts[0].start
}

func (t *Timeline) findCriticalPath() {
	named := map[string]*track{}
	var final *track
	for _, job := range t.jobs {
		named[job.name] = job
		// A service ends when it is stopped, which is not what the run waited for.
		if len(job.attempts) > 0 && !job.service && (final == nil || job.released > final.released) {
			final = job
		}
	}
	for _, job := range t.jobs {
		for _, name := range job.needs {
			if need := named[name]; need != nil && (job.last == nil || need.released > job.last.released) {
				job.last = need
			}
		}
	}
	for job := final; job != nil && !job.critical; job = job.last {
		job.critical = true
		t.critical = append(t.critical, job)
	}
	slices.Reverse(t.critical)
}

// findFreedSlots takes a slot from an attempt when the next one starts in it.
func (t *Timeline) findFreedSlots() {
	var all []*attempt
	for _, job := range t.jobs {
		for i := range job.attempts {
			all = append(all, &job.attempts[i])
		}
	}
	slices.SortFunc(all, func(a, b *attempt) int { return cmp.Or(a.slot-b.slot, cmp.Compare(a.start, b.start)) })
	for i := 1; i < len(all); i++ {
		if before := all[i-1]; before.slot != 0 && before.slot == all[i].slot {
			before.freed = min(before.end, all[i].start)
		}
	}
}

// findLateReads takes the jobs by their numbers. A stream is read only so far ahead, and a job that
// became due behind a long backlog was not delayed: with more slots, it would have been read sooner.
func findLateReads(tracks map[int]*track) {
	const longBacklog = 100
	for number, job := range tracks {
		ahead := tracks[number-longBacklog]
		if ahead != nil && len(ahead.attempts) > 0 && len(job.attempts) > 0 && len(job.needs) == 0 {
			waiting, due := ahead.attempts[0], job.attempts[0].due
			job.readLate = waiting.due <= due && due < waiting.start
		}
	}
}

// share is d as a part of the whole run, from 0 to 1.
func (t *Timeline) share(d time.Duration) float64 { return float64(d) / float64(max(t.length, 1)) }

// headline is such as "12 jobs in 4.20s: 11 ok, 1 failed".
func (t *Timeline) headline() string {
	if len(t.jobs) == 0 {
		return "No job ended in the last run: it was cut short, or had nothing left to do"
	}
	return fmt.Sprintf("%s in %s: %s", phrase.Count(len(t.jobs), "job"), brief(t.length), outcomes(t.jobs))
}

// criticalTime says how the time along the critical path was spent.
func (t *Timeline) criticalTime() (running, inQueue, inDelay time.Duration) {
	for _, job := range t.critical {
		ran, waited, paused := job.untilReleased()
		running, inQueue, inDelay = running+ran, inQueue+waited, inDelay+paused
	}
	return running, inQueue, inDelay
}

func (t *Timeline) criticalSummary() string {
	running, inQueue, inDelay := t.criticalTime()
	return fmt.Sprintf("%s running, %s waiting for a slot, %s delayed", brief(running), brief(inQueue), brief(inDelay))
}

func (t *Timeline) failures() []*track {
	return slices.DeleteFunc(slices.Clone(t.jobs), func(job *track) bool { return !job.failed() })
}

// slotUse is how many slots were taken at a time. Services hold no slot and do not count.
type slotUse struct {
	peak    int
	average float64
	// columns are the averages over equal parts of the run.
	columns []float64
}

func (t *Timeline) slotUse(columns int) slotUse {
	peak, averages := t.sum(columns, func(job *track, a attempt) (float64, time.Duration) {
		if job.service {
			return 0, 0
		}
		return float64(job.slots), a.freed
	})
	use := slotUse{peak: int(peak), columns: averages}
	for _, average := range averages {
		use.average += average / float64(columns)
	}
	return use
}

// cpuUse is in cores, with each attempt's time spread evenly. Its peak is that of the columns.
func (t *Timeline) cpuUse(columns int) (peak float64, averages []float64) {
	_, averages = t.sum(columns, func(_ *track, a attempt) (float64, time.Duration) {
		return a.cpu / max(a.end-a.start, time.Millisecond).Seconds(), a.end
	})
	return slices.Max(averages), averages
}

// memoryUse is in bytes, with each attempt at its peak.
func (t *Timeline) memoryUse(columns int) (peak float64, averages []float64) {
	return t.sum(columns, func(_ *track, a attempt) (float64, time.Duration) { return float64(a.memory), a.end })
}

// figureOf returns what an attempt takes of something, and until when.
type figureOf func(*track, attempt) (value float64, until time.Duration)

// sum adds up a figure of the attempts that run at one time. It returns the most
// that this came to, and its averages over equal parts of the run.
func (t *Timeline) sum(columns int, figure figureOf) (peak float64, averages []float64) {
	type change struct {
		at    time.Duration
		delta float64
	}
	var changes []change
	for _, job := range t.jobs {
		for _, a := range job.attempts {
			if value, until := figure(job, a); value > 0 {
				changes = append(changes, change{a.start, value}, change{until, -value})
			}
		}
	}
	// At one instant, an end frees what a start takes.
	slices.SortFunc(changes, func(a, b change) int {
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.delta, b.delta))
	})
	averages = make([]float64, columns)
	running, from := 0.0, 0.0
	for _, c := range changes {
		to := t.share(c.at) * float64(columns)
		for i := int(from); i < columns && float64(i) < to; i++ {
			averages[i] += running * (min(to, float64(i+1)) - max(from, float64(i)))
		}
		running, from = running+c.delta, to
		peak = max(peak, running)
	}
	return peak, averages
}

// excerptOf returns what the run kept of a failed job's output, or "" if that is not to be found.
func (t *Timeline) excerptOf(job *track) string {
	if job.stdout == "" || !job.status.IsFailure() {
		return ""
	}
	text, _ := os.ReadFile(under(t.dir, runlog.ExcerptPath(job.stdout)))
	return strings.TrimSpace(screen.Plain(string(text)))
}

func under(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func (u slotUse) String() string {
	return fmt.Sprintf("%.1f on average, %d at most", u.average, u.peak)
}

// part is the zero ID for a run that was not split.
func (t *Timeline) part() shard.ID { return *cmp.Or(t.setup.Shard, &shard.ID{}) }

// label tells a run from the others of a report.
func (t *Timeline) label() string {
	if t.setup.Shard == nil {
		return oneLine(t.path)
	}
	return oneLine(fmt.Sprintf("%s, %s", t.path, t.setup.Shard))
}
