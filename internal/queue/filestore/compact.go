package filestore

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"go.etcd.io/bbolt"
)

const (
	// A smaller file is not worth compacting.
	compactFrom = 1 << 20
	// mostToCopy bounds the time for which a compaction holds the lock.
	mostToCopy = 16 << 20
)

// compactIfSparse puts a copy in the place of a file that is three quarters empty,
// since bbolt uses free pages again but never gives them back. The caller holds
// the lock. After an error the file is as it was.
func compactIfSparse(db *bbolt.DB, file *os.File, path string) error {
	info, err := file.Stat()
	if err != nil || info.Size() < compactFrom {
		return err
	}
	stats := db.Stats()
	used := -int64(stats.FreePageN+stats.PendingPageN) * int64(db.Info().PageSize)
	err = db.View(func(tx *bbolt.Tx) error {
		used += tx.Size()
		return nil
	})
	owner := info.Sys().(*syscall.Stat_t)
	if err != nil || used > min(mostToCopy, info.Size()/4) || owner.Nlink > 1 {
		return err
	}
	path, err = filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	// The name is fixed, so that a copy which a KILL left behind is the next one's to remove.
	name := path + ".compacting"
	_ = os.Remove(name) // If it stays, creating it fails.
	defer os.Remove(name)
	// The copy stays locked until its new name is on the disk.
	compact, err := bbolt.Open(name, info.Mode().Perm(), &bbolt.Options{
		OpenFile: func(name string, flags int, mode os.FileMode) (*os.File, error) {
			return os.OpenFile(name, flags|os.O_EXCL, mode)
		},
	})
	if err != nil {
		return err
	}
	defer compact.Close()
	err = errors.Join(os.Chown(name, int(owner.Uid), int(owner.Gid)), os.Chmod(name, info.Mode().Perm()),
		bbolt.Compact(compact, db, 0))
	if err != nil {
		return err
	}
	if err := os.Rename(name, path); err != nil {
		return err
	}
	return syncDirectoryOf(path)
}

func syncDirectoryOf(path string) error {
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
