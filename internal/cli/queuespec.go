package cli

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/console"
)

// specFlags describe one queued job, beyond the job defaults that run has too.
func specFlags() []flag {
	const when, job = "Schedule", "Job"
	return []flag{
		{Long: "delay", Placeholder: "DURATION", Group: when, Usage: "start after DURATION"},
		{Long: "at", Placeholder: "TIME", Group: when, Usage: "start at TIME: 14:30, '2030-01-05 14:30' or RFC 3339"},
		{Long: "every", Placeholder: "DURATION", Group: when, Usage: "repeat every DURATION"},
		{Long: "cron", Placeholder: "RULE", Group: when, Usage: "repeat by RULE: five cron fields, or such as @daily"},
		{Long: "tz", Placeholder: "ZONE", Group: when, Usage: "read --at and --cron in ZONE, such as Europe/Berlin", Default: "this machine's"},
		{Long: "times", Placeholder: "N", Group: when, Usage: "end a repeat after N runs"},
		{Long: "dir", Placeholder: "DIRECTORY", Group: job, Takes: manual.Directory, Usage: "run in DIRECTORY (a new job's default: this one with a queue file, the worker's with Redis)"},
		{Long: "priority", Placeholder: "N", Group: job, Usage: "start before ready jobs of a lower N, from -100 to 100", Default: "0"},
		{Long: "allow-failure", Group: job, Usage: "do not let a failure fail wait"},
		{Long: "keep", Placeholder: "DURATION", Group: job, Usage: "remember its runs, and the job once it has finished, for DURATION", Default: "7d"},
		{Long: "no-rerun", Group: job, Usage: "fail the job if its worker dies, instead of starting it again"},
	}
}

// change returns what specFlags and jobFlags set in a job.
func (c *invocation) change() console.Change {
	defaults := c.jobDefaults()
	return console.Change{
		Dir: optional(c, "dir", c.text), Shell: optional(c, "shell", c.text),
		Timeout: defaults.Timeout, Backoff: defaults.Backoff, Retries: defaults.Retries, TTY: defaults.TTY, Env: slices.Concat(defaults.FileEnv, defaults.Env),
		AllowFailure: optional(c, "allow-failure", c.isOn), NoRerun: optional(c, "no-rerun", c.isOn),
		Schedule: c.schedule(), TZ: optional(c, "tz", c.text), Times: c.count("times"), Keep: c.keep(), Priority: optional(c, "priority", c.priority),
	}
}

func (c *invocation) priority(name string) int {
	priority, err := strconv.Atoi(strings.TrimSpace(c.text(name)))
	if err != nil || priority < -queue.MostPriority || priority > queue.MostPriority {
		c.reject(name, "for example --priority 10, or --priority -10 for work that can wait", errors.New("not a whole number from -100 to 100"))
	}
	return priority
}

func (c *invocation) keep() *time.Duration {
	keep := c.duration("keep")
	if keep != nil && *keep == 0 {
		c.reject("keep", "say for how long, as in --keep 1h or --keep 30d", errors.New("no time at all"))
	}
	return keep
}

// schedule returns nil if no flag gives one.
func (c *invocation) schedule() *queue.When {
	if !slices.ContainsFunc([]string{"at", "delay", "every", "cron"}, c.given) {
		return nil
	}
	when := &queue.When{
		At: c.text("at"), Cron: c.text("cron"), Delay: valueOr(c.duration("delay"), 0), Every: valueOr(c.duration("every"), 0),
	}
	for name, missing := range map[string]bool{"at": when.At == "", "cron": when.Cron == "", "every": when.Every == 0} {
		if missing && c.given(name) {
			c.reject(name, "give it a value, or leave it out", errors.New("not a schedule"))
		}
	}
	return when
}
