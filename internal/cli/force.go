package cli

import "github.com/taskq/taskq/internal/run"

func forceFeature() feature {
	return feature{
		flags: []flag{{Long: "force", Group: choosing, Usage: "run jobs even if they are up to date"}},
		apply: func(c *invocation, config *run.Config) error {
			config.Force = c.isOn("force")
			return nil
		},
	}
}
