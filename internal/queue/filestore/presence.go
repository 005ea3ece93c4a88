package filestore

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// presenceSuffix ends the name of a file that a worker keeps locked. The system
// frees the lock when the worker's processes are gone, and at no other time.
const presenceSuffix = ".lock"

// Present makes a worker count as alive for as long as any process has the
// returned file open, whatever its lease. It must come before its first Beat.
func (s *Store) Present(worker string) (*os.File, error) {
	path := s.heartbeats.path(worker) + presenceSuffix
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, heartbeatMode)
	if err != nil {
		return nil, err
	}
	_ = file.Chmod(heartbeatMode) // It only undoes the umask, for other users' sake.
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(path))
	}
	return file, nil
}

// present asks the system whether a worker exists. That is not known for one that never called Present.
func (h heartbeats) present(worker string) (present, known bool) {
	file, err := os.Open(h.path(worker) + presenceSuffix)
	if err != nil {
		return false, false
	}
	defer file.Close()
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB)
	present = errors.Is(err, syscall.EWOULDBLOCK)
	return present, present || err == nil
}

// hasLostWorker reports whether a worker has gone since the latest heartbeat. It says so once.
func (s *Store) hasLostWorker() bool {
	others := s.others.Load()
	isGone := func(worker string) bool {
		present, known := s.heartbeats.present(worker)
		return known && !present
	}
	return others != nil && slices.ContainsFunc(*others, isGone) && s.others.CompareAndSwap(others, nil)
}
