package console

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/exec/signals"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/worker"
)

// Work runs a worker, with its log on Stderr, until it has drained the pool or gets a signal.
// It serves the pool's metrics on metricsAddress, unless that is empty.
func (c *Console) Work(options worker.Options, metricsAddress string) error {
	var metricsURL string
	if metricsAddress != "" {
		url, stop, err := c.serveMetrics(metricsAddress)
		if err != nil {
			return err
		}
		defer stop()
		metricsURL = url
	}
	log, closeLog := startWorkerLog(c.Stderr)
	defer closeLog()
	options.Env, options.HookEnv, options.Log = c.Queue.JobEnv(), c.Queue.HookEnv(), log
	if local, ok := c.Queue.store.(localStore); ok {
		options.Present, options.OutputFiles = local.Present, local.OutputFiles()
	}
	w, err := worker.New(c.Queue.Queue, options)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	unwatch := signals.WatchDrain(func(sig syscall.Signal) {
		log("shutting down")
		cancel(proc.SignalError{Signal: sig})
	}, w.Stop, w.Kill)
	defer unwatch()
	defer signals.WatchLimit(w.ChangeLimit)()
	stopTaking, leave := c.Queue.enrol()
	defer leave()
	w.OnClosing = stopTaking
	log(fmt.Sprintf("worker %s takes jobs from pool %s at %s", w.Name(), c.Queue.Pool,
		WithoutCredentials(c.Queue.Address)))
	if metricsURL != "" {
		log("metrics are at " + metricsURL)
	}
	var checking sync.WaitGroup
	defer checking.Wait()
	checking.Go(func() {
		if eviction, _ := c.Queue.store.Risks(ctx); eviction != "" {
			log("warning: " + eviction + ": set noeviction")
		}
	})
	checking.Go(func() { c.SayIfPaused(ctx, log) })
	if options.Drain {
		stop := c.explainLongDrain(ctx, log)
		defer stop()
	}
	if err := w.Run(ctx); err != nil {
		return err
	}
	return context.Cause(ctx)
}

// startWorkerLog drops lines rather than let a stuck reader hold up a heartbeat.
func startWorkerLog(stderr io.Writer) (log func(string), stop func()) {
	lines, written := make(chan string, 4096), make(chan struct{})
	go func() {
		defer close(written)
		for line := range lines {
			fmt.Fprintln(stderr, line)
		}
	}()
	log = func(line string) {
		select {
		case lines <- time.Now().Format(time.DateTime) + " " + cell(line):
		default:
		}
	}
	return log, func() {
		close(lines)
		select {
		case <-written:
		case <-time.After(time.Second): // Nothing interrupts a write to stderr.
		}
	}
}

// longDrain is the wait beyond which a draining worker would seem to hang.
const longDrain = time.Minute

// explainLongDrain logs the job that a draining worker will wait for longest, if
// that is long. It looks in the background, so that no job starts later for it.
func (c *Console) explainLongDrain(ctx context.Context, log func(string)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var looking sync.WaitGroup
	looking.Go(func() {
		scheduled, err := c.Queue.Select(ctx, queue.Selection{States: []queue.State{queue.Scheduled}})
		awaited := slices.DeleteFunc(scheduled, func(r *queue.Record) bool { return !r.Awaited() })
		if err != nil || len(awaited) == 0 { // The worker reports a store that fails.
			return
		}
		last := slices.MaxFunc(awaited, func(a, b *queue.Record) int { return a.Next().Compare(b.Next()) })
		due := last.Next()
		if due.Sub(c.Queue.Now()) > longDrain {
			log(fmt.Sprintf("--drain waits for %q, which is due at %s", last.Name, timeCell(&due)))
		}
	})
	return func() {
		cancel()
		looking.Wait()
	}
}
