// Package display is the sole owner of stdout and stderr during a run: the
// output modes, progress and the summary. It knows nothing of scheduling.
//
// A job's output comes straight from the executor, through Writers. It is cut into
// records, labelled, perhaps held back in a block, and put on the console.
// Everything else comes from the runner's events, through Observe.
package display

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taskq/taskq/internal/display/console"
	"github.com/taskq/taskq/internal/display/spool"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/ci"
	"github.com/taskq/taskq/internal/text/phrase"
	"github.com/taskq/taskq/internal/text/screen"
	"github.com/taskq/taskq/runner"
)

const stdout, stderr = console.Stdout, console.Stderr

// taskq is the author of all text that is no job's.
var taskq console.Author

// Output shows one run. Observe and Close must not overlap; the other methods
// may be called from any goroutine.
type Output struct {
	options  Options
	began    time.Time
	console  *console.Console
	palettes [2]screen.Palette
	names    names
	// tagWidth is the column that tags are padded to.
	tagWidth int
	// tellsAll is set when all starts and ends get a line, and not only trouble.
	tellsAll bool
	// workflow is nil unless GitHub reads the log, whether or not we write markers.
	workflow *ci.Workflow

	activity activity
	progress progress
	results  results
	cover    cover
	warned   sync.Map // the topics of WarnOnce

	store    spool.Store
	sequence sequence
	folds    int
	// mixed is the first job whose record had other output between its parts.
	mixed atomic.Pointer[job.Job]

	// pipe is nil unless the mode is Raw. There, output passes through taskq
	// only if relays is set, or once shielding is.
	pipe      *console.PipeWatch
	relays    bool
	shielding atomic.Bool

	failing sync.Once
	err     error
}

// New starts the clock of a run. Call Close when it is over.
func New(options Options) *Output {
	reader := options.resolve()
	o := &Output{options: options, began: time.Now()}
	o.console = console.New(options.Stdout, options.Stderr, reader, options.OnBroken)
	o.activity.running = map[int]*attempt{}
	o.sequence = sequence{output: o, author: o.console.NewAuthor(), turns: map[int]turn{}}
	if options.Mode == Raw {
		o.pipe = console.WatchPipe(options.Stdout)
		// Output has to pass through taskq to be saved, or to wait while a job has the terminal.
		interactive := slices.ContainsFunc(options.Jobs, func(j *job.Job) bool { return j.Interactive })
		o.relays = options.Saved != nil || interactive
	}
	if reader == ci.GitHub {
		o.workflow = &ci.Workflow{}
	}
	for s, terminal := range o.console.Terminal {
		o.palettes[s] = screen.Palette(options.Color.Enabled(terminal))
	}
	o.names = names{inCI: reader != ci.None || ci.Running(), mask: o.Mask, stream: !options.Jobfile}
	o.names.tellApart(options.Jobs)
	if options.Tag {
		o.tagWidth = o.names.widest(options.Jobs)
	}
	logged := options.Jobfile && !o.console.Terminal[stderr] && !options.Quiet
	o.tellsAll = (options.Verbose || logged) && !options.Covered
	o.progress.start(o, logged || options.CI != ci.None && !options.Quiet)
	return o
}

// Observe shows an event. For an attempt that failed, it returns the end of
// its output, with secrets masked.
func (o *Output) Observe(event Event) (tail string) {
	defer o.progress.changed()
	o.activity.observe(event)
	switch event.Kind {
	case runner.Ended:
		return o.end(event)
	case runner.Restarted:
		o.results.forget(event.ID)
	case runner.Started:
		o.begin(event)
	}
	o.say(o.eventLine(event, false))
	return ""
}

// Title names a job as the rest of the output does.
func (o *Output) Title(j *job.Job) string { return o.names.title(j) }

// Mask hides the values that jobs have marked as secret.
func (o *Output) Mask(text string) string {
	if o.workflow == nil || o.workflow.LongestSecret() == 0 {
		return text
	}
	return o.workflow.Mask(screen.Strip(text)) // A colour code within a secret would keep it from matching.
}

// Lend leaves stdout, stderr and the terminal to the job, until takeBack shows
// what has waited. It waits until no other job has them.
func (o *Output) Lend(j *job.Job) (takeBack func()) {
	end := o.console.Lend(&o.store, func() {
		if o.console.Terminal[stderr] && len(o.options.Jobs) > 1 {
			o.Note(o.names.title(j) + " has the terminal")
		}
	})
	return func() { o.checkRead(end()) }
}

// Suspend hides the status frame while pause runs.
func (o *Output) Suspend(pause func()) {
	o.console.Suspend(pause)
	o.progress.changed()
}

// Shield keeps a reader that goes away from ending any later command by SIGPIPE.
// Only in raw mode could it, and there it costs a copy of the output.
func (o *Output) Shield() {
	o.shielding.Store(true)
	if o.pipe != nil {
		o.pipe.Stop()
	}
}

// AbandonStalled gives up on any reader that has stopped reading, or later does.
func (o *Output) AbandonStalled() { o.console.AbandonStalled() }

// Abandon gives up on any reader that does not keep up.
func (o *Output) Abandon() { o.console.Abandon() }

func (o *Output) fail(err error) { o.failing.Do(func() { o.err = err }) }

// checkRead takes the result of draining a spool.
func (o *Output) checkRead(err error) {
	if err != nil {
		o.fail(fmt.Errorf("cannot read back a job's output: %w", err))
	}
}

// Close writes the summary, and returns what went wrong other than a write.
func (o *Output) Close(counts runner.Counts, summarize bool) error {
	o.progress.stop()
	if o.pipe != nil {
		o.pipe.Stop()
	}
	if j := o.mixed.Load(); j != nil { // Any earlier, the warning could itself land inside a record.
		o.Warn(o.names.title(j) + " wrote a line or binary output too long to hold back, " +
			"and other output came between its parts (use --output group, with room in TMPDIR)")
	}
	if dropped := o.console.Dropped(); dropped > 0 {
		o.Warn("the reader of stdout fell behind as taskq stopped: about " +
			phrase.Count(dropped, "byte") + " of output did not reach it")
	}
	if summarize && ended(counts) > 0 {
		o.say(o.summary(counts))
		if o.options.CI == ci.GitHub {
			o.writeStepSummary(counts)
		}
	}
	o.store.Close()
	return o.err
}
