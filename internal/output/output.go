// Package output is the sole owner of stdout and stderr during a run: the
// output modes, progress, CI markers and the summary. It knows nothing of
// scheduling.
//
// Job output comes straight from the executor, through Writers. Everything
// else comes from the runner's events, through Observe.
package output

import (
	"sync"
	"syscall"
	"time"

	"github.com/fatih/color"
	"github.com/rivo/uniseg"
	"golang.org/x/sys/unix"

	"github.com/taskq/taskq/runner"
)

// Output shows one run. Observe and Close must not overlap; the other methods
// may be called from any goroutine.
type Output struct {
	options Options
	// github is set when GitHub reads the log, whether or not we write markers.
	github    bool
	console   *console
	palettes  [2]palette
	nameWidth int
	narrator  narrator
	board     board
	progress  *progress // nil if there is none to show
	ledger    ledger
	secrets   secrets

	spill        spillFile
	spillWarning sync.Once
	sequence     sequence
	lastAuthor   author
	lastSection  int

	abandoning, failing sync.Once
	err                 error
}

// New starts the clock of a run. Call Close when it is over.
func New(options Options) *Output {
	o := &Output{lastAuthor: firstJob, sequence: sequence{turns: map[int]turn{}}}
	o.github = options.resolve() == GitHub
	o.options = options
	o.console = newConsole(options.Stdout, options.Stderr, options.OnBroken)
	for s, terminal := range o.console.terminal {
		o.palettes[s] = palette(options.Color.Enabled(terminal))
	}
	if options.Mode == Prefix {
		const widest = 24
		for _, job := range options.Jobs {
			if o.nameWidth = min(widest, max(o.nameWidth, uniseg.StringWidth(title(job)))); o.nameWidth == widest {
				break
			}
		}
	}
	offTerminal := options.Jobfile && !o.console.terminal[stderr] && !options.Quiet
	o.narrator = narrator{began: time.Now(), palette: o.palettes[stderr], everything: options.Verbose || offTerminal}
	o.progress = o.startProgress(offTerminal || options.CI != NoCI && !options.Quiet)
	return o
}

// Observe shows an event. For an attempt that failed, it returns the end of
// its output, with secrets masked.
func (o *Output) Observe(event Event) (tail string) {
	o.board.note(event)
	switch event.Kind {
	case runner.Started:
		o.say(o.narrator.line(event, false))
		o.begin(event)
	case runner.Ended:
		tail = o.end(event)
	default:
		o.say(o.narrator.line(event, false))
	}
	o.progress.changed()
	return tail
}

func (o *Output) end(event Event) (tail string) {
	c := o.board.remove(event.ID)
	if c != nil {
		c.writers[stdout].finish()
		c.writers[stderr].finish()
		if failure(event.Status) {
			tail = c.tail.masked(&o.secrets)
		}
	}
	if o.options.Mode == Raw && event.Exit == 128+int(syscall.SIGPIPE) && o.stdoutClosed() {
		o.options.OnBroken(syscall.EPIPE)
		return ""
	}
	if c != nil && c.block != nil && c.block.author != allJobs {
		o.showBlock(c.block, event)
	} else {
		o.say(o.narrator.line(event, false))
	}
	if o.options.Mode == Ordered && !event.Retrying {
		o.endTurn(event.ID)
	}
	if o.options.CI == GitHub && failure(event.Status) && !event.Retrying {
		o.annotate(event, tail)
	}
	if !event.Retrying && (o.options.Jobfile || o.options.CI != NoCI) {
		o.ledger.record(event, tail)
	}
	return tail
}

// stdoutClosed is for when the jobs write to stdout and taskq never does.
func (o *Output) stdoutClosed() bool {
	fds := []unix.PollFd{{Fd: int32(o.options.Stdout.Fd()), Events: unix.POLLOUT}}
	_, err := unix.Poll(fds, 0)
	return err == nil && fds[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
}

func failure(status runner.Status) bool { return status == runner.Failed || status == runner.TimedOut }

func (o *Output) say(text string) {
	if text != "" {
		o.console.print(stderr, taskq, []byte(text))
	}
}

// Note tells the user something that is no fault, unless they asked for quiet.
func (o *Output) Note(text string) {
	if !o.options.Quiet {
		o.say("taskq: " + inert(text) + "\n")
	}
}

// Warn tells the user that the run goes on, but not as they asked.
func (o *Output) Warn(text string) {
	o.say("taskq: " + o.palettes[stderr].paint(color.FgYellow, "warning:") + " " + inert(text) + "\n")
}

// Mask hides the values that jobs have marked as secret.
func (o *Output) Mask(text string) string { return o.secrets.mask(text) }

// InputDone says that no more jobs will come, so that the time left is known.
func (o *Output) InputDone() {
	o.board.inputDone.Store(true)
	o.progress.changed()
}

// Suspend hides the status frame while pause runs.
func (o *Output) Suspend(pause func()) {
	// A write that holds the lock has erased the frame, and may never return.
	for range 20 {
		if o.console.TryLock() {
			defer o.console.Unlock()
			o.console.eraseFrame()
			o.console.frame = nil
			break
		}
		time.Sleep(time.Millisecond)
	}
	pause()
	o.progress.changed()
}

// Abandon gives up on any reader that does not keep up.
func (o *Output) Abandon() { o.abandoning.Do(func() { close(o.console.abandoned) }) }

func (o *Output) fail(err error) { o.failing.Do(func() { o.err = err }) }

// Close writes the summary, and returns what went wrong other than a write.
func (o *Output) Close(counts runner.Counts, summarize bool) error {
	o.progress.stop()
	if summarize {
		o.say(o.summary(counts))
		if o.options.CI == GitHub {
			o.writeStepSummary(counts)
		}
	}
	if o.spill.file != nil {
		o.spill.file.Close()
	}
	return o.err
}
