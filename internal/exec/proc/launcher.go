package proc

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sys/unix"

	"github.com/taskq/taskq/internal/exec/machine"
	"github.com/taskq/taskq/internal/text/shell"
)

// Options configure a Launcher.
type Options struct {
	// Grace is the time between the signal that stops a command and KILL.
	Grace time.Duration
	// Env is the environment of every command.
	Env []string
	// Leased makes commands run only until the time last given to Extend.
	Leased bool
	// Hold, if set, stays open after the death of this process until its commands have been killed.
	Hold *os.File
}

// Launcher runs commands, each in a process group of its own, and sees to it
// that none outlives taskq. Its methods may be called from any goroutine.
type Launcher struct {
	grace       time.Duration
	env         environment
	devNull     *os.File
	groups      groupTable
	guardian    *helper
	lease       *lease // nil unless Options.Leased
	reaper      reaper
	scanner     scanner
	outputGuess outputGuess
	late        lateOutput
	meters      meters
	lasting     lasting
	// fileLimit, if set, is the `ulimit -n` that spawn gives each command.
	fileLimit *unix.Rlimit
	// wideFeeds bounds the stdin pipes that are enlarged.
	wideFeeds *semaphore.Weighted
	// graceAllowed ends when Kill is called.
	graceAllowed context.Context
	endGrace     context.CancelFunc
	// threads bounds the goroutines that block their thread in a start, so that
	// the number of threads does not grow with the number of jobs.
	threads *semaphore.Weighted
	// starting is held, shared, from a fork until its group is in the table.
	starting sync.RWMutex
}

// MakeRoomFor tunes Go's runtime for so many commands at a time; zero is any
// number. A thread that forks keeps its processor until the child has executed,
// so spare processors keep the other slots moving.
func MakeRoomFor(slots int) {
	const mostProcessors = 8
	if want := min(cmp.Or(slots, mostProcessors)+2, mostProcessors); want > runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(want)
	}
}

// NewLauncher starts the guardian. Call Close when all commands have ended.
func NewLauncher(options Options) (*Launcher, error) {
	l := &Launcher{
		grace:     options.Grace,
		env:       newEnvironment(options.Env),
		threads:   semaphore.NewWeighted(int64(max(8, runtime.GOMAXPROCS(0)))),
		wideFeeds: semaphore.NewWeighted(mostWideFeeds),
	}
	l.late.room, l.late.ending = semaphore.NewWeighted(mostLate), make(chan time.Time)
	l.meters.countKills = machine.MemoryKills
	l.graceAllowed, l.endGrace = context.WithCancel(context.Background())
	if err := l.open(options.Leased, options.Hold); err != nil {
		l.Close()
		return nil, fmt.Errorf("cannot start the process that guards the jobs: %w", err)
	}
	return l, nil
}

func (l *Launcher) open(leased bool, hold *os.File) (err error) {
	l.devNull, err = openBlocking(os.DevNull)
	if err != nil {
		return err
	}
	l.groups.file, err = namelessFile()
	if err != nil {
		return err
	}
	l.scanner.running = l.groups.trees
	l.guardian, err = startHelper(shell.System, []string{"sh", "-c", guardianScript}, l.groups.file, l.devNull, hold)
	if err != nil {
		return err
	}
	l.fileLimit = inheritedFileLimit(l.guardian)
	if leased {
		l.lease = &lease{}
		l.lease.watchdog, err = startSelf(watchdogName, l.groups.file, l.devNull)
	}
	return err
}

// Run runs the command to its end and copies its output. When ctx ends, it
// stops the command's processes first.
func (l *Launcher) Run(ctx context.Context, command Command, streams Streams) Outcome {
	called := time.Now()
	child, outcome := l.startWhenPossible(ctx, &command, streams)
	if child == nil {
		return outcome
	}
	if streams.Lasting {
		l.lasting.add(child)
	}
	if streams.Started != nil {
		streams.Started()
	}
	outcome = l.await(ctx, child, &command, &streams)
	outcome.Waited = child.started.Sub(called)
	return outcome
}

// Extend moves the end of the lease. It needs Options.Leased.
func (l *Launcher) Extend(deadline time.Time) { l.lease.extend(deadline) }

// Close ends the launcher's own processes. No Run may be in progress.
func (l *Launcher) Close() {
	l.reaper.stop()
	if l.lease != nil {
		l.lease.watchdog.stop()
	}
	l.guardian.stop()
	l.groups.file.Close()
	l.devNull.Close()
}

// openBlocking opens a file without os.Open's attempt to add it to the poller.
func openBlocking(path string) (*os.File, error) {
	fd, err := syscall.Open(path, syscall.O_RDWR|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}
