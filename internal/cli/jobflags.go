package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/exec/machine"
	"github.com/taskq/taskq/internal/input"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/shard"
	"github.com/taskq/taskq/internal/record/runlog"
	"github.com/taskq/taskq/internal/text/dotenv"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/phrase"
	"github.com/taskq/taskq/jobfile"
)

// This file has the flags that say how jobs are loaded and limited, which several commands share.

func formatFlag() cli.Flag {
	return general.choice("format", "read the input as `FORMAT`", "yaml for a file, lines for stdin", input.Formats...)
}

// requestOfFile returns how to load the named jobs of a file, which is read as --format says.
func (c *invocation) requestOfFile(path string, names []string) input.Request {
	request := c.request(func(defaults jobfile.Defaults) (*input.Input, error) {
		format := c.choice("format")
		if c.err != nil {
			return nil, c.err
		}
		defaults.AnyResource = c.parsed.Command.Name == "add"
		in, err := input.Open(path, format, defaults)
		if err != nil {
			return nil, err
		}
		for _, text := range in.Notes {
			note("%s", text)
		}
		return in, nil
	})
	request.Names, request.Args = names, c.passed
	return request
}

// request returns how to load the jobs that open gives, with the flags' defaults.
func (c *invocation) request(open func(jobfile.Defaults) (*input.Input, error)) input.Request {
	return input.Request{
		Selection:   job.Selection{Only: c.list("only"), Skip: c.list("skip")},
		Arrangement: c.arrangement(),
		Open: func() (*input.Input, error) {
			defaults := c.jobDefaults()
			if c.err != nil {
				return nil, c.err
			}
			return open(defaults)
		},
	}
}

func (c *invocation) arrangement() (a input.Arrangement) {
	a.Order, a.Part = job.Order(c.choice("order")), valueOr(parse(c, "shard", shard.Parse, ""), a.Part)
	if slices.Contains(c.list("timings"), "-") {
		c.refuse("name a file", `--timings "-": stdin is for the jobs`)
	}
	if c.given("timings") && c.err == nil {
		a.Timings, c.err = runlog.ReadTimings(c.list("timings"))
	}
	return a
}

// jobFlags set the values for jobs that do not set their own.
func jobFlags() []cli.Flag {
	const defaults group = "Job defaults"
	return []cli.Flag{
		defaults.text("timeout", "stop a job after `DURATION`, such as 90s or 10m"),
		defaults.text("retries", "try a failed job up to `N` more times, or forever"),
		defaults.textOr("backoff", "pause `DURATION` before the first retry, then twice as long each time", "1s"),
		defaults.text("shell", "run commands with `SHELL`, such as 'bash -o pipefail'"),
		defaults.toggle("tty", "give each job a terminal of its own, with a stdin that stays open"),
		defaults.list("env e", "set `NAME=VALUE` in every job, or with just NAME, its value here"),
		defaults.list("env-file", "add the NAME=VALUE lines of `FILE` to the environment"),
	}
}

func (c *invocation) jobDefaults() jobfile.Defaults {
	defaults := jobfile.Defaults{
		Resources: c.resources(),
		Timeout:   c.duration("timeout"),
		Retries:   c.retries(),
		Backoff:   c.duration("backoff"),
		Grace:     c.duration("grace"),
		Shell:     c.text("shell"),
		TTY:       optional(c, "tty", c.isOn),
		Env:       c.env(),
	}
	if c.err == nil {
		defaults.FileEnv, c.err = dotenv.Read(c.list("env-file")...)
	}
	return defaults
}

func (c *invocation) retries() *int {
	if jobfile.IsForever(c.text("retries")) {
		return new(job.Forever)
	}
	return c.count("retries")
}

func (c *invocation) env() (pairs []string) {
	for _, typed := range c.list("env") {
		value, isSet := os.LookupEnv(typed)
		switch equals := strings.IndexByte(typed, '='); {
		case equals > 0:
			pairs = append(pairs, typed)
		case equals < 0 && isSet:
			pairs = append(pairs, typed+"="+value)
		default:
			c.refuse("write it as --env NAME=value, or export the variable",
				"--env %q is not a name and a value, nor a variable that is set", typed)
		}
	}
	return pairs
}

func jobsFlag(g group, byDefault string) cli.Flag {
	return g.textOr("jobs j", "run at most `N` jobs at a time; 0 is no limit", byDefault)
}

// limit returns the bound that -j or TASKQ_JOBS asks for, or nil.
func (c *invocation) limit() *int {
	text := c.text("jobs")
	if !c.given("jobs") {
		text = strings.TrimSpace(os.Getenv("TASKQ_JOBS"))
		if text == "" {
			return nil
		}
	}
	limit, err := phrase.ParseLimit(text, phrase.CPUs())
	switch {
	case err != nil && c.given("jobs"):
		c.reject("jobs", err.Error(), "for example --jobs 4; -1 is one fewer than the CPUs, and 200% twice as many")
	case err != nil:
		c.refuse("set it to a number such as 4, or unset it", "TASKQ_JOBS=%s is %w", text, err)
	}
	return &limit
}

// limitFlags are the limits other than -j that a run and a worker share.
func limitFlags(g group) []cli.Flag {
	return []cli.Flag{
		resourceFlag(g),
		g.text("load", "start no further job while the load is `N` or more"),
		g.textOr("memory-limit", "start jobs only while the memory that they reserve fits in `SIZE`",
			"what is available"),
		g.text("memfree", "start no further job while less memory than `SIZE`, such as 2G, is available"),
	}
}

func resourceFlag(g group) cli.Flag {
	return g.list("resource",
		"have jobs take turns with `NAME=UNITS`, a count or a list such as a,b; a job finds its own in $NAME")
}

func (c *invocation) resources() job.Resources {
	resources := job.Resources{}
	for _, text := range c.list("resource") {
		name, units, err := jobfile.ParseResource(text)
		if err == nil && resources[name] != nil {
			err = hint.Errorf("list all its units in one flag, as in NAME=a,b", "%s is given twice", name)
		}
		if err != nil {
			c.refuse(hint.Of(err), "--resource %.80q: %w", text, err)
		}
		resources[name] = units
	}
	return resources
}

// memoryLimit is zero if none is given.
func (c *invocation) memoryLimit() int64 {
	limit := valueOr(c.size("memory-limit"), 0)
	if 0 < limit && limit < 1<<20 {
		c.reject("memory-limit", "less than 1M", "write it with a unit, as 500M or 2G")
	}
	return limit
}

func (c *invocation) thresholds() machine.Thresholds {
	load := parse(c, "load", func(text string) (float64, error) { return phrase.ParseLoad(text, phrase.CPUs()) },
		"for example --load 4, or --load 100% for as much as there are CPUs")
	thresholds := machine.Thresholds{Load: valueOr(load, 0), Memory: valueOr(c.size("memfree"), 0)}
	if err := thresholds.Check(); err != nil {
		c.refuse("run without --load and --memfree", "%w", err)
	}
	return thresholds
}
