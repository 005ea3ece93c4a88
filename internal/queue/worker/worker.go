// Package worker takes jobs from a queue and runs single attempts of them. It
// knows nothing of which store it talks to, of flags or of the terminal.
package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/taskq/taskq/internal/exec/machine"
	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/files/cas"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/outputfiles"
	"github.com/taskq/taskq/internal/text/phrase"
	"github.com/taskq/taskq/runner"
)

// Options configure a Worker.
type Options struct {
	// Slots is the most jobs that run at a time. Zero is no limit.
	Slots int
	// Resources are shared out among the jobs: each holds one unit of each.
	Resources job.Resources
	// Thresholds keep a busy machine from taking further jobs.
	Thresholds machine.Thresholds
	// MemoryLimit bounds the memory that jobs reserve. Zero is what is available.
	MemoryLimit int64
	// CacheDir and CacheSize are as for cas.New.
	CacheDir  string
	CacheSize int64
	// Lease is how long after its last heartbeat a worker counts as dead.
	Lease time.Duration
	// Present, if set, returns a file that keeps the worker alive while it is open. The lease is then not enforced.
	Present func(worker string) (*os.File, error)
	// OutputFiles, if set, keeps the output that is too long for the store.
	OutputFiles *outputfiles.Dir
	// MaxOutput is how much of a run's output is kept. Zero is the default.
	MaxOutput int64
	// Grace is how long a job that is told to stop gets before it is killed.
	Grace time.Duration
	// DrainTimeout is how long jobs get to finish at shutdown.
	DrainTimeout time.Duration
	// Drain ends the worker once no one-off job is left.
	Drain bool
	// OnFailure is a command to run when a job has failed and is not retried.
	OnFailure string
	// OnEnd is a command to run after every run, and every tick that is skipped.
	OnEnd string
	// Env is the environment of every job. OnFailure and OnEnd also get HookEnv.
	Env, HookEnv []string
	// Log gets a line for each thing worth telling. It must not block.
	Log func(line string)
	// Verbose adds a line for each start and each success.
	Verbose bool
}

// Worker is one member of a pool.
type Worker struct {
	// OnClosing, if it is set before Run, is called at least once when the worker takes no more jobs.
	OnClosing func()

	queue    queue.Queue
	options  Options
	name     string
	started  time.Time
	launcher *proc.Launcher
	presence *os.File // nil unless Options.Present
	cache    *cas.Store
	runner   *runner.Runner[*attempt]

	// Each bell wakes the loop that checks one thing: the ready jobs, the due times, the
	// jobs that this worker holds, and those of dead workers.
	ready, due, held, dead queue.Bell
	// stopping ends when running jobs are to be stopped and handed back, and
	// retrying when the store is no longer waited for.
	stopping, retrying context.Context
	stopJobs           context.CancelCauseFunc
	giveUp             context.CancelCauseFunc
	troubles           troubleLog

	// These are for startHooks. tickHooks holds the names of jobs.
	hooks     sync.WaitGroup
	hookSlots *semaphore.Weighted
	tickHooks sync.Map
	// environment is the last that a job has named. Jobs that were added together share one.
	environment atomic.Pointer[namedEnvironment]

	// claiming is read-locked from the claim of a job until it is among the attempts, so
	// under the write lock no job is in between. It guards closed, which ends all claims.
	claiming sync.RWMutex
	choosing sync.Mutex // for takeByLimits
	closed   bool
	// orphans has the tickets of the held jobs that had no attempt at the last reconcile.
	orphans map[string]bool

	mu       sync.Mutex
	attempts map[string]*attempt // by ticket, from the claim until the report
	term     term
	// reserved is the room that is kept for jobs on their way from the store, and
	// turnedAway is set if that has left another taker with less than it wanted.
	reserved   int
	turnedAway bool
}

var errShutdown = errors.New("the worker is shutting down")

// New returns a worker. Call Run once.
func New(q queue.Queue, options Options) (*Worker, error) {
	host, _ := os.Hostname() // the name is unique without it
	w := &Worker{
		queue: q, options: options, started: q.Now(),
		name:  fmt.Sprintf("%s-%d-%s", host, os.Getpid(), queue.NewID()[9:]),
		ready: queue.NewBell(), due: queue.NewBell(), held: queue.NewBell(), dead: queue.NewBell(),
		cache:    cas.New(options.CacheDir, options.CacheSize),
		attempts: map[string]*attempt{}, troubles: troubleLog{log: options.Log},
		hookSlots: semaphore.NewWeighted(mostSlotlessHooks),
	}
	w.queue.Hooks = &queue.Hooks{Worker: w.name, Has: options.hooks()}
	w.retrying, w.giveUp = context.WithCancelCause(queue.WithNotes(context.Background(), w.troubles.note))
	w.stopping, w.stopJobs = context.WithCancelCause(w.retrying)
	w.runner = runner.New(w.execute, w.rules())
	var err error
	if options.OutputFiles == nil {
		w.queue.OutputEnds = cmp.Or(options.MaxOutput/2, queue.OutputCap)
	}
	if options.Present != nil {
		if w.presence, err = options.Present(w.name); err != nil {
			return nil, fmt.Errorf("cannot mark this worker as alive: %w", err)
		}
	}
	proc.MakeRoomFor(options.Slots)
	w.launcher, err = proc.NewLauncher(proc.Options{
		Grace: options.Grace, Env: append(options.Env, "TASKQ_WORKER="+w.name),
		Leased: w.presence == nil, Hold: w.presence,
	})
	return w, err
}

// Name is unique in the pool.
func (w *Worker) Name() string { return w.name }

func (w *Worker) logf(format string, args ...any) { w.options.Log(fmt.Sprintf(format, args...)) }

// Run works until ctx ends, the queue is drained or the store proves unusable.
// Then it takes nothing new, gives running jobs the drain timeout, stops them
// and hands them back.
func (w *Worker) Run(ctx context.Context) error {
	if w.presence != nil {
		defer w.presence.Close()
	}
	defer w.cache.Close()
	defer w.launcher.Close()
	defer w.giveUp(nil)
	// So small a heap would be collected every few dozen jobs. Unlike a higher GOGC, this
	// untouched memory costs no more when the heap is large.
	defer runtime.KeepAlive(make([]byte, 6<<20))

	background, stopBackground := context.WithCancel(w.retrying)
	beating, stopBeating := context.WithCancel(w.retrying)
	idle := make(chan struct{})
	var loops, heartbeat, shutdown sync.WaitGroup
	// The loops start while the store is being subscribed to, which saves round trips. Only claims wait for that.
	w.claiming.Lock()
	heartbeat.Go(func() { w.heartbeat(beating) })
	loops.Go(func() { w.schedule(background) })
	loops.Go(func() { w.adoptHooks(background) })
	loops.Go(func() { w.claim(background, ctx.Done()) })
	shutdown.Go(func() { w.shutDown(ctx, idle) })
	stopWatching, errWatch := w.queue.Watch(w.retrying, w.notify, w.topics()...)
	if errWatch == nil {
		defer stopWatching()
	} else {
		w.closed = true
		w.runner.Close()
	}
	w.claiming.Unlock()
	w.runner.Run(context.Background())
	stopBackground()
	loops.Wait()
	w.hooks.Wait() // Once it has left, others would take its hooks over.
	stopBeating()
	heartbeat.Wait()
	w.leave()
	w.hooks.Wait() // Leaving may have reclaimed jobs.
	close(idle)
	shutdown.Wait()
	if err := context.Cause(w.retrying); !errors.Is(err, errShutdown) {
		return cmp.Or(errWatch, err)
	}
	return errWatch
}

func (w *Worker) topics() []queue.Topic {
	topics := []queue.Topic{queue.TopicReady, queue.TopicDue, queue.TopicStop, queue.TopicGone}
	if w.options.Drain {
		topics = append(topics, queue.TopicFinished)
	}
	return topics
}

// Stop cuts the wait of a shutdown short: jobs are told to stop, and are handed back.
func (w *Worker) Stop() { w.stopJobs(errShutdown) }

// Kill cuts a shutdown short: jobs end at once, and are handed back.
func (w *Worker) Kill() {
	w.stopJobs(errShutdown)
	w.launcher.Kill()
}

func (w *Worker) notify(topic queue.Topic, _ string) {
	anything := topic == ""
	if anything || topic == queue.TopicReady || topic == queue.TopicFinished {
		w.ready.Ring()
	}
	if anything || topic == queue.TopicDue {
		w.due.Ring()
	}
	if anything || topic == queue.TopicStop {
		w.held.Ring()
	}
	if topic == queue.TopicGone {
		w.dead.Ring()
	}
}

func (w *Worker) shutDown(ctx context.Context, idle <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-idle:
		return
	}
	if running := w.running(); running > 0 {
		w.logf("waiting for %s; a second TERM stops them, and Ctrl-C kills them", phrase.Count(running, "running job"))
	}
	select {
	case <-idle:
		return
	case <-w.stopping.Done():
	case <-time.After(w.options.DrainTimeout):
		w.Stop()
	}
	// What cannot be reported by then is reclaimed once the worker counts as dead.
	select {
	case <-idle:
	case <-time.After(w.longestGrace() + leaveWithin):
		w.giveUp(errShutdown)
	}
}

// longestGrace is the most time that any running job gets to stop.
func (w *Worker) longestGrace() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	longest := w.options.Grace
	for _, a := range w.attempts {
		longest = max(longest, a.claimed.Spec.GraceOr(0))
	}
	return longest
}

// leaveWithin bounds the last calls to a store that may be away.
const leaveWithin = 3 * time.Second

// leave ends the lease, and so frees anything that the worker still holds.
func (w *Worker) leave() {
	ctx, cancel := context.WithTimeout(w.retrying, leaveWithin)
	defer cancel()
	if pulse, err := w.queue.Beat(ctx, queue.Worker{Name: w.name}); err == nil && pulse.Dead {
		w.reclaim(ctx)
	}
}
