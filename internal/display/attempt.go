package display

import (
	"cmp"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/taskq/taskq/internal/display/console"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/ci"
	"github.com/taskq/taskq/runner"
)

// attempt is a running attempt, and where its output goes.
type attempt struct {
	job     *job.Job
	id      int
	started time.Time
	// queued is set until a worker has started the attempt.
	queued  atomic.Bool
	writers [2]streamWriter
	block   *block // nil in the modes that hold nothing back
	// joined is set once it has a place in the stdoutQueue.
	joined bool
	tail   tail
}

func (o *Output) begin(event Event) {
	a := &attempt{job: event.Value.Job, id: event.ID, started: event.Start}
	a.queued.Store(event.Queued)
	mode := o.options.Mode
	if mode == Ordered {
		a.block = o.sequence.blockOf(event.ID)
	}
	// A service never ends by itself, so nothing may wait for it.
	if a.block == nil && mode.holdsBack() && (mode != together || !a.job.Service) {
		a.block = o.newBlock(o.console.NewAuthor())
	}
	for s := range a.writers {
		a.writers[s].init(o, a, console.Stream(s))
	}
	if event.Attempt <= a.job.Retries && o.options.lastAttemptOnly(a.job) {
		a.writers[stdout].tentative = new(o.store.New())
	}
	o.LearnSecrets(a.job.Env)
	if a.job.Service {
		o.services[event.Value.ID] = &a.tail
	}
	o.activity.add(a)
}

// Writers returns where the started attempt of a job writes. A nil errs means
// that both streams go to out, through one pipe.
func (o *Output) Writers(id int) (out, errs io.Writer) {
	a, c := o.activity.find(id), o.console
	switch {
	case o.options.Mode == Raw:
		return o.rawWriters(a.job)
	case a.block != nil && c.Shared && o.options.Saved == nil && a.writers[stdout].tentative == nil:
		return &a.writers[stdout], nil
	}
	return &a.writers[stdout], &a.writers[stderr]
}

func (o *Output) rawWriters(j *job.Job) (out, errs io.Writer) {
	switch c := o.console; {
	case o.relays || j.TTY:
		return c.Relay(stdout), c.Relay(stderr)
	case !o.shielding.Load():
		return o.options.Stdout, o.options.Stderr
	case c.Shared:
		return c.Shielded(stdout), nil
	default:
		return c.Shielded(stdout), c.Shielded(stderr)
	}
}

// end takes the end of an attempt, or of a job that had none.
func (o *Output) end(event Event) (left Failure) {
	a, saved := o.activity.remove(event.ID), o.savedAt(event)
	if a != nil {
		a.writers[stdout].finish()
		a.writers[stdout].settle(!event.Retrying)
		a.writers[stderr].finish()
		o.queue.leave(a)
		if event.Status.IsFailure() {
			left = o.failureOf(a, event.Value.Node)
		}
	}
	if o.pipe != nil && o.pipe.LostOutput() {
		o.options.OnBroken(syscall.EPIPE)
		return Failure{}
	}
	if a != nil && a.block != nil && a.block.author != o.sequence.author && o.options.Mode != together {
		a.block.show(event, a.writers[stdout].records.data)
	} else {
		o.say(o.eventLine(event, false))
	}
	if event.Retrying {
		return left
	}
	if o.options.Mode == Ordered {
		o.sequence.endTurn(event.ID)
	}
	if o.options.CI == ci.GitHub && (event.Status.IsFailure() || isFlaky(event)) {
		o.annotate(event, left)
	}
	if o.options.fullSummary() || saved != "" || isFlaky(event) {
		o.results.add(event, left, saved)
	}
	return left
}

// FollowWindow gives resize the room that the job's lines have on taskq's
// terminal, at once and after each change, until stop is called. Off a terminal
// it never calls resize.
func (o *Output) FollowWindow(j *job.Job, resize func(columns, rows int)) (stop func()) {
	window := console.Stream(slices.Index(o.console.Terminal[:], true))
	if window < 0 {
		return func() {}
	}
	prefix := ansi.StringWidth(o.timestamp(window) + o.tag(window, j, 0))
	measure := func() {
		const narrowest = 20
		if columns, rows := o.console.Size(window); columns > 0 {
			resize(max(columns-prefix, min(columns, narrowest)), rows)
		}
	}
	// The window may change while taskq is suspended, and then only CONT tells.
	changes := make(chan os.Signal, 1)
	signal.Notify(changes, syscall.SIGWINCH, syscall.SIGCONT)
	measure()
	var follower sync.WaitGroup
	follower.Go(func() {
		for range changes {
			measure()
		}
	})
	return func() {
		signal.Stop(changes)
		close(changes)
		follower.Wait()
	}
}

// activity is what runs and what is scheduled, by job ID. Its lock is never held during a write.
type activity struct {
	mu        sync.Mutex
	running   map[int]*attempt
	lastStart time.Time
	scheduled map[int]scheduled // nil unless there is a frame to show it in
}

type scheduled struct {
	job *job.Job
	id  int
	due time.Time
}

func (v *activity) add(a *attempt) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.running[a.id], v.lastStart = a, a.started
}

func (v *activity) find(id int) *attempt {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.running[id]
}

func (v *activity) remove(id int) *attempt {
	v.mu.Lock()
	defer v.mu.Unlock()
	defer delete(v.running, id)
	return v.running[id]
}

func (v *activity) observe(event Event) {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch {
	case event.Kind == runner.Began: // A worker has taken the attempt from the queue.
		v.running[event.ID].started, v.lastStart = event.Start, event.Start
		v.running[event.ID].queued.Store(false)
	case event.Kind == runner.Scheduled && v.scheduled != nil:
		v.scheduled[event.ID] = scheduled{event.Value.Job, event.ID, event.Due}
	case event.Kind != runner.TickSkipped:
		delete(v.scheduled, event.ID)
	}
}

// oldestFirst returns the attempts that run, and when one last started.
func (v *activity) oldestFirst() (running []*attempt, lastStart time.Time) {
	v.mu.Lock()
	defer v.mu.Unlock()
	running = slices.Collect(maps.Values(v.running))
	running = slices.DeleteFunc(running, func(a *attempt) bool { return a.queued.Load() })
	slices.SortFunc(running, func(a, b *attempt) int { return cmp.Or(a.started.Compare(b.started), a.id-b.id) })
	return running, v.lastStart
}

// upcoming returns the job that is due next, if any, and when the last is due.
func (v *activity) upcoming(now time.Time) (next scheduled, last time.Time) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, e := range v.scheduled {
		if e.due.After(now) && (next.job == nil || cmp.Or(e.due.Compare(next.due), e.id-next.id) < 0) {
			next = e
		}
		if e.due.After(last) {
			last = e.due
		}
	}
	return next, last
}
