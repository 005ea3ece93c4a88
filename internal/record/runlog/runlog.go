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
	// Saved, if set, names the files that hold an attempt's output.
	Saved func(Event) (stdout, stderr string)
	// Mask, if set, hides the secrets in a command, an item or a reason.
	Mask func(string) string
	// Restarts is set, before Admit, if a job may run again after its final event.
	Restarts bool

	file *os.File
	out  *json.Encoder // makes one write of each line
	salt string
	// streamCopies numbers those of a stream's jobs that can have a record after
	// their final one. The others are numbered when the log is read.
	streamCopies Copies
	// cleanupsDue waits for the next record.
	cleanupsDue []Identity
	// readyAt holds, by job number, when each running service became ready.
	readyAt map[int]time.Time

	mu sync.Mutex
	// live holds the identities of jobs by their IDs in the graph.
	live map[int]Identity
}

// Open locks the log at path, creating it if need be, and changes nothing in it.
// An error is an *fs.PathError if the file could not be read or written, else a refusal.
func Open(path string) (*Log, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, hint.CannotWrite("run log", err)
	}
	salt, err := lockAndCheck(file)
	if err != nil {
		file.Close()
		return nil, err
	}
	l := &Log{
		file: file, out: json.NewEncoder(file), salt: cmp.Or(salt, rand.Text()),
		streamCopies: Copies{}, readyAt: map[int]time.Time{}, live: map[int]Identity{},
	}
	l.out.SetEscapeHTML(false)
	return l, nil
}

// Salt is what Identify needs for this log.
func (l *Log) Salt() string { return l.salt }

// Begin writes the header of a new run.
func (l *Log) Begin(setup Setup) error {
	err := prepareToAppend(l.file)
	if err == nil {
		err = l.out.Encode(Header{Version: Version, Start: time.Now().UTC(), Salt: l.salt, Setup: setup})
	}
	return hint.CannotWrite("run log", err)
}

// Job is a job to run, and what the log knows it by.
type Job struct {
	job.Entry
	Identity Identity
}

// ViewOf returns the entries of the jobs.
func ViewOf(jobs []Job) job.View {
	view := make(job.View, len(jobs))
	for i, j := range jobs {
		view[i] = j.Entry
	}
	return view
}

// Identify leaves the numbering of identical jobs to its caller.
func Identify(salt string, e job.Entry) Job {
	return Job{e, Identity{Hash: e.Digest(salt, job.Logged).String()}}
}

// Admit takes a whole jobfile, or the next job of a stream.
func (l *Log) Admit(view job.View) {
	copies := l.streamCopies
	if len(view) > 1 {
		copies = Copies{}
	}
	for _, e := range view {
		j := Identify(l.salt, e)
		if len(view) > 1 || l.outlivesItsEnd(e.Job) {
			j.Identity = copies.Next(j.Identity.Hash)
		}
		l.Track(j)
	}
}

// Track is Admit for jobs that have been numbered already.
func (l *Log) Track(jobs ...Job) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, j := range jobs {
		l.live[j.ID] = j.Identity
	}
}

// outlivesItsEnd reports whether a record after the job's final one may refer to it.
func (l *Log) outlivesItsEnd(j *job.Job) bool { return l.Restarts || j.Cleanup != "" }

// identityOf returns that of an admitted job, and can forget it.
func (l *Log) identityOf(n *job.Node, forget bool) Identity {
	l.mu.Lock()
	defer l.mu.Unlock()
	id := l.live[n.ID]
	if forget {
		delete(l.live, n.ID)
	}
	return id
}

// Observe writes a record for each event that ends an attempt or a job.
func (l *Log) Observe(e Event) error {
	switch n := e.Value.Node; {
	case e.Kind == runner.Started && n.Cleanup != "":
		l.cleanupsDue = append(l.cleanupsDue, l.identityOf(n, false))
	case e.Kind == runner.Ready:
		l.readyAt[e.ID] = e.End
	case e.Kind != runner.Ended:
	case n.CleanupOf == nil:
		return l.write(e, l.identityOf(n, e.Final && !l.outlivesItsEnd(n.Job)), nil)
	case e.Status == runner.OK: // Under its job's hash, it would pass for that job's success.
		owner := l.identityOf(n.CleanupOf, false)
		return l.write(e, Identify(l.salt+owner.Hash, e.Value).Identity, &owner)
	default:
		owner := l.identityOf(n.CleanupOf, false)
		return l.write(e, owner, &owner)
	}
	return nil
}

func (l *Log) write(e Event, id Identity, cleanupOf *Identity) error {
	j := e.Value
	rec := Record{
		Name: Title(j.Job), Cmd: j.Cmd, Status: e.Status, Exit: e.Exit, Reason: e.Reason, Attempt: e.Attempt,
		Due: optional(e.Due), Start: optional(e.Start), End: e.End.UTC(), Ready: optional(l.readyAt[e.ID]),
		Job: e.ID + 1, Slot: e.Slot, Slots: j.Slots, Worker: e.Worker, Needs: j.WaitNames(),
		Service: j.Service, AllowFailure: j.AllowFailure, Retrying: e.Retrying, UpToDate: e.UpToDate,
		Identity: id, CleanupsDue: l.cleanupsDue, CleanupOf: cleanupOf,
	}
	if l.Mask != nil { // It comes before Title, which could cut a secret in two.
		rec.Cmd, rec.Reason = l.Mask(j.Cmd), l.Mask(e.Reason)
		rec.Name = Title(&job.Job{Name: j.Name, Label: l.Mask(j.Label), Cmd: rec.Cmd})
	}
	if l.Saved != nil {
		rec.Stdout, rec.Stderr = l.Saved(e)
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
