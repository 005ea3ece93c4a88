// Package display is the sole owner of stdout and stderr during a run: the
// output modes, progress and the summary. It knows nothing of scheduling, and
// leaves the syntax of CI markers to package ci.
//
// Job output comes straight from the executor, through Writers. Everything
// else comes from the runner's events, through Observe.
package display

import (
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/rivo/uniseg"

	"github.com/taskq/taskq/internal/text/ci"
	"github.com/taskq/taskq/runner"
)

// Output shows one run. Observe and Close must not overlap; the other methods
// may be called from any goroutine.
type Output struct {
	options Options
	// workflow is nil unless GitHub reads the log, whether or not we write markers.
	workflow  *ci.Workflow
	console   *console
	palettes  [2]palette
	names     names
	nameWidth int
	narrator  narrator
	board     board
	ledger    ledger

	progress      *progress // nil if there is none to show
	echo          echo
	cover         cover
	waitExplained atomic.Bool
	shielding     atomic.Bool
	rawPipe       rawPipe
	warned        sync.Map // the topics of WarnOnce

	spill        spillFile
	spillWarning sync.Once
	sequence     sequence
	lastAuthor   authorID
	folds        int
	mixed        string // the warning that a record was cut; under the console's lock

	abandoningStalled, abandoning, failing sync.Once
	err                                    error
}

// New starts the clock of a run. Call Close when it is over.
func New(options Options) *Output {
	o := &Output{lastAuthor: firstJobID, sequence: sequence{turns: map[int]turn{}}}
	reader := options.resolve()
	o.options = options
	o.console = newConsole(options.Stdout, options.Stderr, options.OnBroken)
	o.console.mayBeLent = options.Mode == Raw && slices.ContainsFunc(options.Jobs, isInteractive)
	if options.Mode == Raw {
		o.rawPipe.watch(options.Stdout)
	}
	if reader == ci.GitHub {
		o.workflow, o.console.pause = &ci.Workflow{}, &ci.Pause{}
	}
	for s, terminal := range o.console.terminal {
		o.palettes[s] = palette(options.Color.Enabled(terminal))
	}
	o.names = names{inCI: reader != ci.None || ci.Running(), mask: o.Mask, stream: !options.Jobfile}
	o.names.tellApart(options.Jobs)
	if options.Tag {
		o.nameWidth = o.widestTitle()
	}
	offTerminal := options.Jobfile && !o.console.terminal[stderr] && !options.Quiet
	o.narrator = narrator{began: time.Now(), palette: o.palettes[stderr], names: &o.names, everything: options.Verbose || offTerminal, silent: options.Covered}
	o.progress = o.startProgress(offTerminal || options.CI != ci.None && !options.Quiet)
	return o
}

// widestTitle has a limit, so that one long title does not push all lines aside.
func (o *Output) widestTitle() (width int) {
	const limit = 24
	for _, job := range o.options.Jobs {
		width = max(width, uniseg.StringWidth(o.names.title(job)))
		if width >= limit {
			return limit
		}
	}
	return width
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
	case runner.Restarted:
		o.ledger.forget(event.ID)
	default:
		o.say(o.narrator.line(event, false))
	}
	o.progress.changed()
	return tail
}

func (o *Output) end(event Event) (tail string) {
	c, saved := o.board.remove(event.ID), o.savedAt(event)
	if c != nil {
		if c.tentative != nil {
			c.tentative.settle(&c.writers[stdout], event)
		}
		c.writers[stdout].finish()
		c.writers[stderr].finish()
		if failure(event.Status) {
			tail = c.tail.masked(o)
		}
	}
	if o.rawPipe.lostOutput() {
		o.options.OnBroken(syscall.EPIPE)
		return ""
	}
	if c != nil && c.block != nil && c.block.author != allJobs {
		o.showBlock(c, event)
	} else {
		o.say(o.narrator.line(event, false))
	}
	if o.options.Mode == Ordered && !event.Retrying {
		o.endTurn(event.ID)
	}
	if o.options.CI == ci.GitHub && failure(event.Status) && !event.Retrying {
		o.annotate(event, tail)
	}
	if !event.Retrying && (o.options.Jobfile || o.options.Covered || o.options.CI != ci.None || saved != "") {
		o.ledger.record(event, tail, saved)
	}
	return tail
}

func failure(status runner.Status) bool { return status == runner.Failed || status == runner.TimedOut }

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
	o.echo.Lock()
	defer o.echo.Unlock()
	o.echo.set(false)
	pause()
	o.progress.changed()
}

// AbandonStalled gives up on any reader that has stopped reading, or later does.
func (o *Output) AbandonStalled() { o.abandoningStalled.Do(func() { close(o.console.impatient) }) }

// Abandon gives up on any reader that does not keep up.
func (o *Output) Abandon() { o.abandoning.Do(func() { close(o.console.abandoned) }) }

func (o *Output) fail(err error) { o.failing.Do(func() { o.err = err }) }

// Close writes the summary, and returns what went wrong other than a write.
func (o *Output) Close(counts runner.Counts, summarize bool) error {
	o.progress.stop()
	o.rawPipe.stop()
	o.warnOfLosses()
	if summarize {
		o.say(o.summary(counts))
		if o.options.CI == ci.GitHub {
			o.writeStepSummary(counts)
		}
	}
	if o.spill.file != nil {
		o.spill.file.Close()
	}
	return o.err
}
