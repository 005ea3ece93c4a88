package cas

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/taskq/taskq/internal/files/tree"
)

const (
	blobsDir  = "files"
	totalFile = "size"
	// partial begins the name of a file that is being written.
	partial     = "partial-"
	entryPrefix = "entry-"
)

// storeDir is a Store's layout on disk. All processes share PARENT/files. One that needs
// temporary directories locks the first PARENT/worker-N that is free.
type storeDir struct {
	parent func() (string, error)
	// lock is nil until acquire has succeeded, and path is then what it locks.
	lock *os.File
	path string
	// temporary is the directory to remove at the end, for a user who has no cache directory.
	temporary string
}

// blobs is a path that cannot be made, if the parent is not known.
func (d *storeDir) blobs() string {
	parent, err := d.parent()
	if err != nil {
		parent = os.DevNull
	}
	return parent + "/" + blobsDir
}

func (d *storeDir) scratch() string                  { return d.path + "/jobs" }
func (d *storeDir) pathOf(digest tree.Digest) string { return d.blobs() + "/" + digest.String() }
func (d *storeDir) pathOfEntry(key tree.Digest) string {
	return d.blobs() + "/" + entryPrefix + key.String()
}

func (d *storeDir) locate(parent string) (string, error) {
	if parent != "" {
		return filepath.Abs(parent)
	}
	caches, err := os.UserCacheDir()
	if err != nil {
		caches, err = os.MkdirTemp("", "taskq-cache-")
		d.temporary = caches
	}
	return filepath.Join(caches, "taskq"), err
}

func (d *storeDir) acquire() error {
	parent, err := d.parent()
	for number := 1; d.lock == nil && err == nil; number++ {
		d.path = filepath.Join(parent, "worker-"+strconv.Itoa(number))
		if err = os.MkdirAll(d.path, 0o700); err == nil {
			d.lock, err = tryLock(os.Open(d.path))
		}
	}
	if err == nil {
		_ = RemoveAll(d.scratch()) // A process that was killed has left them. Any that stay do no harm.
		d.adopt(d.path)
	}
	return err
}

// adopt takes in the blobs that an earlier release kept in a worker's own directory.
func (d *storeDir) adopt(worker string) {
	old := filepath.Join(worker, blobsDir)
	entries, _ := os.ReadDir(old)
	for _, entry := range entries {
		if tree.ParseDigest(entry.Name()) != (tree.Digest{}) && os.MkdirAll(d.blobs(), 0o700) == nil {
			_ = os.Rename(filepath.Join(old, entry.Name()), filepath.Join(d.blobs(), entry.Name())) // Or it is a miss.
		}
	}
}

// adoptOldBlobs is adopt for every worker's directory that is not in use.
func (d *storeDir) adoptOldBlobs() {
	parent := filepath.Dir(d.blobs())
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if worker := filepath.Join(parent, entry.Name()); strings.HasPrefix(entry.Name(), "worker-") {
			if lock, _ := tryLock(os.Open(worker)); lock != nil {
				d.adopt(worker)
				lock.Close()
			}
		}
	}
}

func (d *storeDir) close() {
	if d.lock != nil {
		d.lock.Close()
	}
	if d.temporary != "" {
		_ = RemoveAll(d.temporary) // The process is ending, and has nowhere to report an error.
	}
}

// files returns the store's own files, the least recently used first.
func (d *storeDir) files() (infos []fs.FileInfo) {
	entries, _ := os.ReadDir(d.blobs()) // What cannot be listed is fetched again.
	for _, entry := range entries {
		isOwn := strings.HasPrefix(entry.Name(), partial) ||
			tree.ParseDigest(strings.TrimPrefix(entry.Name(), entryPrefix)) != tree.Digest{}
		if info, err := entry.Info(); err == nil && isOwn {
			infos = append(infos, info)
		}
	}
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	return infos
}

// list returns the blobs among them.
func (d *storeDir) list() (blobs []Blob) {
	for _, info := range d.files() {
		if digest := tree.ParseDigest(info.Name()); digest != (tree.Digest{}) {
			blobs = append(blobs, Blob{digest, info.Size()})
		}
	}
	return blobs
}

// modified is zero if the blob's file is missing, or has the wrong size.
func (d *storeDir) modified(blob Blob) time.Time {
	info, err := os.Stat(d.pathOf(blob.Digest))
	if err != nil || info.Size() != blob.Size {
		return time.Time{}
	}
	return info.ModTime()
}

// holds reports whether the blob is on disk and intact.
func (d *storeDir) holds(ctx context.Context, blob Blob) bool {
	file, err := os.Open(d.pathOf(blob.Digest))
	if err != nil {
		return false
	}
	defer file.Close()
	digest, size, err := tree.Copy(ctx, io.Discard, file)
	return err == nil && blob == Blob{digest, size}
}

// tryLock takes the result of an Open. It returns nil if another has the lock.
func tryLock(file *os.File, err error) (*os.File, error) {
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil {
		return file, nil
	}
	file.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, nil
	}
	return nil, err
}

// RemoveAll is os.RemoveAll that also removes read-only directories, such as Go makes for its modules.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700) // The second try reports what is still in the way.
		}
		return nil
	})
	return os.RemoveAll(dir)
}
