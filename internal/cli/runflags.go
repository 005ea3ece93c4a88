package cli

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/display/ui"
	"github.com/taskq/taskq/internal/exec/jobserver"
	"github.com/taskq/taskq/internal/input"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/queue/remote"
	"github.com/taskq/taskq/internal/run"
	"github.com/taskq/taskq/internal/text/ci"
	"github.com/taskq/taskq/internal/text/phrase"
)

// This file has what run and each share: their flags, and the run.Config that those make.

const (
	defaultGrace = 5 * time.Second
	dropOne      = "drop one of the two"
)

func runFlags() []cli.Flag {
	const scheduling, choosing, stopping group = "Scheduling", "Which jobs run", "Stopping"
	const output, reports group = "Output", "Reports"
	return slices.Concat([]cli.Flag{
		jobsFlag(scheduling, "TASKQ_JOBS, else the jobfile's concurrency, else the CPUs"),
		scheduling.choice("order", "start ready jobs in `ORDER`, by turn or by their past durations",
			"the jobfile's order, else fifo", words(job.FirstInFirstOut, job.LongestFirst)...),
		scheduling.list("timings", "take past durations from the run log `LOG`"),
		scheduling.text("rate", "space starts evenly at `RATE`, such as 10/s, 30/m or 1/10s"),
	}, limitFlags(scheduling), []cli.Flag{
		scheduling.choice("jobserver", "share -j with the makes, ninjas, cargos and taskqs that jobs start, by `STYLE`",
			"", words(jobserver.Pipe, jobserver.Fifo)...),

		choosing.list("only", "run the jobs that match `GLOB`, and their needs"),
		choosing.list("skip", "leave out the jobs that match `GLOB`; their dependants go on"),
		choosing.toggle("dry-run", "print the plan and run nothing"),
		choosing.toggle("force", "run jobs even if they are up to date or cached"),
		choosing.toggle("isolate", "run each job that has inputs afresh, in a directory with only what it declares"),
		choosing.text("shard", "split the jobs into N parts, and run part `I/N`, counting from 1"),

		stopping.toggle("fail-fast", "at the first failure, stop the running jobs and start no more"),
		stopping.text("max-failures", "start no more jobs after `N` failures"),
		stopping.textOr("grace", "give a job `DURATION` to stop before it is killed", "5s"),

		output.choice("output o", "show job output as `MODE`", "",
			words(display.Prefix, display.Lines, display.Group, display.Ordered, display.Failed, display.Raw)...),
		output.toggle("keep-order k", "the same as --output ordered"),
		output.toggle("quiet q", "show only job output and failures"),
		output.toggle("verbose v", "show a line as each job starts and ends"),
		colorFlag(output),
		output.choice("ci", "write the log markers of `SYSTEM`", "auto",
			words(ci.Auto, ci.GitHub, ci.GitLab, ci.None)...),
		output.toggle("tag", "put the job's name before each line, in any mode"),
		output.toggle("timestamps", "put the time before each line"),
		output.toggle("ui", "show the jobs full-screen, with keys to restart, stop and type into them"),

		reports.text("junit", "write a JUnit XML report to `FILE`"),
		reports.text("log", "append a record of each attempt to `FILE`"),
		reports.toggle("resume", "skip the jobs that the FILE of --log shows to have succeeded"),
		reports.text("output-dir", "also write each job's stdout and stderr to files in `DIR`"),

		cacheGroup.toggle("cache", "restore the outputs of a job that has succeeded before with the same inputs"),
		cacheGroup.textOr("shared-cache", "also restore cached jobs from `PLACE`: a directory, or a server's URL",
			"TASKQ_SHARED_CACHE"),
		cacheGroup.toggle("cache-write", "also store results in the shared cache"),
	}, storeFlags(), jobFlags(), queueFlags(
		queueGroup.toggle("transfer", "with --remote, run each job in a fresh directory that holds its declared "+
			"inputs, and bring only its declared outputs back"),
		queueGroup.toggle("remote", "have the queue's workers run the jobs, in their own directory and environment; "+
			"-j then defaults to their slots"),
	))
}

func colorFlag(g group) cli.Flag {
	choices := words(display.AutoColor, display.AlwaysColor, display.NeverColor)
	return g.choice("color", "use colour `WHEN`", "auto", choices...)
}

// runJobs is the body of both run and each, which differ only in their input.
func runJobs(c *invocation, request input.Request) error {
	c.warnings.SendTo(func(text string) { note("warning: %s", text) })
	c.checkWrites()
	if config := c.baseConfig(); c.err == nil && !c.isOn("dry-run") {
		config.ReserveReport()
	}
	config, err := configure(c, request)
	switch {
	case err != nil:
		return err
	case c.isOn("dry-run"):
		return errorOf(run.Plan(config, os.Stdout))
	case c.isOn("watch"):
		return watch(c, request, config)
	}
	return errorOf(run.Run(config))
}

// baseConfig reads the flags that must be right before any report is written.
func (c *invocation) baseConfig() run.Config {
	config := run.Config{
		FailFast:    c.isOn("fail-fast"),
		MaxFailures: valueOr(c.count("max-failures"), 0),
		Grace:       valueOr(c.duration("grace"), defaultGrace),
		Force:       c.isOn("force"),
		Isolate:     c.isOn("isolate"),
		Transfer:    c.isOn("transfer"),
		LogPath:     c.text("log"),
		Resume:      c.isOn("resume"),
		JUnitPath:   c.text("junit"),
		Output: display.Options{
			Mode:       display.Mode(c.choice("output")),
			CI:         ci.System(c.choice("ci")),
			Color:      display.Color(c.choice("color")),
			Quiet:      c.isOn("quiet"),
			Verbose:    c.isOn("verbose"),
			Tag:        c.isOn("tag"),
			Timestamps: c.isOn("timestamps"),
		},
	}
	if c.isOn("keep-order") || c.isOn("pipe") {
		config.Output.Mode = cmp.Or(config.Output.Mode, display.Ordered)
	}
	if c.isOn("keep-order") && config.Output.Mode != display.Ordered {
		c.reject("output", "-k asks for ordered output", dropOne)
	}
	for _, name := range []string{"junit", "log"} {
		if c.text(name) == "-" {
			c.reject(name, "stdout is for the jobs", "name a file")
		}
	}
	if config.Resume && config.LogPath == "" {
		c.refuse("add --log FILE, to the first run as well", "--resume needs a log")
	}
	return config
}

// configure loads the jobs, and applies the flags to their run.
func configure(c *invocation, request input.Request) (run.Config, error) {
	config, limit := c.baseConfig(), c.limit()
	if c.err != nil {
		return config, c.err
	}
	in, err := request.Load()
	if err != nil {
		return config, err
	}
	c.applyInput(&config, in)
	c.applyOutput(&config)
	c.applyCache(&config)
	c.applySharedCache(&config)
	c.applyLimits(&config, cmp.Or(limit, in.Concurrency))
	c.applyRemote(&config) // Last, since it opens the queue.
	return config, c.err
}

func (c *invocation) applyInput(config *run.Config, in *input.Input) {
	if in.IgnoresArgs() {
		c.refuse(`put "$@" where they belong in the job's command, or leave them out`,
			"no named job reads the arguments after --")
	}
	config.Input, config.Output.Path, config.Warnings = in, in.Path, &c.warnings
	config.Sources, config.Resources = in.Sources(c.list("env-file")...), in.Resources
	if config.Resources == nil {
		config.Resources = c.resources()
	}
	if in.Share == nil {
		return
	}
	if !config.Output.Quiet {
		note("%s", in.Share)
	}
	log, _ := os.Stat(config.LogPath)
	for _, path := range c.list("timings") {
		if timings, err := os.Stat(path); err == nil && os.SameFile(log, timings) {
			c.refuse("give --log another file",
				"%s is both --log and --timings, so each part would change the split for the next", path)
		}
	}
}

func (c *invocation) applyOutput(config *run.Config) {
	config.OutputDir = c.text("output-dir")
	if c.given("output-dir") && (config.OutputDir == "" || config.OutputDir == "-") {
		c.reject("output-dir", "not the name of a directory", "name a directory, such as . or results")
	}
	switch {
	case !c.isOn("ui"):
	case c.isOn("remote"):
		c.refuse("drop --ui or --remote", "--ui shows the jobs' terminals, which needs a local run")
	case ui.IsPossible():
		config.Output.Covered, config.KeepOpen = true, true
	default:
		config.Output.Mode = cmp.Or(config.Output.Mode, display.Prefix)
	}
}

func (c *invocation) applyLimits(config *run.Config, limit *int) {
	config.Limit, config.LimitIsDefault = valueOr(limit, phrase.CPUs()), limit == nil
	config.Spacing = valueOr(parse(c, "rate", phrase.ParseRate,
		"write it as 10/s, 30/m or 2/h, or for one start in ten seconds, 1/10s"), 0)
	config.Thresholds, config.Jobserver = c.thresholds(), jobserver.Style(c.choice("jobserver"))
	config.MemoryLimit = c.memoryLimit()
	for _, name := range []string{"load", "memfree", "memory-limit"} {
		if c.given(name) && c.isOn("remote") {
			c.reject(name, "a remote run's jobs do not run on this machine", "give it to the workers")
		}
	}
	switch {
	case config.Jobserver == "":
	case c.isOn("remote"):
		c.reject("jobserver", "a pipe cannot reach the jobs of --remote", dropOne)
	case config.Limit == 0 || config.Limit > jobserver.MostSlots:
		c.reject("jobserver", "there must be from 1 to 4,096 slots to share", "add a limit, such as -j 8")
	}
	if in := config.Input; in.Stream == nil && !in.Collected {
		c.refuseUnusedResources(in.Jobs)
	}
}

// refuseUnusedResources is for a jobfile, where the flag alone would limit nothing.
func (c *invocation) refuseUnusedResources(jobs []job.Job) {
	unused := c.resources()
	for i := range jobs {
		for _, use := range jobs[i].Uses {
			delete(unused, use.Resource)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(unused)) {
		c.refuse("give the jobs that take turns with it the key uses: "+name, "no job uses the resource %s", name)
	}
}

func (c *invocation) applyRemote(config *run.Config) {
	const addRemote = "add --remote to run the jobs on the workers"
	switch isRemote, isPlan := c.isOn("remote"), c.isOn("dry-run"); {
	case isRemote && config.Isolate:
		c.refuse("use --transfer, which isolates each job on its worker", "--isolate needs a local run")
	case isRemote && isPlan:
		config.Remote = &run.Remote{} // A plan opens no queue.
	case isRemote:
		c.fail(useRemote(c, config))
	case config.Transfer:
		c.refuse(addRemote, "--transfer does nothing in a local run")
	case !isPlan && (c.given("queue") || c.given("pool")):
		c.refuse(addRemote, "--queue and --pool do nothing in a local run")
	}
}

func useRemote(c *invocation, config *run.Config) error {
	own, err := openQueue(c)
	if err != nil {
		return err
	}
	open := func(pool string, hooks run.Hooks) (run.PoolLauncher, error) {
		q := own
		if pool != own.Queue.Pool {
			connection, err := own.Queue.OpenPool(c.ctx, pool)
			if err != nil {
				return nil, err
			}
			q = c.consoleOf(connection)
		}
		q.SayIfPaused(c.ctx, hooks.Note)
		return remote.New(q.Queue.Queue, remote.Options{
			Grace: config.Grace, Prepare: q.Queue.Place, Capacity: hooks.Offer, Note: hooks.Note, Fail: hooks.Fail,
			NoWorkers: func() { hooks.Note(q.NoWorkers()) },
		})
	}
	config.Remote = &run.Remote{Pool: own.Queue.Pool, Open: open, Abandon: func() { own.Queue.Close() }}
	return nil
}
