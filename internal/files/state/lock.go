package state

import (
	"context"
	"errors"
	"hash/fnv"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const lockFile = "lock"

// locks are single bytes of one file, which the system frees when the process ends.
type locks struct {
	open sync.Once
	file *os.File
	// held has the offsets that this process has locked, since the system lets it lock one twice.
	held sync.Map
}

// Prepare makes the directory and its lock file. Where it cannot, Lock holds only within this process.
func (d *Dir) Prepare() {
	d.locks.open.Do(func() {
		if d.Writable() || d.Create() == nil {
			d.locks.file, _ = os.OpenFile(filepath.Join(d.path, lockFile), os.O_RDWR|os.O_CREATE, 0o666)
		}
	})
}

// Lock waits until nobody else has locked the name, or ctx ends. It calls onWait once if it has to wait.
func (d *Dir) Lock(ctx context.Context, name string, onWait func()) (unlock func(), err error) {
	d.Prepare()
	sum := fnv.New64a()
	sum.Write([]byte(name))
	offset, onWait := int64(sum.Sum64()>>2), sync.OnceFunc(onWait)
	for !d.locks.try(offset) {
		onWait()
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(20 * time.Millisecond):
		}
	}
	return func() {
		_ = d.locks.set(offset, unix.F_UNLCK) // It fails only where the lock did.
		d.locks.held.Delete(offset)
	}, nil
}

// try also succeeds on a file system that has no locks.
func (l *locks) try(offset int64) bool {
	if _, isHeld := l.held.LoadOrStore(offset, true); isHeld {
		return false
	}
	if err := l.set(offset, unix.F_WRLCK); errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		l.held.Delete(offset)
		return false
	}
	return true
}

func (l *locks) set(offset int64, kind int16) error {
	return unix.FcntlFlock(l.file.Fd(), unix.F_SETLK, &unix.Flock_t{Type: kind, Start: offset, Len: 1})
}

// Close follows the last use of the directory.
func (d *Dir) Close() {
	d.Trim()
	if d.locks.file != nil {
		d.locks.file.Close()
	}
}
