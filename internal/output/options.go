package output

import (
	"os"

	"github.com/taskq/taskq/jobfile"
	"github.com/taskq/taskq/runner"
)

// Event is what the runner reports of a job.
type Event = runner.Event[*jobfile.Job]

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
)

// CI is the system whose log markers are written.
type CI string

// The CI systems. AutoCI looks at the environment, for jobfiles only.
const (
	AutoCI CI = "auto"
	GitHub CI = "github"
	GitLab CI = "gitlab"
	NoCI   CI = "none"
)

// Color says when to use colour.
type Color string

// The choices. AutoColor decides for each stream.
const (
	AutoColor   Color = "auto"
	AlwaysColor Color = "always"
	NeverColor  Color = "never"
)

// Options configure an Output.
type Options struct {
	Stdout, Stderr *os.File
	Mode           Mode
	CI             CI
	Color          Color
	// Quiet leaves only job output and failures; Verbose adds start and end lines.
	Quiet, Verbose bool
	// Jobfile is set when all jobs are known at the start, and are in Jobs.
	Jobfile bool
	Jobs    []*jobfile.Job
	// Path names the file that the jobs' line numbers refer to, if any.
	Path string
	// Counts returns the run's present state.
	Counts func() runner.Counts
	// OnBroken is called once, at the first write that fails.
	OnBroken func(error)
}

func ciOfEnvironment() CI {
	switch {
	case os.Getenv("GITHUB_ACTIONS") == "true":
		return GitHub
	case os.Getenv("GITLAB_CI") == "true":
		return GitLab
	}
	return NoCI
}

// resolve replaces the automatic choices, and returns the system that reads the log.
func (o *Options) resolve() (reader CI) {
	if reader = o.CI; reader == AutoCI {
		reader, o.CI = ciOfEnvironment(), NoCI
		if o.Jobfile {
			o.CI = reader
		}
	}
	switch {
	case o.Mode != "":
	case o.CI != NoCI:
		o.Mode = Group
	case o.Jobfile:
		o.Mode = Prefix
	default:
		o.Mode = Lines
	}
	return reader
}
