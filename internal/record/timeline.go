package record

import (
	"cmp"
	"io"
	"slices"
	"time"

	"github.com/taskq/taskq/internal/record/runlog"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/runner"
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
}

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
	critical      bool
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
}

// ReadTimeline reads the last run from r, which holds the log at path.
func ReadTimeline(path string, r io.Reader) (*Timeline, error) {
	var (
		t      *Timeline
		tracks map[int]*track
	)
	err := runlog.Scan(path, r, func(h runlog.Header) {
		t, tracks = &Timeline{path: path, setup: h.Setup, start: h.Start}, map[int]*track{}
	}, func(rec *runlog.Record) {
		if rec.IsSuccessfulCleanup() { // It would end every critical path.
			return
		}
		if tracks[rec.Job] == nil {
			tracks[rec.Job] = &track{number: rec.Job}
			t.jobs = append(t.jobs, tracks[rec.Job])
		}
		t.add(tracks[rec.Job], rec)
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
	return t, nil
}

func (t *Timeline) add(job *track, rec *runlog.Record) {
	job.name, job.cmd, job.status, job.reason = rec.Name, rec.Cmd, rec.Status, rec.Reason
	job.needs, job.service, job.allowFailure, job.upToDate = rec.Needs, rec.Service, rec.AllowFailure, rec.UpToDate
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

func (j *track) phases() []phase {
	var phases []phase
	var free time.Duration
	for i, a := range j.attempts {
		if j.last != nil && (i == 0 || j.last.released <= a.due) {
			free = max(free, j.last.released)
		}
		running := succeeding
		if a.status.IsFailure() {
			running = failing
		} else if a.status != runner.OK {
			running = cancelling
		}
		phases = append(phases, phase{delayed, min(free, a.due), a.due}, phase{queued, a.due, a.start}, phase{running, a.start, a.end})
		free = a.end
	}
	return phases
}

func (k phaseKind) running() bool { return k >= succeeding }

// share is d as a part of the whole run, from 0 to 1.
func (t *Timeline) share(d time.Duration) float64 { return float64(d) / float64(max(t.length, 1)) }
