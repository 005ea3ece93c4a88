package filestore

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/taskq/taskq/internal/queue"
)

// heartbeats is the prefix of the paths of a pool's heartbeat files, which lie beside
// the queue. Each is empty, and tells when its worker was last alive without the
// queue's lock or a write to the queue.
//
// It tells that in two ways. The worker locks a range of it, as long as the time is
// in microseconds. That writes nothing to the disk, and falls behind if the worker
// is frozen, but it goes with the process. So a worker that has jobs also sets the
// file's modification time, which keeps them from others for a lease after its death.
type heartbeats string

// heartbeatMode lets whoever shares the queue see the lock, which takes an open file.
const heartbeatMode = 0o644

func heartbeatsOf(path, pool string) heartbeats {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return heartbeats(path + ".worker." + pool + ".")
}

func (h heartbeats) path(worker string) string { return string(h) + url.PathEscape(worker) }

func (h heartbeats) touch(worker string, now time.Time) error {
	return os.Chtimes(h.path(worker), now, now)
}

// last is zero if the worker has no file.
func (h heartbeats) last(worker string) time.Time {
	info, err := os.Stat(h.path(worker))
	if err != nil {
		return time.Time{}
	}
	if locked := lockedTime(h.path(worker)); locked.After(info.ModTime()) {
		return locked
	}
	return info.ModTime()
}

func (h heartbeats) forget(worker string) {
	_ = os.Remove(h.path(worker)) // One that stays means nothing without its worker's row.
	_ = os.Remove(h.path(worker) + presenceSuffix)
}

// ownHeartbeats keeps the files of this process's workers open, and so locked.
type ownHeartbeats struct {
	mu    sync.Mutex
	files map[string]*os.File // by path
}

func (o *ownHeartbeats) beat(h heartbeats, worker queue.Worker, now time.Time) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	file, err := o.open(h.path(worker.Name))
	if err != nil {
		return err
	}
	if err := lockTime(file, now); err != nil || worker.Running > 0 {
		return h.touch(worker.Name, now)
	}
	return nil
}

// open makes the file again if it has been removed, as it is once its worker counts as dead.
func (o *ownHeartbeats) open(path string) (*os.File, error) {
	if file := o.files[path]; file != nil {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return file, err
		}
		file.Close()
		delete(o.files, path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, heartbeatMode)
	if err != nil {
		return nil, err
	}
	_ = file.Chmod(heartbeatMode) // It only undoes the umask, for other users' sake.
	o.files[path] = file
	return file, nil
}

func (o *ownHeartbeats) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, file := range o.files {
		file.Close()
	}
	clear(o.files)
}
