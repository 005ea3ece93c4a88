package console

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/taskq/taskq/internal/text/phrase"
)

// roster is a file by which a pool's workers on this machine are found. Each locks
// the byte at its process ID, so the system says who they are, and never names a
// process that has ended. While it takes jobs, it also locks the byte at takersFrom
// past that. Whoever starts a detached worker locks byte 0 meanwhile.
type roster struct{ *os.File }

const (
	rosterPoll       = 20 * time.Millisecond
	takersFrom int64 = 1 << 32
)

// openRoster puts it beside a queue file, or for a server beside the user's own.
func (c Connection) openRoster() (roster, error) {
	path, err := filepath.EvalSymlinks(c.Address)
	if err != nil {
		path = c.Address
	}
	if c.withPasswords != "" {
		own, err := filePath("")
		if err != nil {
			return roster{}, err
		}
		path = filepath.Join(filepath.Dir(own), fmt.Sprintf("server-%.8x", sha256.Sum256([]byte(c.Address))))
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return roster{}, err
	}
	file, err := os.OpenFile(path+".workers."+c.Pool, os.O_RDWR|os.O_CREATE, 0o600)
	return roster{file}, err
}

// lock lasts until the file is closed.
func (r roster) lock(at int64, command int) error {
	return syscall.FcntlFlock(r.Fd(), command, &syscall.Flock_t{Type: syscall.F_WRLCK, Start: at, Len: 1})
}

func (r roster) unlock(at int64) error {
	return syscall.FcntlFlock(r.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_UNLCK, Start: at, Len: 1})
}

// workers returns the process IDs of those that hold a byte from first up to end.
// One in a container that this process cannot see into is left out.
func (r roster) workers(first, end int64) (pids []int) {
	lock := syscall.Flock_t{Type: syscall.F_WRLCK, Start: first, Len: end - first}
	if first >= end || syscall.FcntlFlock(r.Fd(), syscall.F_GETLK, &lock) != nil || lock.Type == syscall.F_UNLCK {
		return nil
	}
	if lock.Pid > 0 {
		pids = []int{int(lock.Pid)}
	}
	return slices.Concat(r.workers(first, lock.Start), pids, r.workers(lock.Start+max(lock.Len, 1), end))
}

func (r roster) all() []int { return r.workers(1, math.MaxInt32) }

// takers leaves out the workers that only wait for their jobs to end.
func (r roster) takers() []int { return r.workers(takersFrom, takersFrom+math.MaxInt32) }

// enrol lists this process as a worker until leave is called, and among the takers until stopTaking is.
func (c Connection) enrol() (stopTaking, leave func()) {
	r, err := c.openRoster()
	if err != nil { // A service with no home works all the same, and is stopped by its manager.
		return func() {}, func() {}
	}
	pid := int64(os.Getpid())
	// Only a worker in another container can have these bytes.
	_, _ = r.lock(takersFrom+pid, syscall.F_SETLK), r.lock(pid, syscall.F_SETLK)
	return func() { _ = r.unlock(takersFrom + pid) }, func() { r.Close() }
}

// Detach starts taskq with args as a worker that outlives the terminal, unless the
// pool has one on this machine that takes jobs. It returns once there is one.
func (c *Console) Detach(args []string) error {
	r, err := c.Queue.openRoster()
	if err != nil {
		return err
	}
	defer r.Close()
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = r.lock(0, syscall.F_SETLKW)
	}
	if err != nil {
		return fmt.Errorf("cannot lock %s: %w", r.Name(), err)
	}
	if pids := r.takers(); len(pids) > 0 {
		c.note("pool %s already has a worker on this machine, process %d", c.Queue.Pool, pids[0])
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if len(r.all()) == 0 { // One that is shutting down may still write to it.
		flags |= os.O_TRUNC
	}
	log, err := os.OpenFile(r.Name()+".log", flags, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	earlier, _ := os.ReadFile(log.Name())
	child := exec.Command(self, args...)
	child.Stdout, child.Stderr, child.SysProcAttr = log, log, &syscall.SysProcAttr{Setsid: true}
	if err := child.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- child.Wait() }() // It ends with this process at the latest.
	for !slices.Contains(r.all(), child.Process.Pid) {
		select {
		case <-time.After(rosterPoll):
		case err := <-ended:
			if err == nil { // With --drain, it may be done already.
				return nil
			}
			said, _ := os.ReadFile(log.Name())
			said = bytes.TrimSpace(bytes.TrimPrefix(said, earlier))
			return fmt.Errorf("the worker did not start (%w): %s", err, said)
		}
	}
	c.note("started a worker, process %d; its log is %s", child.Process.Pid, log.Name())
	return nil
}

// StopWorkers sends TERM to the pool's workers on this machine, and waits until they have ended.
func (c *Console) StopWorkers() error {
	r, err := c.Queue.openRoster()
	if err != nil {
		return err
	}
	defer r.Close()
	pids := r.all()
	if len(pids) == 0 {
		c.note("pool %s has no worker on this machine", c.Queue.Pool)
		return nil
	}
	for _, pid := range pids {
		if err := syscall.Kill(pid, syscall.SIGTERM); err != nil && !errors.Is(err, syscall.ESRCH) {
			return fmt.Errorf("cannot stop the worker in process %d: %w", pid, err)
		}
	}
	c.note("waiting for %s to finish any running jobs; a second %s stops those",
		phrase.Count(len(pids), "worker"), c.suggestFlag("worker", "--stop"))
	for slices.ContainsFunc(r.all(), func(pid int) bool { return slices.Contains(pids, pid) }) {
		time.Sleep(rosterPoll)
	}
	return nil
}
