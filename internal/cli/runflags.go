package cli

import (
	"errors"
	"time"

	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/run"
	"github.com/taskq/taskq/internal/text/ci"
	"github.com/taskq/taskq/internal/text/hint"
)

const defaultGrace = 5 * time.Second

// The groups of flags in the help of run and each.
const scheduling, choosing, stopping, showing, reports = "Scheduling", "Which jobs run", "Stopping", "Output", "Reports"

var (
	outputModes  = []string{string(display.Prefix), string(display.Lines), string(display.Group), string(display.Ordered), string(display.Failed), string(display.Raw)}
	colorChoices = []string{string(display.AutoColor), string(display.AlwaysColor), string(display.NeverColor)}
	ciSystems    = []string{string(ci.Auto), string(ci.GitHub), string(ci.GitLab), string(ci.None)}
)

// A feature brings its own flags to run and each, and applies them to the run.
type feature struct {
	flags []flag
	// apply is called once the jobs are in config, and before a dry run prints them.
	apply func(*invocation, *run.Config) error
}

// runFeatures are applied in this order. Each is declared in a file of its own.
func runFeatures() []feature {
	return []feature{
		forceFeature(),
		pipeFeature(),
		orderFeature(),
		rateFeature(),
		resultsFeature(),
		limitsFeature(),
		uiFeature(),
		transferFeature(),
	}
}

// runFlags are those that run and each share.
func runFlags() []flag {
	flags := append([]flag{
		{Long: "jobs", Short: "j", Placeholder: "N", Group: scheduling, Usage: "run at most N jobs at a time; 0 is no limit", Default: "TASKQ_JOBS, else the jobfile's concurrency, else the CPUs"},

		{Long: "only", Placeholder: "GLOB", Group: choosing, Takes: manual.Job, Repeatable: true, Usage: "run the jobs that match GLOB, and their needs"},
		{Long: "skip", Placeholder: "GLOB", Group: choosing, Takes: manual.Job, Repeatable: true, Usage: "leave out the jobs that match GLOB; their dependants go on"},
		{Long: "dry-run", Group: choosing, Usage: "print the plan and run nothing"},

		{Long: "fail-fast", Group: stopping, Usage: "at the first failure, stop the running jobs and start no more"},
		{Long: "max-failures", Placeholder: "N", Group: stopping, Usage: "start no more jobs after N failures"},
		{Long: "grace", Placeholder: "DURATION", Group: stopping, Usage: "give a job DURATION to stop before it is killed", Default: "5s"},

		{Long: "output", Short: "o", Placeholder: "MODE", Group: showing, Choices: outputModes, Usage: "show job output as MODE"},
		{Long: "keep-order", Short: "k", Group: showing, Usage: "the same as --output ordered"},
		{Long: "quiet", Short: "q", Group: showing, Usage: "show only job output and failures"},
		{Long: "verbose", Short: "v", Group: showing, Usage: "show a line as each job starts and ends"},
		{Long: "color", Placeholder: "WHEN", Group: showing, Choices: colorChoices, Usage: "use colour WHEN", Default: "auto"},
		{Long: "ci", Placeholder: "SYSTEM", Group: showing, Choices: ciSystems, Usage: "write the log markers of SYSTEM", Default: "auto"},

		{Long: "junit", Placeholder: "FILE", Group: reports, Takes: manual.File, Usage: "write a JUnit XML report to FILE"},
		{Long: "log", Placeholder: "FILE", Group: reports, Takes: manual.File, Usage: "append a record of each attempt to FILE"},
		{Long: "resume", Group: reports, Usage: "skip the jobs that the FILE of --log shows to have succeeded"},
	}, jobFlags()...)
	for _, feature := range runFeatures() {
		flags = append(flags, feature.flags...)
	}
	return append(flags, remoteFlags()...)
}

// sessionConfig returns all of a run but its jobs and its limit.
func (c *invocation) sessionConfig() run.Config {
	config := run.Config{
		FailFast:    c.isOn("fail-fast"),
		MaxFailures: valueOr(c.count("max-failures"), 0),
		Grace:       valueOr(c.duration("grace"), defaultGrace),
		LogPath:     c.text("log"),
		Resume:      c.isOn("resume"),
		JUnitPath:   c.text("junit"),
		Output: display.Options{
			Mode:    display.Mode(c.choice("output")),
			CI:      ci.System(c.choice("ci")),
			Color:   display.Color(c.choice("color")),
			Quiet:   c.isOn("quiet"),
			Verbose: c.isOn("verbose"),
		},
	}
	if c.isOn("keep-order") {
		if mode := config.Output.Mode; mode != "" && mode != display.Ordered {
			c.reject("output", "drop one of the two", errors.New("-k asks for ordered output"))
		}
		config.Output.Mode = display.Ordered
	}
	for _, name := range []string{"junit", "log"} {
		if c.text(name) == "-" {
			c.reject(name, "name a file", errors.New("stdout is for the jobs"))
		}
	}
	if config.Resume && config.LogPath == "" {
		c.fail(hint.Errorf("add --log FILE, to the first run as well", "--resume needs a log"))
	}
	return config
}
