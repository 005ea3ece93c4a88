package cli

import (
	"github.com/taskq/taskq/internal/input"
	"github.com/taskq/taskq/internal/run"
	"github.com/taskq/taskq/internal/text/hint"
)

func watchFlag() flag {
	return flag{Long: "watch", Usage: "keep running, and rerun the jobs whose inputs change"}
}

func watch(c *invocation, request input.Request, config run.Config) error {
	for _, name := range []string{"resume", "fail-fast", "max-failures"} {
		if c.given(name) {
			return hint.Errorf("drop one of the two", "--watch takes no --%s: it outlasts failures, and skips what is up to date", name)
		}
	}
	return errorOf(run.Watch(config, func() (run.Config, error) {
		c.err = nil // A file that a flag names may have been mended.
		return configure(c, request)
	}))
}
