package report

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"sync"
	"time"

	"github.com/taskq/taskq/jobfile"
	"github.com/taskq/taskq/runner"
)

// Log appends one run to a run log. Admit and Observe may run at the same time
// as each other, but each from one goroutine at a time.
type Log struct {
	file *os.File
	out  *json.Encoder // makes one write of each line
	salt string
	// resumer is nil unless the run resumes.
	resumer *resumer
	// cleanupCopies numbers a stream's jobs that have a cleanup, which may need
	// a second record. Its other jobs are numbered when the log is read.
	cleanupCopies copyCounter
	// readyAt holds, by job number, when each running service became ready.
	readyAt map[int]time.Time

	mu   sync.Mutex
	live map[*jobfile.Job]identity
}

// OpenLog locks the log at path, creating it if need be, and begins a new run
// in it. A file that is not a run log is left untouched. An error is an
// *fs.PathError if the file could not be read or written, else a refusal.
func OpenLog(path string, resume bool) (*Log, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, cannotWrite("run log", err)
	}
	l := &Log{
		file:          file,
		out:           json.NewEncoder(file),
		cleanupCopies: copyCounter{},
		readyAt:       map[int]time.Time{},
		live:          map[*jobfile.Job]identity{},
	}
	l.out.SetEscapeHTML(false)
	if err := l.begin(resume); err != nil {
		file.Close()
		return nil, err
	}
	return l, nil
}

func (l *Log) begin(resume bool) error {
	salt, past, err := takeOver(l.file, resume)
	if err != nil {
		return err
	}
	if l.salt = salt; salt == "" {
		l.salt = rand.Text()
	}
	if resume {
		l.resumer = newResumer(past)
	}
	return cannotWrite("run log", l.out.Encode(header{Version: logVersion, Start: time.Now().UTC(), Salt: l.salt}))
}

// Admit takes a whole jobfile, or the next job of a stream, and returns the
// jobs to run. When resuming it drops the jobs that are done, also from the
// Needs of the rest, and may return a job that an earlier call dropped: a
// service, or a job with a cleanup, that one of these needs.
func (l *Log) Admit(jobs []*jobfile.Job) []*jobfile.Job {
	admitted := identify(l.salt, jobs)
	switch {
	case l.resumer != nil:
		admitted = l.resumer.choose(admitted)
	case len(jobs) > 1:
		copies := copyCounter{}
		for i := range admitted {
			admitted[i].id = copies.next(admitted[i].id.hash)
		}
	case len(jobs) == 1 && jobs[0].Cleanup != "":
		admitted[0].id = l.cleanupCopies.next(admitted[0].id.hash)
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	toRun := make([]*jobfile.Job, len(admitted))
	for i, a := range admitted {
		toRun[i], l.live[a.job] = a.job, a.id
	}
	return toRun
}

// Observe writes a record for each event that ends an attempt or a job.
func (l *Log) Observe(e Event) error {
	if e.Kind == runner.Ready {
		l.readyAt[e.ID] = e.End
	}
	if e.Kind != runner.Ended {
		return nil
	}
	return l.write(e, e.Value)
}

// ObserveCleanup is Observe for the cleanup command of owner. Only one that did
// not succeed gets a record, as the owner's latest, so that a resume runs both again.
func (l *Log) ObserveCleanup(e Event, owner *jobfile.Job) error {
	if e.Kind != runner.Ended || e.Status == runner.OK {
		return nil
	}
	return l.write(e, owner)
}

// write records e under the identity of an admitted job.
func (l *Log) write(e Event, admitted *jobfile.Job) error {
	l.mu.Lock()
	id := l.live[admitted]
	if e.Final && admitted.Cleanup == "" {
		delete(l.live, admitted)
	}
	l.mu.Unlock()

	job := e.Value
	rec := record{
		Name: job.Title(), Cmd: job.Cmd, Status: e.Status, Exit: e.Exit, Reason: e.Reason, Attempt: e.Attempt,
		Due: optional(e.Due), Start: optional(e.Start), End: e.End.UTC(), Ready: optional(l.readyAt[e.ID]),
		Job: e.ID + 1, Slot: e.Slot, Worker: e.Worker, Needs: job.Needs,
		Service: job.Service, AllowFailure: job.AllowFailure, Retrying: e.Retrying,
		Hash: id.hash, Copy: id.copy,
	}
	delete(l.readyAt, e.ID)
	return cannotWrite("run log", l.out.Encode(&rec))
}

// Close releases the log.
func (l *Log) Close() error { return cannotWrite("run log", l.file.Close()) }

func optional(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	utc := t.UTC()
	return &utc
}
