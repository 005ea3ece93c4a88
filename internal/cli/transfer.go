package cli

import (
	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/queue/transfer"
	"github.com/taskq/taskq/internal/run"
	"github.com/taskq/taskq/internal/text/hint"
)

func transferFeature() feature {
	return feature{
		flags: []flag{{Long: "transfer", Group: "Queue", Usage: "with --remote, run each job in a fresh directory that holds its declared inputs, and bring only its declared outputs back"}},
		apply: func(c *invocation, config *run.Config) error {
			config.Transfer = c.isOn("transfer")
			if config.Transfer && !c.isOn("remote") {
				return hint.Errorf("add --remote to run the jobs on the workers", "--transfer does nothing in a local run")
			}
			return nil
		},
	}
}

func cacheFlags() []flag {
	const group = "Transfers"
	return []flag{
		{Long: "cache-dir", Placeholder: "DIR", Group: group, Takes: manual.Directory, Usage: "keep the files and directories of --transfer jobs under DIR", Default: "taskq under XDG_CACHE_HOME"},
		{Long: "cache-size", Placeholder: "SIZE", Group: group, Usage: "keep up to SIZE of their files for later jobs", Default: "10G"},
	}
}

func (c *invocation) cache() (dir string, size int64) {
	if c.given("cache-dir") && c.text("cache-dir") == "" {
		c.fail(hint.Errorf("check that the variable it came from is set", "--cache-dir is empty"))
	}
	return c.text("cache-dir"), valueOr(c.size("cache-size", "write it as 500M or 2G"), transfer.DefaultCacheSize)
}
