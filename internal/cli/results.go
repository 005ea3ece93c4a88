package cli

import (
	"errors"

	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/run"
)

func resultsFeature() feature {
	return feature{
		flags: []flag{
			{Long: "tag", Group: showing, Usage: "put the job's name before each line, in any mode"},
			{Long: "timestamps", Group: showing, Usage: "put the time before each line"},
			{Long: "output-dir", Placeholder: "DIR", Group: reports, Takes: manual.Directory, Usage: "also write each job's stdout and stderr to files in DIR"},
		},
		apply: func(c *invocation, config *run.Config) error {
			config.Output.Tag, config.Output.Timestamps = c.isOn("tag"), c.isOn("timestamps")
			config.OutputDir = c.text("output-dir")
			if c.given("output-dir") && (config.OutputDir == "" || config.OutputDir == "-") {
				c.reject("output-dir", "name a directory, such as . or results", errors.New("not the name of a directory"))
			}
			return c.err
		},
	}
}
