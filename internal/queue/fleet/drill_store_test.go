package fleet_test

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"github.com/taskq/taskq/internal/dev/redistest"
)

// lockTheFile locks the queue's file as a backup might. Closing the result unlocks it.
func (f *fleet) lockTheFile() *os.File {
	file, err := os.Open(f.address)
	f.check(err)
	f.check(syscall.Flock(int(file.Fd()), syscall.LOCK_EX))
	f.Cleanup(func() { file.Close() })
	return file
}

func TestDrillFileLockHeld(t *testing.T) {
	l := onFile(t).ledger()
	workers := l.workers(2, "-j4", lease())
	l.addJobs(2, untilReleased)
	l.addJobs(size(10, 200), "sleep 0.1")
	l.awaitCount("end", 1)
	lock := l.lockTheFile()
	holder := "another process"
	if runtime.GOOS == "linux" {
		holder = fmt.Sprint("process ", os.Getpid())
	}
	add := l.start("add", recorded(":"))
	add.awaitSaying(holder)
	workers[0].awaitSaying(holder)
	if *long { // a command gives up after 30 s, which is more than two leases
		add.want(3, "cannot lock the queue")
	}
	lock.Close()
	l.awaitCount("end", len(l.added)-2)
	l.write("release", "")
	l.auditReruns(0)
}

func TestCtrlZNeverKeepsTheFileLocked(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("a process's state is read from /proc")
	}
	f := onFile(t)
	f.write("jobs", strings.Repeat(":\n", 2000))
	f.run("add", "-f", "jobs", "--format=lines")
	worker := f.worker("-j4")
	file, err := os.Open(f.address)
	f.check(err)
	defer file.Close()
	locked := func() bool {
		defer syscall.Flock(int(file.Fd()), syscall.LOCK_UN) //nolint:errcheck // it fails only for a closed file
		return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil
	}
	for range 5 {
		for deadline := time.Now().Add(patience()); !locked(); time.Sleep(100 * time.Microsecond) {
			if time.Now().After(deadline) {
				t.Fatal("the worker never takes the lock")
			}
		}
		worker.signal(syscall.SIGTSTP)
		f.await("the worker to stop", func() bool {
			return strings.Contains(f.read(fmt.Sprintf("/proc/%d/stat", worker.Process.Pid)), ") T ")
		})
		if locked() {
			t.Fatal("the worker has stopped with the file locked")
		}
		worker.signal(syscall.SIGCONT)
	}
}

func TestDrillRedisFull(t *testing.T) {
	t.Parallel()
	l := newFleet(t, redistest.Start(t).URL()).ledger()
	worker := l.worker("-j4", lease())
	l.addJobs(2, untilReleased+"; seq 1000")
	l.addJobs(size(10, 1000), "sleep 0.02")
	l.awaitCount("end", 1)
	server := redistest.Client(t, l.address)
	l.check(server.ConfigSet(t.Context(), "maxmemory", "1").Err())
	l.start("add", "true").want(3, "is full: OOM command not allowed when used memory > 'maxmemory'.\n")
	if *long { // A remote run tries for a whole lease.
		l.start("run", "--remote", "-c", "true").want(3, "is full")
	}
	l.write("release", "")
	l.auditReruns(0)
	if logs := l.run("logs", l.added[0]); !strings.HasSuffix(logs, "\n1000\n") {
		t.Errorf("logs: %.100q", logs)
	}
	if !strings.Contains(l.run("workers"), worker.name()) || strings.Contains(worker.said(), "full") {
		t.Error("the worker's heartbeats or results were refused")
	}
	l.run("rm", l.added[0]) // Room can still be made.
}

func TestAWorkerWarnsWhenItsDataIsWipedAndWorksOn(t *testing.T) {
	t.Parallel()
	f := newFleet(t, redistest.Start(t).URL())
	workers := f.workers(2)
	f.run("add", sleeper)
	pid := f.awaitFile("pid")
	f.check(redistest.Client(t, f.address).FlushAll(t.Context()).Err())
	for _, worker := range workers {
		worker.awaitSaying("warning: the pool's data is gone")
	}
	f.awaitEnd(pid)
	f.run("wait", strings.TrimSpace(f.run("add", "true")))
}

// damage cuts a job's stored record short, behind the store's back.
func (f *fleet) damage(name string) {
	if strings.HasPrefix(f.address, "redis:") {
		server, key := redistest.Client(f, f.address), "taskq:{default}:job:"+name
		record := server.HGet(f.Context(), key, "record").Val()
		f.check(server.HSet(f.Context(), key, "record", record[:len(record)/2]).Err())
		return
	}
	db, err := bbolt.Open(f.address, 0o600, nil)
	f.check(err)
	defer db.Close()
	f.check(db.Update(func(tx *bbolt.Tx) error {
		jobs := tx.Bucket([]byte("default/jobs"))
		record := jobs.Get([]byte(name))
		return jobs.Put([]byte(name), bytes.Clone(record[:len(record)/2]))
	}))
}

func TestDrillDamagedRecords(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		l := f.ledger()
		f.run("add", "--name=ready", "true")
		f.run("add", "--name=repeating", "--every=100ms", "true")
		l.addJobs(size(10, 1000), ":")
		damaged := []string{"ready", "repeating"}
		for _, name := range damaged {
			f.damage(name)
		}
		worker := f.worker("-j4")
		l.awaitCount("end", len(l.added))
		for _, name := range damaged {
			worker.awaitSaying(`"` + name + `"`)
			f.wantState(name, "damaged")
			f.start("status").want(1, "ls --state=damaged")
			f.run("rm", name)
		}
		l.auditReruns(0)
	})
}
