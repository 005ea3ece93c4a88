// Package display is the sole owner of stdout and stderr during a run: the
// output modes, progress and the summary. It knows nothing of scheduling.
//
// A job's output comes straight from the executor, through Writers. It is cut into
// records, labelled, perhaps held back in a block, and put on the console.
// Everything else comes from the runner's events, through Observe.
package display

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taskq/taskq/internal/text/hint"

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
	// secrets is nil unless there is a report to keep them out of.
	secrets *ci.Secrets

	activity activity
	progress progress
	results  results
	// services holds the tail of the latest attempt of each service, by its ID in the graph.
	services map[int]*tail
	cover    cover
	warned   sync.Map // the topics of WarnOnce

	store    spool.Store
	sequence sequence
	queue    stdoutQueue
	folds    int
	// mixed is a warning that waits for the end, where it cannot land inside a record itself.
	mixed atomic.Pointer[string]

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
	o.activity.running, o.services = map[int]*attempt{}, map[int]*tail{}
	o.sequence = sequence{output: o, author: o.console.NewAuthor(), turns: map[int]turn{}}
	o.queue.output, o.queue.ended.spool = o, o.store.New()
	if options.Mode == Raw {
		o.pipe = console.WatchPipe(options.Stdout)
		// Output has to pass through taskq to be saved, or to wait while a job has the terminal.
		interactive := slices.ContainsFunc(options.Jobs, func(j *job.Job) bool { return j.Interactive })
		o.relays = options.Saved != nil || interactive
	}
	if reader == ci.GitHub {
		o.workflow = &ci.Workflow{}
	}
	if options.Reported || options.CI == ci.GitHub {
		o.secrets = &ci.Secrets{}
		o.secrets.AddEnv(os.Environ())
	}
	if earlier := options.Earlier; earlier != nil {
		o.began, o.workflow, o.secrets, o.options.Earlier = earlier.began, earlier.workflow, earlier.secrets, nil
	}
	for s, terminal := range o.console.Terminal {
		o.palettes[s] = screen.Palette(options.Color.Enabled(terminal))
	}
	o.names = names{inCI: reader != ci.None || ci.Running(), mask: o.mask, stream: !options.Jobfile}
	o.names.tellApart(options.Jobs)
	if options.Tag {
		o.tagWidth = o.names.widest(options.Jobs)
	}
	logged := options.Jobfile && !o.console.Terminal[stderr] && !options.Quiet
	o.tellsAll = (options.Verbose || logged) && !options.Covered
	o.progress.start(o, logged || options.CI != ci.None && !options.Quiet)
	return o
}

// Observe shows an event. For an attempt that failed, it returns what that printed.
func (o *Output) Observe(event Event) Failure {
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
	return Failure{}
}

// Title names a job as the rest of the output does.
func (o *Output) Title(j *job.Job) string { return o.names.title(j) }

// mask hides what jobs have told GitHub to hide.
func (o *Output) mask(text string) string {
	if o.workflow == nil || o.workflow.LongestSecret() == 0 {
		return text
	}
	return o.workflow.Mask(screen.Strip(text)) // A colour code within a secret would keep it from matching.
}

// LearnSecrets takes the NAME=value pairs that a command is given, for Redact.
func (o *Output) LearnSecrets(env []string) {
	if o.secrets != nil {
		o.secrets.AddEnv(env)
	}
}

// Redact hides secrets in the text of a report, which no CI system masks: the values
// that jobs have declared, and those of variables named like secrets.
func (o *Output) Redact(text string) string {
	if o.secrets == nil {
		return text
	}
	plain := screen.Strip(text) // A colour code within a secret would keep it from matching.
	if masked := o.secrets.Mask(plain); masked != plain {
		return masked
	}
	return text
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

// mixedUp takes word that the output on a stream is not in the pieces that were promised.
// A program that reads it would get a wrong result, so that fails the run; a person is only told.
func (o *Output) mixedUp(s console.Stream, problem, advice string) {
	if s == stderr || o.console.Terminal[s] || o.options.CI != ci.None && o.options.Mode != Ordered {
		o.mixed.CompareAndSwap(nil, new(problem+" ("+advice+")"))
	} else {
		o.fail(hint.Errorf(advice, "%s", problem))
	}
}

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
	if warning := o.mixed.Load(); warning != nil {
		o.Warn(*warning)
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
