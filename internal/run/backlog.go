package run

import (
	"runtime/debug"
	"sync"

	"github.com/taskq/taskq/internal/display"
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
	refill = 500
)

// countText adds a job's text to the backlog, or with a sign of -1 takes it off.
func (f *feeder) countText(j *job.Job, sign int64) {
	switch {
	case j.Repeats(): // A repeat stays, so no pause would make room.
	case j.Delay > 0 || len(j.Needs) > 0 || scheduled(j):
		f.waitingBytes.Add(sign * textSize(j))
	default:
		f.readyBytes.Add(sign * textSize(j))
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

func (f *feeder) hasRoom(spare int) bool {
	counts := f.counts()
	most := mostPlainReady
	if f.varied.Load() {
		most = mostReady
	}
	return counts.Pending+spare < most && counts.Waiting < mostWaiting &&
		f.readyBytes.Load() < mostReadyBytes && f.waitingBytes.Load() < mostWaitingBytes && f.window.hasRoom()
}

// collectSooner is for a full backlog or a long history, which Go would otherwise let garbage double.
var collectSooner = sync.OnceFunc(func() { debug.SetGCPercent(40) })

func (f *feeder) awaitRoom(over <-chan struct{}) bool {
	for !f.hasRoom(0) {
		if f.varied.Load() {
			collectSooner()
		}
		f.paused.Store(true)
		if !f.hasRoom(0) { // The last event may have come before paused was set.
			select {
			case <-f.room:
			case <-over:
				return false
			}
		}
		f.paused.Store(false)
	}
	return true
}

func (f *feeder) note(event display.Event) {
	started := event.Kind == runner.Started && event.Attempt == 1
	neverStarted := event.Kind == runner.Ended && event.Attempt == 0
	if started || neverStarted {
		f.countText(event.Value, -1)
	}
	if event.Final {
		f.window.leave(event.Value)
	}
	if f.paused.Load() && f.hasRoom(refill) {
		f.offerRoom()
	}
}

func (f *feeder) offerRoom() {
	select {
	case f.room <- struct{}{}:
	default:
	}
}
