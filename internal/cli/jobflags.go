package cli

import (
	"os"
	"strings"

	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/dotenv"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/jobfile"
)

// jobFlags set the values for jobs that do not set their own.
func jobFlags() []flag {
	const group = "Job defaults"
	return []flag{
		{Long: "timeout", Placeholder: "DURATION", Group: group, Usage: "stop a job after DURATION, such as 90s or 10m"},
		{Long: "retries", Placeholder: "N", Group: group, Usage: "try a failed job up to N more times, or forever"},
		{Long: "backoff", Placeholder: "DURATION", Group: group, Usage: "pause DURATION before the first retry, then twice as long each time", Default: "1s"},
		{Long: "shell", Placeholder: "SHELL", Group: group, Usage: "run commands with SHELL, such as 'bash -o pipefail'"},
		{Long: "tty", Group: group, Usage: "give each job a terminal of its own, with a stdin that stays open"},
		{Long: "env", Short: "e", Placeholder: "NAME=VALUE", Group: group, Repeatable: true, Usage: "add NAME=VALUE to the environment, or with just NAME, its value here"},
		{Long: "env-file", Placeholder: "FILE", Group: group, Takes: manual.File, Repeatable: true, Usage: "add the NAME=VALUE lines of FILE to the environment"},
	}
}

func (c *invocation) jobDefaults() jobfile.Defaults {
	return jobfile.Defaults{
		Resources: c.resources(),
		Timeout:   c.duration("timeout"), Retries: c.retries(), Backoff: c.duration("backoff"), Grace: c.duration("grace"),
		Shell: c.text("shell"), TTY: optional(c, "tty", c.isOn), Env: c.env(), FileEnv: c.fileEnv(),
	}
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
			c.fail(hint.Errorf("write it as --env NAME=value, or export the variable", "--env %q is not a name and a value, nor a variable that is set", typed))
		}
	}
	return pairs
}

func (c *invocation) fileEnv() []string {
	pairs, err := dotenv.Read(c.list("env-file")...)
	c.fail(err)
	return pairs
}
