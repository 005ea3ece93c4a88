package proc

import (
	"encoding/binary"
	"math"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	watchdogName = "taskq-watchdog"
	// leaseMargin is how near its end a lease may have been acted on by the
	// watchdog before the extension reached it.
	leaseMargin = 100 * time.Millisecond
)

// lease is the time until which commands may run. Another process enforces it,
// since this one may be frozen.
type lease struct {
	watchdog *helper

	mu        sync.Mutex
	deadline  time.Time
	lastLapse time.Time
}

func (l *lease) extend(deadline time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	// The deadline goes as a reading of a clock that both processes share, and
	// that is read first: a freeze anywhere in here can only bring it forward.
	_ = binary.Write(l.watchdog.stdin, binary.BigEndian, systemClock()+time.Until(deadline))
	if now := time.Now(); now.Add(leaseMargin).After(l.deadline) {
		l.lastLapse = now
	}
	l.deadline = deadline
}

// lapsedSince reports whether the lease has been out at any time after start.
// Without a lease, it never is.
func (l *lease) lapsedSince(start time.Time) bool {
	if l == nil {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lastLapse.After(start) || !time.Now().Before(l.deadline)
}

func systemClock() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // It fails only for an unknown clock.
	return time.Duration(now.Nano())
}

// watchLease is the watchdog's main function. It reads deadlines until its
// stdin ends, and kills the groups in the table while the latest is past.
func watchLease() {
	signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	table := os.NewFile(helperFile, "groups")
	var deadline atomic.Int64
	expiry := time.NewTimer(math.MaxInt64)
	go func() { // It ends with the process.
		for range expiry.C {
			if left := time.Duration(deadline.Load()) - systemClock(); left > 0 {
				expiry.Reset(left)
				continue
			}
			killListed(table)
			// This repeats, since a taskq that was frozen may start a command before it knows.
			expiry.Reset(leaseMargin)
		}
	}()
	var next int64
	for binary.Read(os.Stdin, binary.BigEndian, &next) == nil {
		deadline.Store(next)
		expiry.Reset(0)
	}
}

func killListed(table *os.File) {
	trees, now := readTrees(table), time.Now()
	for _, t := range trees {
		signalGroup(t.group, syscall.SIGKILL)
	}
	scanner := scanner{running: func() []tree { return trees }}
	for _, t := range trees {
		scanner.scan(&t, now)
		if len(t.strays) > 0 {
			t.kill(&scanner)
		}
	}
}
