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
	"syscall"
	"time"

	"github.com/taskq/taskq/internal/files/tree"
)

// storeDir is a Store's layout on disk: PARENT/worker-N/files/DIGEST. Each process locks
// the first N that is free, so one that is restarted finds its blobs again.
type storeDir struct {
	parent, path string
	// lock is nil until acquire has succeeded.
	lock *os.File
	// temporary is the directory to remove at the end, for a user who has no cache directory.
	temporary string
}

func (d *storeDir) blobs() string                    { return d.path + "/files" }
func (d *storeDir) scratch() string                  { return d.path + "/jobs" }
func (d *storeDir) pathOf(digest tree.Digest) string { return d.blobs() + "/" + digest.String() }

func (d *storeDir) acquire() error {
	if d.parent == "" {
		caches, err := os.UserCacheDir()
		if err != nil {
			caches, err = os.MkdirTemp("", "taskq-cache-")
			d.temporary = caches
		}
		if err != nil {
			return err
		}
		d.parent = filepath.Join(caches, "taskq")
	}
	parent, err := filepath.Abs(d.parent)
	for number := 1; d.lock == nil && err == nil; number++ {
		d.path = filepath.Join(parent, "worker-"+strconv.Itoa(number))
		if err = os.MkdirAll(d.blobs(), 0o700); err == nil {
			d.lock, err = tryLock(os.Open(d.path))
		}
	}
	if err == nil {
		_ = RemoveAll(d.scratch()) // A process that was killed has left them. Any that stay do no harm.
	}
	return err
}

func (d *storeDir) close() {
	if d.lock != nil {
		d.lock.Close()
	}
	if d.temporary != "" {
		_ = RemoveAll(d.temporary) // The process is ending, and has nowhere to report an error.
	}
}

// list returns the blobs on disk, the oldest first.
func (d *storeDir) list() (blobs []Blob) {
	entries, _ := os.ReadDir(d.blobs()) // What cannot be listed is fetched again.
	var infos []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && tree.ParseDigest(info.Name()) != (tree.Digest{}) {
			infos = append(infos, info)
		}
	}
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, info := range infos {
		blobs = append(blobs, Blob{tree.ParseDigest(info.Name()), info.Size()})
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
