package cli

import (
	"cmp"
	"os"

	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/input"
	"github.com/taskq/taskq/internal/run"
	"github.com/taskq/taskq/internal/text/phrase"
)

func runCommand() command {
	return command{manual.Command{
		Name:     "run",
		Summary:  "run a jobfile, or piped commands",
		Synopsis: "taskq run [flags] [FILE] [JOB...] [-- ARG...]",
		Description: `Runs the named jobs of a jobfile or Procfile, or else its default, or else all.
With no FILE it uses the nearest taskq.yaml, here or above, in that directory.
With -, or no operands and no terminal, it runs each line of stdin as it comes.
The ARGs are "$@" of the named jobs.

A jobfile (taskq schema has every key):
  jobs:
    build: {cmd: cc -o app main.c, inputs: main.c, outputs: app}
    test: {cmd: ./app, needs: build, retries: 1, timeout: 10m}
    db: {cmd: redis-server, service: true, ready: redis-cli ping}

Examples:
  taskq run jobs.yaml -j 4
  taskq run test -- -v
  taskq run --watch --ui
  generate | taskq run -j 4
  taskq run -c 'make lint' -c 'make test'`,
		Flags: append([]flag{
			{Long: "file", Short: "f", Placeholder: "FILE", Takes: manual.File, Usage: "use the jobfile FILE, so that every operand is a job"},
			{Long: "list", Usage: "list the jobs and what they are for, and run nothing"},
			formatFlag(),
			watchFlag(),
			{Long: "command", Short: "c", Placeholder: "COMMAND", Repeatable: true, Usage: "run COMMAND as a job"},
		}, runFlags()...),
		Operands: manual.Operands{Most: manual.Many, Takes: manual.FileOrJob, PassesOn: true},
	}, runOrList}
}

func runOrList(c *invocation) error {
	hidden := hiddenJob(c)
	request, err := requestOfRun(c)
	if err != nil {
		return err
	}
	if hidden != nil {
		request.Open = blameHiddenJob(request.Open, hidden)
	}
	if c.isOn("list") {
		return explainNoMatch(c, request.Names, listJobs(request))
	}
	return explainNoMatch(c, request.Names, runJobs(c, request))
}

// run is the body of both run and each, which differ only in their input.
func runJobs(c *invocation, request input.Request) error {
	c.warnings.SendTo(func(text string) { note("warning: %s", text) })
	if config := c.sessionConfig(); c.err == nil && !c.isOn("dry-run") {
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

// configure loads the jobs, and applies the flags to their run.
func configure(c *invocation, request input.Request) (run.Config, error) {
	config, limit := c.sessionConfig(), c.limit()
	if c.err != nil {
		return config, c.err
	}
	in, err := request.Load()
	if err != nil {
		return config, err
	}
	if in.IgnoresArgs() {
		note(`the arguments after -- go unused: no named job has "$@" or "$1" in its command`)
	}
	limit = cmp.Or(limit, in.Concurrency)
	config.Limit, config.Output.Path = valueOr(limit, phrase.CPUs()), in.Path
	config.Input, config.Warnings = in, &c.warnings
	config.Sources = append(in.Sources(), c.list("env-file")...)
	if in.Share != nil && !config.Output.Quiet {
		note("%s", in.Share)
	}
	config.LimitIsDefault, config.Resources = limit == nil, in.Resources
	if config.Resources == nil {
		config.Resources = c.resources()
	}
	for _, feature := range runFeatures() {
		c.fail(feature.apply(c, &config))
		if c.err != nil {
			return config, c.err
		}
	}
	if !c.isOn("dry-run") {
		err = useRemote(c, &config)
	} else if c.isOn("remote") {
		config.Remote = &run.Remote{} // A plan opens no queue.
	}
	return config, err
}
