// Package state keeps what taskq remembers between runs, in a directory named
// .taskq. It is only a cache: whatever is missing or damaged reads as nothing.
// It knows nothing of what its files mean.
package state

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// DirName is the name of the directory.
const DirName = ".taskq"

const (
	// mostBytes bounds the directory, with each file counted in whole blocks.
	mostBytes = 1 << 30
	blockSize = 4096
	// trimEvery is how many bytes are written between two looks at the size.
	trimEvery = mostBytes / 16
)

// Dir is a .taskq directory, which need not exist. Any number of goroutines and
// processes may use it at once.
type Dir struct {
	path    string
	limit   int64
	written atomic.Int64
	locks   locks
}

// In returns the .taskq of the directory parent. It touches no file.
func In(parent string) *Dir {
	return &Dir{path: filepath.Join(parent, DirName), limit: mostBytes}
}

// Beside returns the .taskq beside a jobfile, or with "" that of the current directory.
func Beside(jobfile string) *Dir {
	if info, err := os.Stat(jobfile); err != nil || !info.Mode().IsRegular() {
		return In(".") // A pipe, such as /dev/fd/63, has no place of its own.
	}
	return In(filepath.Dir(jobfile))
}

// Path is where the directory is, or would be.
func (d *Dir) Path() string { return d.path }

// Writable reports whether the directory exists and can be changed.
func (d *Dir) Writable() bool { return unix.Access(d.path, unix.W_OK|unix.X_OK) == nil }

// Read returns what Write stored under name, or nil.
func (d *Dir) Read(name string) []byte {
	stored, err := readFile(d.path + "/" + name)
	if err != nil || len(stored) < crc32.Size {
		return nil
	}
	data, sum := stored[crc32.Size:], binary.BigEndian.Uint32(stored)
	if crc32.ChecksumIEEE(data) != sum {
		return nil
	}
	return data
}

// readFile is os.ReadFile in four system calls where that takes ten. A run with nothing to do mostly reads these files.
func readFile(path string) ([]byte, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return nil, err
	}
	data := make([]byte, min(stat.Size, mostBytes))
	n, err := unix.Read(fd, data) // The checksum exposes a short read.
	return data[:max(n, 0)], err
}

// Write replaces a file, whole or not at all, and makes the directory if need
// be. It does not sync: the checksum exposes what a power cut leaves.
func (d *Dir) Write(name string, data []byte) error {
	stored := append(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(data)), data...)
	temporary := filepath.Join(d.path, "temporary-"+rand.Text())
	err := os.WriteFile(temporary, stored, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.Join(d.Create(), os.WriteFile(temporary, stored, 0o600))
	}
	if err == nil {
		err = os.Rename(temporary, filepath.Join(d.path, name))
	}
	if err != nil {
		os.Remove(temporary)
		return err
	}
	if d.written.Add(room(int64(len(stored)))) > trimEvery {
		d.Trim()
	}
	return nil
}

// Create makes the directory, for a caller that keeps a directory of its own in it.
func (d *Dir) Create() error {
	if err := os.Mkdir(d.path, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return d.hideFromGit()
}

const gitignore = ".gitignore"

func (d *Dir) hideFromGit() error {
	return os.WriteFile(filepath.Join(d.path, gitignore), []byte("*\n"), 0o666)
}

// RemoveIfEmpty undoes Create.
func (d *Dir) RemoveIfEmpty() {
	if entries, _ := os.ReadDir(d.path); len(entries) == 1 && entries[0].Name() == gitignore {
		d.Remove(gitignore)
		os.Remove(d.path)
	}
}

// Remove forgets a file.
func (d *Dir) Remove(name string) { os.Remove(filepath.Join(d.path, name)) }

// Trim removes the oldest files until the rest are within the bound. Call it
// after the last Write; if there was none, it does nothing.
func (d *Dir) Trim() {
	if d.written.Swap(0) == 0 {
		return
	}
	entries, _ := os.ReadDir(d.path)
	files, total, hidden := make([]fs.FileInfo, 0, len(entries)), int64(0), false
	for _, entry := range entries {
		info, err := entry.Info()
		switch {
		case err != nil, entry.Name() == lockFile:
		case entry.Name() == gitignore:
			hidden = info.Size() > 0
		default:
			files, total = append(files, info), total+room(info.Size())
		}
	}
	if !hidden { // Someone else made the directory, or a KILL came right after Mkdir.
		_ = d.hideFromGit()
	}
	if total <= d.limit {
		return
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for ; total > d.limit; files = files[1:] {
		d.Remove(files[0].Name())
		total -= room(files[0].Size())
	}
}

func room(size int64) int64 { return (size/blockSize + 1) * blockSize }
