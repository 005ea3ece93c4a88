// Package backlog paces the reading of a stream, so that a run holds enough jobs
// to keep busy and no more. It knows nothing of how jobs run.
package backlog

import (
	"cmp"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/runner"
)

// Reading pauses at any of these, which keeps memory flat on an endless stream.
const (
	mostReady        = 10_000
	mostReadyBytes   = 16 << 20
	mostWaiting      = 200_000
	mostWaitingBytes = 32 << 20
	// refill lets the reader wake once for many jobs rather than for each.
	refill = 125
)

// Backlog counts the jobs that have been read and have not started.
type Backlog struct {
	counts func() runner.Counts
	window window
	// These count the text of those jobs, by whether they could start at once.
	readyBytes, waitingBytes atomic.Int64
	paused                   atomic.Bool
	// varied is set once the stream has held a job that is not plain.
	varied atomic.Bool
	room   chan struct{}
}

// New returns the backlog of a runner. ordered is set if the jobs' output is.
func New(r *runner.Runner[job.Entry], ordered bool) *Backlog {
	slots := func() int { return cmp.Or(r.Limit(), r.Counts().Running+1) }
	return &Backlog{counts: r.Counts, window: window{ordered: ordered, slots: slots}, room: make(chan struct{}, 1)}
}

// Admit counts jobs that the runner is about to get.
func (b *Backlog) Admit(jobs job.View) {
	for _, j := range jobs {
		b.countText(j.Job, +1)
		b.window.enter(j.Job)
	}
}

// countText adds a job's text to the backlog, or with a sign of -1 takes it off.
func (b *Backlog) countText(j *job.Job, sign int64) {
	switch {
	case j.Repeats(): // A repeat stays, so no pause would make room.
	case j.Delay > 0 || len(j.Needs) > 0 || j.IsScheduled():
		b.waitingBytes.Add(sign * textSize(j))
	default:
		b.readyBytes.Add(sign * textSize(j))
	}
}

func textSize(j *job.Job) (size int64) {
	for _, texts := range [...][]string{{j.Cmd, j.Label}, j.Argv, j.Env} {
		for _, text := range texts {
			size += int64(len(text))
		}
	}
	return size
}

func (b *Backlog) hasRoom(spare int) bool {
	counts := b.counts()
	most := mostPlainReady
	if b.varied.Load() {
		most = mostReady
	}
	return counts.Pending+spare < most && counts.Waiting < mostWaiting &&
		b.readyBytes.Load() < mostReadyBytes && b.waitingBytes.Load() < mostWaitingBytes && b.window.hasRoom()
}

// CollectSooner is for a full backlog or a long history, which Go would otherwise let garbage double.
var CollectSooner = sync.OnceFunc(func() { debug.SetGCPercent(40) })

// AwaitRoom returns when more jobs may be read, or false when over is closed.
func (b *Backlog) AwaitRoom(over <-chan struct{}) bool {
	for !b.hasRoom(0) {
		if b.varied.Load() {
			CollectSooner()
		}
		b.paused.Store(true)
		if !b.hasRoom(0) { // The last event may have come before paused was set.
			select {
			case <-b.room:
			case <-over:
				return false
			}
		}
		b.paused.Store(false)
	}
	return true
}

// Observe takes each event of the run.
func (b *Backlog) Observe(event runner.Event[job.Entry]) {
	started := event.Kind == runner.Started && event.Attempt == 1
	neverStarted := event.Kind == runner.Ended && event.Attempt == 0
	if started || neverStarted {
		b.countText(event.Value.Job, -1)
	}
	if event.Final {
		b.window.leave(event.Value.Job)
	}
	if b.paused.Load() && b.hasRoom(refill) {
		b.offerRoom()
	}
}

func (b *Backlog) offerRoom() {
	select {
	case b.room <- struct{}{}:
	default:
	}
}
