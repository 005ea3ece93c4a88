package outdir

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// File takes one stream of one attempt. It is open only during a write, so that
// it takes no descriptor from those that limit how many jobs can run.
type File struct {
	dir    *Dir
	name   string
	broken bool
}

func (d *Dir) create(name string) *File {
	f := &File{dir: d, name: name}
	f.write(os.O_CREATE|os.O_TRUNC, nil)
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

// open outwaits a job that is being started, which may briefly hold the last descriptors.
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
