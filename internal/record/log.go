package record

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"os"
	"sync"
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/runner"
)

// Log appends one run to a run log. Admit and Observe may run at the same time
// as each other, but each from one goroutine at a time.
type Log struct {
	file *os.File
	out  *json.Encoder // makes one write of each line
	salt string
	// saved is nil unless the output of attempts is kept in files.
	saved func(Event) (stdout, stderr string)
	// resumer is nil unless the run resumes.
	resumer *resumer
	// restarts is set if a job may run again after its final event.
	restarts bool
	// streamCopies numbers those of a stream's jobs that can have a record after
	// their final one. The others are numbered when the log is read.
	streamCopies copyCounter
	// cleanupsDue waits for the next record.
	cleanupsDue []identity
	// readyAt holds, by job number, when each running service became ready.
	readyAt map[int]time.Time

	mu   sync.Mutex
	live map[*job.Job]identity
}

// OpenLog locks the log at path, creating it if need be, and begins a new run
// in it. A file that is not a run log is left untouched. An error is an
// *fs.PathError if the file could not be read or written, else a refusal.
func OpenLog(path string, resume bool, setup Setup) (*Log, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, cannotWrite("run log", err)
	}
	l := &Log{
		file:         file,
		out:          json.NewEncoder(file),
		streamCopies: copyCounter{},
		readyAt:      map[int]time.Time{},
		live:         map[*job.Job]identity{},
	}
	l.out.SetEscapeHTML(false)
	if err := l.begin(resume, setup); err != nil {
		file.Close()
		return nil, err
	}
	return l, nil
}

func (l *Log) begin(resume bool, setup Setup) error {
	salt, past, err := takeOver(l.file, resume)
	if err != nil {
		return err
	}
	l.salt = cmp.Or(salt, rand.Text())
	if resume {
		l.resumer = newResumer(past)
	}
	return cannotWrite("run log", l.out.Encode(header{Version: logVersion, Start: time.Now().UTC(), Salt: l.salt, Setup: setup}))
}

// Admit takes a whole jobfile, or the next job of a stream, and returns the
// jobs to run. When resuming it drops the jobs that are done, also from the
// Needs of the rest, and may return a job that an earlier call dropped: a
// service, or a job with a cleanup, that one of these needs.
func (l *Log) Admit(jobs []*job.Job) []*job.Job {
	admitted := identify(l.salt, jobs)
	switch {
	case l.resumer != nil:
		admitted = l.resumer.choose(admitted)
	case len(jobs) > 1:
		copies := copyCounter{}
		for i := range admitted {
			admitted[i].id = copies.next(admitted[i].id.Hash)
		}
	case len(jobs) == 1 && l.outlivesItsEnd(jobs[0]):
		admitted[0].id = l.streamCopies.next(admitted[0].id.Hash)
	}
	return l.track(admitted)
}

// ExpectRestarts is for a run whose jobs can start again once they have ended.
// Call it before Admit.
func (l *Log) ExpectRestarts() { l.restarts = true }

// outlivesItsEnd reports whether a record after the job's final one may refer to it.
func (l *Log) outlivesItsEnd(j *job.Job) bool { return l.restarts || j.Cleanup != "" }

// KeepOrder makes Admit return a stream's jobs in the order given. To do so, it
// holds jobs back for as long as an earlier one that it dropped may yet be needed.
func (l *Log) KeepOrder() {
	if l.resumer != nil {
		l.resumer.keepOrder = true
	}
}

// Distrust makes a resumed run take a job that has succeeded, if outOfDate says so.
func (l *Log) Distrust(outOfDate func(*job.Job) bool) { l.resumer.outOfDate = outOfDate }

// EndInput follows the last call of Admit.
func (l *Log) EndInput() Remainder {
	if l.resumer == nil {
		return Remainder{}
	}
	return l.resumer.remainder(l.track)
}

// track keeps the identities of jobs for their records.
func (l *Log) track(admitted []identified) []*job.Job {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, a := range admitted {
		l.live[a.job] = a.id
	}
	return jobsOf(admitted)
}

// identityOf returns that of an admitted job, and can forget it.
func (l *Log) identityOf(j *job.Job, forget bool) identity {
	l.mu.Lock()
	defer l.mu.Unlock()
	id := l.live[j]
	if forget {
		delete(l.live, j)
	}
	return id
}

// Observe writes a record for each event that ends an attempt or a job.
func (l *Log) Observe(e Event) error {
	switch {
	case e.Kind == runner.Started && e.Value.Cleanup != "":
		l.cleanupsDue = append(l.cleanupsDue, l.identityOf(e.Value, false))
	case e.Kind == runner.Ready:
		l.readyAt[e.ID] = e.End
	case e.Kind == runner.Ended:
		return l.write(e, l.identityOf(e.Value, e.Final && !l.outlivesItsEnd(e.Value)), nil)
	}
	return nil
}

// ObserveCleanup is Observe for the cleanup command of owner.
func (l *Log) ObserveCleanup(e Event, owner *job.Job) error {
	if e.Kind != runner.Ended {
		return nil
	}
	ownerID := l.identityOf(owner, false)
	if e.Status == runner.OK {
		// Under its job's hash, an older taskq would take it for that job's success.
		return l.write(e, identity{Hash: hashJob(l.salt+ownerID.Hash, e.Value)}, &ownerID)
	}
	return l.write(e, ownerID, &ownerID)
}

func (l *Log) write(e Event, id identity, cleanupOf *identity) error {
	j := e.Value
	rec := record{
		Name: title(j), Cmd: j.Cmd, Status: e.Status, Exit: e.Exit, Reason: e.Reason, Attempt: e.Attempt,
		Due: optional(e.Due), Start: optional(e.Start), End: e.End.UTC(), Ready: optional(l.readyAt[e.ID]),
		Job: e.ID + 1, Slot: e.Slot, Slots: j.Slots, Worker: e.Worker, Needs: j.Needs,
		Service: j.Service, AllowFailure: j.AllowFailure, Retrying: e.Retrying, UpToDate: e.UpToDate,
		identity: id, CleanupsDue: l.cleanupsDue, CleanupOf: cleanupOf,
	}
	if l.saved != nil {
		rec.Stdout, rec.Stderr = l.saved(e)
	}
	l.cleanupsDue = nil
	delete(l.readyAt, e.ID)
	return cannotWrite("run log", l.out.Encode(&rec))
}

// PointTo makes each record name the files that hold its attempt's output.
func (l *Log) PointTo(saved func(Event) (stdout, stderr string)) { l.saved = saved }

// Close releases the log.
func (l *Log) Close() error { return cannotWrite("run log", l.file.Close()) }

func optional(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	utc := t.UTC()
	return &utc
}
