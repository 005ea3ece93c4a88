package display

import (
	"os"
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/ci"
	"github.com/taskq/taskq/runner"
)

// Event is what the runner reports of a job.
type Event = runner.Event[job.Entry]

// Mode is how the jobs' own output is shown.
type Mode string

// The modes. The zero value picks one from the input and the CI system.
const (
	Prefix  Mode = "prefix"
	Lines   Mode = "lines"
	Group   Mode = "group"
	Ordered Mode = "ordered"
	Failed  Mode = "failed"
	Raw     Mode = "raw"
	// together keeps each job's stdout in one piece, with one job live. It is only ever a default.
	together Mode = "together"
)

func (m Mode) holdsBack() bool { return m == Group || m == Ordered || m == Failed || m == together }

// Color says when to use colour.
type Color string

// The choices. AutoColor decides for each stream.
const (
	AutoColor   Color = "auto"
	AlwaysColor Color = "always"
	NeverColor  Color = "never"
)

// Enabled decides for a stream that is, or is not, a terminal.
func (c Color) Enabled(terminal bool) bool {
	switch force := os.Getenv("FORCE_COLOR"); {
	case c == AlwaysColor || c == NeverColor:
		return c == AlwaysColor
	case os.Getenv("NO_COLOR") != "":
		return false
	case force != "":
		return force != "0" && force != "false"
	}
	return terminal && os.Getenv("TERM") != "dumb"
}

// Options configure an Output.
type Options struct {
	Stdout, Stderr *os.File
	Mode           Mode
	// CI is the system whose markers are written. Auto finds one for jobfiles only.
	CI    ci.System
	Color Color
	// Quiet leaves only job output and failures; Verbose adds start and end lines.
	Quiet, Verbose bool
	// Tag and Timestamps put the job's title and the time before each line.
	Tag, Timestamps bool
	// Covered says that a full-screen view shows the jobs, which leaves us the summary.
	Covered bool
	// Earlier, if set, has shown the run before. Its clock runs on, and its secrets stay hidden.
	Earlier *Output
	// Reported says that the run is written to a file, whose text goes through Redact.
	Reported bool
	// Saved, if set, returns the files that hold the output of an attempt that has ended.
	Saved func(Event) (stdout, stderr string)
	// Jobfile is set when all jobs are known at the start, and are in Jobs.
	Jobfile bool
	Jobs    []*job.Job
	// Path names the file that the jobs' line numbers refer to, if any.
	Path string
	// Counts returns the run's present state.
	Counts func() runner.Counts
	// TimeLeft, if set, may know better than the pace so far how long the run will go on.
	TimeLeft func(now time.Time) (left time.Duration, known bool)
	// Pending returns the first jobs that wait only for a slot.
	Pending func(most int) []*job.Job
	// OnBroken is called once, at the first write that fails.
	OnBroken func(error)
}

// resolve replaces the automatic choices, and returns the system that reads the log.
func (o *Options) resolve() (reader ci.System) {
	if o.Covered {
		o.Mode, o.CI = Lines, ci.None
	}
	reader = o.CI
	if reader == ci.Auto {
		reader, o.CI = ci.Detect(), ci.None
		if o.Jobfile {
			o.CI = reader
		}
	}
	switch {
	case o.Mode == Raw && o.labels(): // Only whole lines can be labelled.
		o.Mode = Lines
	case o.Mode != "":
	case o.CI != ci.None:
		o.Mode = Group
	case o.Jobfile:
		o.Mode = Prefix
	case isDevice(o.Stdout):
		o.Mode = Lines
	default:
		o.Mode = together
	}
	o.Tag = o.Tag || o.Mode == Prefix
	return reader
}

// isDevice reports a terminal or /dev/null, where no program reads the output.
func isDevice(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

// lastAttemptOnly reports whether the job's stdout is a result, which must not have a part twice, and not a log.
func (o *Options) lastAttemptOnly(j *job.Job) bool {
	if j.Service || o.Mode == Failed || o.Mode == Raw {
		return false
	}
	return j.Stdin != nil || o.Mode == Ordered || o.Mode == together || o.Mode == Group && !o.fullSummary()
}

func (o *Options) labels() bool { return o.Tag || o.Timestamps }

// fullSummary reports whether the run ends with its failures and its slowest jobs.
func (o *Options) fullSummary() bool { return o.Jobfile || o.Covered || o.CI != ci.None }
