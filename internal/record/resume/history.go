package resume

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/taskq/taskq/internal/record/runlog"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/runner"
)

// history is what the runs in a log have achieved. A position counts the log's records from 1.
type history struct {
	salt string
	// ledgers go by the directory of their runs. Runs that do not name theirs have "", and count for any.
	ledgers map[string]*ledger
	// cuts go by the hash of the command whose input was cut.
	cuts map[string]*Cuts
	// onlyServices is set if no other kind of job has a record.
	onlyServices bool
}

// ledger is what has been done in one directory.
type ledger struct {
	jobs map[runlog.Identity]standing
	// targets holds the last job that ran for each target.
	targets map[string]form
	// cleanupsDue holds the jobs whose cleanup has yet to run, and their order of starting.
	cleanupsDue map[runlog.Identity]int
}

// standing is where the log leaves one job.
type standing struct {
	// position is that of its latest record, and succeeded that of its last success.
	position, succeeded int
	// facts is nil if the latest record has none, and hasFacts is false if it is too old to have any.
	facts    *facts
	hasFacts bool
	// ok, failed and leftOut, which is by its if, describe the latest record.
	ok, failed, leftOut bool
}

type facts struct {
	with     string
	inherits map[string]string
	printed  *runlog.Printed
}

// form is one wording of a job, and where it last ran.
type form struct {
	hash     string
	position int
}

// Cuts say how earlier runs cut an input into blocks.
type Cuts struct {
	// Early holds the offsets at which blocks ended early, up to the offset Until.
	Early []int64
	Until int64
	// printed is set if a block has succeeded, and printed something.
	printed bool
}

// ledgersOf returns the ledgers in whose runs a job with that dir ran where it does from here.
func (h *history) ledgersOf(here, dir string) (ledgers []*ledger) {
	for from, l := range h.ledgers {
		if from == "" || filepath.IsAbs(dir) || filepath.Join(from, dir) == filepath.Join(here, dir) {
			ledgers = append(ledgers, l)
		}
	}
	return ledgers
}

// historyReader builds a history from the lines of a log.
type historyReader struct {
	history
	position, cleanups int
	// The rest is of the current run. retrying goes by job number.
	header   runlog.Header
	ledger   *ledger
	copies   runlog.Copies
	retrying map[int]runlog.Identity
}

// readHistory takes a log that does not exist for an empty one.
func readHistory(path string) (history, error) {
	reader := historyReader{history: history{onlyServices: true}}
	reader.ledgers, reader.cuts = map[string]*ledger{}, map[string]*Cuts{}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return reader.history, nil
	} else if err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return history{}, hint.Errorf("give --log an ordinary file",
			"cannot resume from %s: it is a pipe or a device", path)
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
	if h.ledgers[header.Dir] == nil {
		h.ledgers[header.Dir] = &ledger{map[runlog.Identity]standing{}, map[string]form{}, map[runlog.Identity]int{}}
	}
	if h.cuts[header.Blocks] == nil || !header.Resumes {
		h.cuts[header.Blocks] = &Cuts{}
	}
	h.salt, h.header, h.ledger = cmp.Or(h.salt, header.Salt), header, h.ledgers[header.Dir]
	h.copies, h.retrying = runlog.Copies{}, map[int]runlog.Identity{}
}

func (h *historyReader) add(rec *runlog.Record) {
	h.position++
	cuts := h.cuts[h.header.Blocks]
	cuts.Early, cuts.Until = append(cuts.Early, rec.Cuts...), max(cuts.Until, rec.CutTo)
	cuts.printed = cuts.printed || rec.Printed != nil
	for _, id := range rec.CleanupsDue {
		h.cleanups++
		h.ledger.cleanupsDue[id] = h.cleanups
	}
	if rec.CleanupOf != nil && rec.Status != runner.Cancelled {
		h.clearCleanup(*rec.CleanupOf)
	}
	if rec.IsSuccessfulCleanup() {
		return
	}
	id := h.identityOf(rec)
	now := standing{
		position: h.position, succeeded: h.ledger.jobs[id].succeeded, hasFacts: h.header.Dir != "",
		ok: rec.Status == runner.OK, failed: rec.Status.IsFailure(),
		leftOut: rec.Status == runner.Skipped && rec.Start != nil,
	}
	if now.ok {
		now.succeeded = h.position
	}
	if rec.With != "" || rec.Inherits != nil || rec.Printed != nil {
		now.facts = &facts{rec.With, rec.Inherits, rec.Printed}
	}
	h.ledger.jobs[id] = now
	h.onlyServices = h.onlyServices && rec.Service
	switch {
	case now.leftOut, rec.UpToDate && !rec.Cached: // At most its if ran, so it changed nothing.
		h.clearCleanup(id)
	case rec.Start != nil && rec.Target != "":
		h.ledger.targets[rec.Target] = form{rec.Hash, h.position}
	}
}

func (h *historyReader) clearCleanup(id runlog.Identity) {
	delete(h.ledger.cleanupsDue, id)
	if anywhere := h.ledgers[""]; anywhere != nil {
		delete(anywhere.cleanupsDue, id)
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
