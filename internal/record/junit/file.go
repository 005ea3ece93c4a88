package junit

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/taskq/taskq/internal/text/hint"
)

// Open opens the file at path, so that a bad path fails before the run. Until
// Close, an ordinary file reports that the run never ended: however taskq dies,
// it leaves a valid report, and never an older one.
// The suite is named after the jobfile, if there is one.
func Open(path, jobfilePath string) (*Report, error) {
	return open(path, cmp.Or(jobfilePath, "taskq"), "the run did not end")
}

// Reserve reports that the run did not start, for the time in which its jobs
// are read. It leaves a link or a device alone, and any error for Open to find.
func Reserve(path string) {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return
	}
	if j, err := open(path, "taskq", "the run did not start"); err == nil {
		j.file.Close()
	}
}

// open gives an ordinary file one failure, with that reason.
func open(path, suite, reason string) (*Report, error) {
	j := &Report{suite: suite, start: time.Now(), retried: map[int][]jobResult{}}
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = j.create(path, reason)
	case err == nil && info.Mode().IsRegular():
		err = j.openProvisional(path, 0, reason)
	default:
		j.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	}
	if err != nil {
		return nil, hint.CannotWrite("JUnit report", err)
	}
	return j, nil
}

// create gives a new file its name only once it holds a report.
func (j *Report) create(path, reason string) error {
	dir, _ := filepath.Split(path)
	draft := dir + ".taskq-" + rand.Text()
	err := j.openProvisional(draft, os.O_CREATE|os.O_EXCL, reason)
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft)
		return &fs.PathError{Op: "open", Path: path, Err: errors.Unwrap(err)}
	}
	return nil
}

func (j *Report) openProvisional(path string, flags int, reason string) (err error) {
	j.file, err = os.OpenFile(path, os.O_WRONLY|flags, 0o666)
	if err != nil {
		return err
	}
	j.provisional = true
	err = j.replace([]jobResult{ownFailure(reason)}, func(text string) string { return text })
	if err != nil {
		j.file.Close()
	}
	return err
}

// replace writes over the file's report, so that the file is never empty.
func (j *Report) replace(results []jobResult, mask func(string) string) error {
	out := io.NewOffsetWriter(j.file, 0)
	if err := j.write(out, results, mask); err != nil {
		return err
	}
	size, _ := out.Seek(0, io.SeekCurrent) // It only reads a counter.
	return j.file.Truncate(size)
}

// Close writes the report. All text goes through mask only now, because a job
// can declare a secret after another has printed it.
func (j *Report) Close(mask func(string) string) (err error) {
	results := j.results
	if len(results) == 0 {
		results = []jobResult{j.placeholder()}
	}
	if j.provisional {
		err = j.replace(results, mask)
	} else {
		err = j.write(j.file, results, mask)
	}
	return hint.CannotWrite("JUnit report", errors.Join(err, j.file.Close()))
}
