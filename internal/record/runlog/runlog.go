// Package runlog writes and reads the run log, in which each run is a header and
// a line of JSON for each attempt. It knows nothing of what is concluded from it.
package runlog

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/ci"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/runner"
)

// Event is a change in the state of one job.
type Event = runner.Event[job.Entry]

// Log appends one run to a run log. Admit and Observe may run at the same time
// as each other, but each from one goroutine at a time.
type Log struct {
	Describer
	// IsFile is false of a pipe or a device. IsNew is set if the log held no run.
	IsFile, IsNew bool
	// Complete, if set, may add to each record before it is written.
	Complete func(Event, *Record)
	// Mask, if set, hides the secrets in a command, an item or a reason.
	Mask func(string) string
	// Restarts is set, before Admit, if a job may run again after its final event.
	Restarts bool

	file *os.File
	out  *json.Encoder // makes one write of each line
	// streamCopies numbers those of a stream's jobs that can have a record after
	// their final one. The others are numbered when the log is read.
	streamCopies Copies
	// cleanupsDue waits for the next record.
	cleanupsDue []Identity
	// readyAt holds, by job number, when each running service became ready.
	readyAt map[int]time.Time

	mu sync.Mutex
	// live holds the facts of jobs by their IDs in the graph.
	live map[int]Facts
}

// Open locks the log at path, creating it if need be, and changes nothing in it.
// An error is an *fs.PathError if the file could not be read or written, else a refusal.
func Open(path string) (*Log, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, hint.CannotWrite("run log", err)
	}
	salt, isFile, err := lockAndCheck(file)
	if err != nil {
		file.Close()
		return nil, err
	}
	l := &Log{
		file: file, out: json.NewEncoder(file),
		Describer: Describer{Salt: cmp.Or(salt, rand.Text())}, IsFile: isFile, IsNew: isFile && salt == "",
		streamCopies: Copies{}, readyAt: map[int]time.Time{}, live: map[int]Facts{},
	}
	l.out.SetEscapeHTML(false)
	return l, nil
}

// Begin writes the header of a new run.
func (l *Log) Begin(setup Setup) error {
	err := prepareToAppend(l.file)
	if err == nil {
		err = l.out.Encode(Header{Version, time.Now().UTC(), l.Salt, DirOf(l.file.Name()), setup})
	}
	return hint.CannotWrite("run log", err)
}

// Admit takes a whole jobfile, or the next job of a stream.
func (l *Log) Admit(view job.View) {
	copies := l.streamCopies
	if len(view) > 1 {
		copies = Copies{}
	}
	for _, j := range l.Describe(view) {
		if len(view) > 1 || l.outlivesItsEnd(j.Job) {
			j.Identity = copies.Next(j.Hash)
		}
		l.Track(j)
	}
}

// Track is Admit for a job that has been numbered already.
func (l *Log) Track(j Job) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.live[j.ID] = j.Facts
}

// Rehash is for a job whose variables have been read anew since it was admitted.
// n lacks the values that are computed, which are given as NAME=value pairs.
func (l *Log) Rehash(n *job.Node, computed []string) {
	j := Job{n.Whole(), l.factsOf(n, false)}
	j.Hash, j.Inherits = n.Digest(l.Salt, job.Logged).String(), l.WithValues(j.Inherits, computed)
	l.Track(j)
}

// Forget is for a job that ends without a record.
func (l *Log) Forget(n *job.Node) { l.factsOf(n, !l.Restarts) }

// outlivesItsEnd reports whether a record after the job's final one may refer to it.
func (l *Log) outlivesItsEnd(j *job.Job) bool { return l.Restarts || j.Cleanup != "" }

// factsOf returns those of an admitted job, and can forget them.
func (l *Log) factsOf(n *job.Node, forget bool) Facts {
	l.mu.Lock()
	defer l.mu.Unlock()
	facts := l.live[n.ID]
	if forget {
		delete(l.live, n.ID)
	}
	return facts
}

// Observe writes a record for each event that ends an attempt or a job.
func (l *Log) Observe(e Event) error {
	switch n := e.Value.Node; {
	case e.Kind == runner.Started && n.Cleanup != "":
		l.cleanupsDue = append(l.cleanupsDue, l.factsOf(n, false).Identity)
	case e.Kind == runner.Ready:
		l.readyAt[e.ID] = e.End
	case e.Kind != runner.Ended:
	case n.CleanupOf == nil:
		return l.write(e, l.factsOf(n, e.Final && !l.outlivesItsEnd(n.Job)), nil)
	case e.Status == runner.OK: // Under its job's hash, it would pass for that job's success.
		owner := l.factsOf(n.CleanupOf, false).Identity
		own := Identity{Hash: n.Digest(l.Salt+owner.Hash, job.Logged).String()}
		return l.write(e, Facts{Identity: own}, &owner)
	default:
		owner := l.factsOf(n.CleanupOf, false).Identity
		return l.write(e, Facts{Identity: owner}, &owner)
	}
	return nil
}

func (l *Log) write(e Event, facts Facts, cleanupOf *Identity) error {
	j := e.Value
	rec := Record{
		Name: Title(j.Job), Cmd: j.Cmd, Status: e.Status, Exit: e.Exit, Reason: e.Reason, Attempt: e.Attempt,
		Due: optional(e.Due), Start: optional(e.Start), End: e.End.UTC(), Ready: optional(l.readyAt[e.ID]),
		Job: e.ID + 1, Slot: e.Slot, Slots: j.Slots, Worker: e.Worker, Needs: j.WaitNames(),
		CPU: e.CPU.Seconds(), Memory: e.Memory,
		Service: j.Service, AllowFailure: j.AllowFailure, Retrying: e.Retrying, UpToDate: e.UpToDate,
		Cached: e.Cached,
		Facts:  facts, CleanupsDue: l.cleanupsDue, CleanupOf: cleanupOf,
	}
	if l.Mask != nil { // It comes before Title, which could cut a secret in two.
		rec.Cmd, rec.Reason = l.Mask(j.Cmd), l.Mask(e.Reason)
		rec.Name = Title(&job.Job{Name: j.Name, Label: l.Mask(j.Label), Cmd: rec.Cmd})
	}
	if l.Complete != nil {
		l.Complete(e, &rec)
	}
	l.cleanupsDue = nil
	delete(l.readyAt, e.ID)
	return hint.CannotWrite("run log", l.out.Encode(&rec))
}

// Close releases the log.
func (l *Log) Close() error { return hint.CannotWrite("run log", l.file.Close()) }

// Title is a job's title in a record or a report. In CI it holds no part of a word,
// which the CI system would not recognise as part of a secret.
func Title(j *job.Job) string {
	text := j.Title()
	if j.Name == "" && strings.Contains(text, "…") && ci.Running() {
		return hint.WholeTitle(text, j.Cmd)
	}
	return text
}

func optional(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC())
}
