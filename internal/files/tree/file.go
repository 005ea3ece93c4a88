package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// File is a regular file, seen through any links. A link that leads nowhere, or
// to a directory that another link has led to, is a File with fs.ModeSymlink.
type File struct {
	// Path is clean, and relative to the set's directory unless its pattern is absolute.
	Path string
	Mode fs.FileMode
	Stamp
}

// Sorted sorts files by path, in place, and keeps one of each.
func Sorted(files []File) []File {
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(files, func(a, b File) bool { return a.Path == b.Path })
}

// Stamp is what the system changes when a file is written. Times are in Unix nanoseconds.
type Stamp struct {
	Size, Modified, Changed int64
	Inode                   uint64
}

// IsSettled reports whether a write after now must change the stamp. File times
// move in steps: of a few milliseconds, or on some file systems of one or two seconds.
func (s Stamp) IsSettled(now time.Time) bool {
	step := 50 * time.Millisecond
	if s.Changed%int64(time.Second) == 0 {
		step += 2 * time.Second
	}
	return max(s.Modified, s.Changed) < now.Add(-step).UnixNano()
}

// Dir is the directory that the paths of files are relative to. The zero value is the current one.
type Dir struct {
	path string
	// root is nil if files may lie outside.
	root *os.Root
}

// Confined returns a Dir that opens no file outside root, not even through a link.
func Confined(root *os.Root) Dir { return Dir{root.Name(), root} }

// Locate returns a file's path from the current directory.
func (d Dir) Locate(file string) string {
	if d.path == "" || filepath.IsAbs(file) {
		return file
	}
	return d.path + "/" + file // Join would take the .. of a linked directory for its parent.
}

// Open opens a file for reading.
func (d Dir) Open(file string) (*os.File, error) {
	// Without O_NONBLOCK, a pipe that has replaced the file would block for ever.
	const flags = os.O_RDONLY | syscall.O_NONBLOCK
	if d.root != nil {
		return d.root.OpenFile(file, flags, 0)
	}
	return os.OpenFile(d.Locate(file), flags, 0)
}

// ErrEscapes is what Explain makes of an os.Root's refusal to follow a link.
var ErrEscapes = errors.New("leaves the job's directory, through a link")

// Explain words an error so that it names the file once, whichever call has failed. Nil stays nil.
func Explain(file string, err error) error {
	errno, isErrno := errors.AsType[syscall.Errno](err)
	switch {
	case err == nil:
		return nil
	case isErrno:
		err = errno
	case strings.HasSuffix(err.Error(), "path escapes from parent"): // Package os does not export this error.
		return fmt.Errorf("%s %w", file, ErrEscapes)
	}
	return fmt.Errorf("%s: %w", file, err)
}
