package resume

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/taskq/taskq/internal/record/runlog"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/runner"
)

// history is what the runs in a log have achieved. A position counts the log's
// records from 1, and a run its headers.
type history struct {
	salt string
	jobs map[runlog.Identity]standing
	// forms holds, by name and oldest first, what each job was in the runs that started it.
	forms map[string][]form
	// cleanupsDue holds the jobs whose cleanup has yet to run, and their order of starting.
	cleanupsDue map[runlog.Identity]int
	// onlyServices is set if no other kind of job has a record.
	onlyServices bool
}

// standing is where the log leaves one job.
type standing struct {
	// succeeded and run tell where its last success stands.
	succeeded int
	run       int32
	// ok and failed describe its latest record.
	ok, failed bool
}

// form is one wording of a named job, and where it last ran.
type form struct {
	hash          string
	run, position int
}

// ranOtherwiseSince reports whether the last job of that name to run was a
// different one, and came after the position.
func (h history) ranOtherwiseSince(name, hash string, position int) bool {
	forms := h.forms[name]
	if len(forms) == 0 {
		return false
	}
	last := forms[len(forms)-1]
	return last.hash != hash && last.position > position
}

// ranOtherwiseIn reports whether a different job had that name in the run.
func (h history) ranOtherwiseIn(name, hash string, run int) bool {
	return slices.ContainsFunc(h.forms[name], func(f form) bool { return f.run == run && f.hash != hash })
}

// historyReader builds a history from the lines of a log.
type historyReader struct {
	history
	run, position, cleanups int
	// copies and retrying, which goes by job number, are those of the current run.
	copies   runlog.Copies
	retrying map[int]runlog.Identity
}

// readHistory takes a log that does not exist for an empty one.
func readHistory(path string) (history, error) {
	reader := historyReader{history: history{
		jobs: map[runlog.Identity]standing{}, forms: map[string][]form{}, cleanupsDue: map[runlog.Identity]int{},
		onlyServices: true,
	}}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return reader.history, nil
	} else if err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return history{}, hint.Errorf("give --log an ordinary file", "cannot resume from %s: it is a pipe or a device",
			path)
	}
	file, err := os.Open(path)
	if err != nil {
		return history{}, err
	}
	defer file.Close()
	err = runlog.Scan(path, file, reader.beginRun, reader.add)
	return reader.history, err
}

func (h *historyReader) beginRun(header runlog.Header) {
	h.salt = cmp.Or(h.salt, header.Salt)
	h.run++
	h.copies, h.retrying = runlog.Copies{}, map[int]runlog.Identity{}
}

func (h *historyReader) add(rec *runlog.Record) {
	h.position++
	for _, id := range rec.CleanupsDue {
		h.cleanups++
		h.cleanupsDue[id] = h.cleanups
	}
	if rec.CleanupOf != nil && rec.Status != runner.Cancelled {
		delete(h.cleanupsDue, *rec.CleanupOf)
	}
	if rec.IsSuccessfulCleanup() {
		return
	}

	id := h.identityOf(rec)
	now := h.jobs[id]
	now.ok, now.failed = rec.Status == runner.OK, rec.Status.IsFailure()
	if now.ok {
		now.succeeded, now.run = h.position, int32(h.run)
	}
	h.jobs[id] = now
	h.onlyServices = h.onlyServices && rec.Service
	switch {
	case rec.Start == nil:
	case rec.Status == runner.Skipped, rec.UpToDate: // At most its if ran, so it changed nothing and needs no cleanup.
		delete(h.cleanupsDue, id)
	case rec.Name != rec.Cmd: // A job that goes by its command has no name to keep through an edit.
		h.noteForm(rec)
	}
}

// identityOf numbers the identical jobs that a stream did not.
func (h *historyReader) identityOf(rec *runlog.Record) runlog.Identity {
	id, retried := h.retrying[rec.Job]
	switch {
	case retried:
	case rec.Copy == 0:
		id = h.copies.Next(rec.Hash)
	default:
		id = rec.Identity
	}
	if rec.Retrying {
		h.retrying[rec.Job] = id
	}
	return id
}

func (h *historyReader) noteForm(rec *runlog.Record) {
	forms := h.forms[rec.Name]
	if last := len(forms) - 1; last >= 0 && forms[last].run == h.run {
		forms = forms[:last]
	}
	h.forms[rec.Name] = append(forms, form{rec.Hash, h.run, h.position})
}
