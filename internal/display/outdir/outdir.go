// Package outdir keeps each job's stdout and stderr in files named after it. It
// knows nothing of processes, or of how output is shown.
package outdir

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
	"weak"

	"github.com/taskq/taskq/internal/record/runlog"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/runner"
)

const stdoutSuffix, stderrSuffix = ".out", ".err"

// Dir is an output directory. Its methods may be called from any goroutine.
type Dir struct {
	// root keeps even a symbolic link from leading out of the directory.
	root *os.Root
	fail func(error)

	mu   sync.Mutex
	seed maphash.Seed
	// taken counts the jobs of each stem, by its hash to keep a long stream small.
	taken map[uint64]int
	// copies numbers the jobs whose stem an earlier one has, from 2.
	copies map[weak.Pointer[job.Job]]int
}

// Open makes the directory if need be. Every later error goes to fail.
func Open(path string, fail func(error)) (*Dir, error) {
	if err := os.MkdirAll(path, 0o777); err != nil {
		return nil, cannotSave(err)
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, cannotSave(err)
	}
	return &Dir{
		root: root, fail: fail,
		seed: maphash.MakeSeed(), taken: map[uint64]int{}, copies: map[weak.Pointer[job.Job]]int{},
	}, nil
}

func cannotSave(err error) error {
	return hint.Errorf("give --output-dir a directory that you may write, on a disk with room",
		"cannot save job output: %w", err)
}

// Close releases the directory.
func (d *Dir) Close() { d.root.Close() }

// Enrol tells jobs of one name apart, by their order. Give it the jobs that a
// resume skips too, so that the others keep their files' names.
func (d *Dir) Enrol(jobs ...*job.Job) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, j := range jobs {
		stem := stemOf(j)
		if runtime.GOOS == "darwin" { // Its usual file system ignores case.
			stem = strings.ToLower(stem)
		}
		key := maphash.String(d.seed, stem)
		d.taken[key]++
		if d.taken[key] > 1 {
			d.copies[weak.Make(j)] = d.taken[key]
		}
	}
}

func (d *Dir) stem(j *job.Job) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.copies) > 0 {
		if number := d.copies[weak.Make(j)]; number > 0 {
			return fmt.Sprint(stemOf(j), mark, number)
		}
	}
	return stemOf(j)
}

// Begin empties the files for an attempt of a job, counted from 1.
func (d *Dir) Begin(j *job.Job, attempt int) (stdout, stderr *File) {
	stem := d.stem(j)
	if attempt == 1 {
		d.removeOldAttempts(stem)
		_ = d.root.Remove(runlog.ExcerptPath(stem + stdoutSuffix)) // Usually there is none.
	}
	return d.create(stem + stdoutSuffix), d.create(stem + stderrSuffix)
}

// Continue returns the files of an attempt that an earlier run has begun.
func (d *Dir) Continue(j *job.Job) (stdout, stderr *File) {
	stem := d.stem(j)
	return d.file(stem+stdoutSuffix, 0), d.file(stem+stderrSuffix, 0)
}

// removeOldAttempts keeps an earlier run's failures from passing for this one's.
func (d *Dir) removeOldAttempts(stem string) {
	for attempt := 1; d.root.Remove(attemptStem(stem, attempt)+stdoutSuffix) == nil; attempt++ {
		_ = d.root.Remove(attemptStem(stem, attempt) + stderrSuffix) // The user may have removed it.
	}
}

func attemptStem(stem string, attempt int) string { return fmt.Sprint(stem, mark, "attempt", attempt) }

// Keep returns the paths of the output of an attempt that has ended, or empty
// ones if it has none. It first sets aside a failure that the job's next attempt
// would erase. Call it before that attempt begins, as often as needed.
func (d *Dir) Keep(event runner.Event[job.Entry]) (stdout, stderr string) {
	if event.Attempt == 0 || event.Status == runner.Skipped || event.UpToDate && !event.Cached {
		return "", ""
	}
	stem := d.stem(event.Value.Job)
	kept := stem
	switch {
	case event.Final || event.Status == runner.OK:
	case event.Value.Repeats(): // Each tick counts its attempts anew.
		kept = attemptStem(stem+mark+event.Start.UTC().Format("20060102T150405.000Z"), event.Attempt)
	default:
		kept = attemptStem(stem, event.Attempt)
	}
	return d.move(stem+stdoutSuffix, kept+stdoutSuffix), d.move(stem+stderrSuffix, kept+stderrSuffix)
}

// KeepExcerpt writes what a report is to show of the failure whose stdout Keep has put at that path.
func (d *Dir) KeepExcerpt(stdout, text string) {
	_, _ = d.create(runlog.ExcerptPath(filepath.Base(stdout))).Write([]byte(text)) // It reports its own errors.
}

func (d *Dir) move(from, to string) (path string) {
	if from != to {
		if err := d.root.Rename(from, to); err != nil && !errors.Is(err, fs.ErrNotExist) {
			d.fail(cannotSave(err))
		}
	}
	if _, err := d.root.Lstat(to); err != nil {
		return ""
	}
	return filepath.Join(d.root.Name(), to)
}

// File takes one stream of one attempt. It is open only during a write, so that
// it takes no descriptor from those that limit how many jobs can run.
type File struct {
	dir    *Dir
	name   string
	broken bool
}

func (d *Dir) create(name string) *File { return d.file(name, os.O_TRUNC) }

func (d *Dir) file(name string, flags int) *File {
	f := &File{dir: d, name: name}
	f.write(os.O_CREATE|flags, nil)
	return f
}

// Write never fails: an error goes to the directory's owner, and shows in Broken.
func (f *File) Write(chunk []byte) (int, error) {
	if !f.broken {
		f.write(os.O_APPEND, chunk)
	}
	return len(chunk), nil
}

// Broken reports whether some output is missing from the file.
func (f *File) Broken() bool { return f.broken }

func (f *File) write(flags int, chunk []byte) {
	file, err := f.open(flags)
	if err == nil {
		if len(chunk) > 0 {
			_, err = file.Write(chunk)
		}
		err = cmp.Or(err, file.Close())
	}
	if err == nil {
		return
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	f.broken = true
	f.dir.fail(cannotSave(fmt.Errorf("%s: %w", filepath.Join(f.dir.root.Name(), f.name), err)))
}

// open waits out a job that is being started, which may briefly hold the last descriptors.
func (f *File) open(flags int) (*os.File, error) {
	const pause, longestWait = 5 * time.Millisecond, 2 * time.Second
	for waited := time.Duration(0); ; waited += pause {
		file, err := f.dir.root.OpenFile(f.name, os.O_WRONLY|flags, 0o666)
		if !errors.Is(err, syscall.EMFILE) || waited >= longestWait {
			return file, err
		}
		time.Sleep(pause)
	}
}
