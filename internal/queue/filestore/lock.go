package filestore

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/taskq/taskq/internal/exec/signals"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/text/hint"
)

const (
	lockTimeout = 30 * time.Second
	// noteLockAfter is far longer than any step holds the lock.
	noteLockAfter = 2 * time.Second
)

// lock opens the file and takes bbolt's lock ahead of it, since bbolt would try
// only every 50 ms. Ctrl-Z waits for unlock: a stopped holder would stop every pool.
func (s *Store) lock(ctx context.Context, write bool) (file *os.File, unlock func(), err error) {
	noted := false
	for began := time.Now(); ; {
		file, unlock, err = s.tryLock(write)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return file, unlock, err
		}
		waited := time.Since(began)
		if ctx.Err() != nil || waited > lockTimeout {
			return nil, nil, hint.Errorf("resume or end that process",
				"cannot lock the queue at %s: it is held by %s", s.path, s.holder())
		}
		if waited > noteLockAfter && !noted {
			noted = true
			queue.Note(ctx, "waiting for the queue at "+s.path+", which is locked by "+s.holder())
		}
		time.Sleep(min(500*time.Microsecond+waited/100, 10*time.Millisecond))
	}
}

// tryLock fails with EWOULDBLOCK if the lock is held.
func (s *Store) tryLock(write bool) (file *os.File, unlock func(), err error) {
	mode, kind := os.O_RDONLY, syscall.LOCK_SH
	if write {
		mode, kind = os.O_RDWR, syscall.LOCK_EX
	}
	file, err = os.OpenFile(s.path, mode, 0)
	if err != nil {
		return nil, nil, s.unusable(err)
	}
	allowSuspending := signals.PostponeSuspend()
	unlock = func() {
		file.Close()
		allowSuspending()
	}
	err = syscall.Flock(int(file.Fd()), kind|syscall.LOCK_NB)
	if err == nil && s.wasReplaced(file) {
		err = syscall.EWOULDBLOCK
	}
	if err != nil {
		unlock()
		return nil, nil, hint.Errorf("keep the file on a local disk", "cannot lock the queue at %s: %w", s.path, err)
	}
	return file, unlock, nil
}

// wasReplaced reports whether another file took the path before this one was locked.
func (s *Store) wasReplaced(file *os.File) bool {
	locked, errLocked := file.Stat()
	named, errNamed := os.Stat(s.path)
	return cmp.Or(errLocked, errNamed) == nil && !os.SameFile(locked, named)
}

// holder names the processes that have the file locked, as far as Linux's /proc
// shows them. It looks at their descriptors: /proc/locks names the process that
// took a lock, which may have passed it on and gone.
func (s *Store) holder() string {
	path, _ := filepath.EvalSymlinks(s.path) // If that fails, nothing matches.
	descriptors, _ := filepath.Glob("/proc/[0-9]*/fd/*")
	var holders []string
	for _, descriptor := range descriptors {
		if target, err := os.Readlink(descriptor); err != nil || target != path {
			continue
		}
		info, _ := os.ReadFile(strings.Replace(descriptor, "/fd/", "/fdinfo/", 1))
		if bytes.Contains(info, []byte("FLOCK")) {
			holders = append(holders, describeProcess(strings.Split(descriptor, "/")[2]))
		}
	}
	if len(holders) == 0 {
		return "another process"
	}
	return strings.Join(slices.Compact(holders), " and ")
}

// describeProcess leaves out the arguments, which may hold secrets.
func describeProcess(pid string) string {
	name, _ := os.ReadFile("/proc/" + pid + "/comm")
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	description := string(bytes.TrimSpace(name))
	if bytes.Contains(status, []byte("State:\tT")) {
		description += ", stopped"
	}
	return fmt.Sprintf("process %s (%s)", pid, description)
}
