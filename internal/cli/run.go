package cli

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/session"
	"github.com/taskq/taskq/jobfile"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "run a jobfile, or piped commands",
		UsageText: "taskq run [flags] [FILE]",
		Description: `Runs the jobs of a YAML jobfile. With no FILE, or -, it runs each line of stdin as it arrives.

Examples:
  taskq run jobs.yaml -j 4
  generate | taskq run -j 4
  taskq run -c 'make lint' -c 'make test'`,
		Flags: append([]cli.Flag{
			formatFlag(),
			&cli.GenericFlag{Name: "command", Aliases: []string{"c"}, Value: &list{}, Usage: "run `COMMAND` as a job; may be repeated"},
		}, runFlags()...),
		Action: func(c *cli.Context) error { return run(c, inputOfRun) },
	}
}

// run is the body of both run and each, which differ only in their input.
func run(c *cli.Context, open func(*flagReader, jobfile.Defaults) (*input, error)) error {
	flags := &flagReader{Context: c}
	config, limit, defaults := flags.sessionConfig(), flags.limit(), flags.jobDefaults()
	if flags.err != nil {
		return flags.err
	}
	in, err := open(flags, defaults)
	if err == nil && c.IsSet("only") {
		err = in.keepOnly(c.StringSlice("only"))
	}
	if err != nil {
		return err
	}
	limit = cmp.Or(limit, in.concurrency)
	config.Limit, config.Stream, config.Output.Path = valueOr(limit, cpus()), in.stream, in.path
	config.Jobs = make([]*jobfile.Job, len(in.jobs))
	for i := range in.jobs {
		config.Jobs[i] = &in.jobs[i]
	}
	if c.Bool("dry-run") {
		return printPlan(config)
	}
	if err := useRemote(c, &config, limit != nil); err != nil {
		return err
	}
	return errorOf(session.Run(config))
}
