package cli

import (
	"os"

	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/input"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/shard"
	"github.com/taskq/taskq/internal/record/runlog"
	"github.com/taskq/taskq/internal/run"
	"github.com/taskq/taskq/internal/text/hint"
)

// orderFeature's flags act while the jobs are loaded: see arrangement.
func orderFeature() feature {
	return feature{
		flags: []flag{
			{
				Long: "order", Placeholder: "ORDER", Group: scheduling, Choices: []string{string(job.FirstInFirstOut), string(job.LongestFirst)},
				Usage: "start ready jobs in turn, or by their past durations", Default: "the jobfile's order, else fifo",
			},
			{Long: "timings", Placeholder: "LOG", Group: scheduling, Takes: manual.File, Repeatable: true, Usage: "take past durations from the run log LOG"},
			{Long: "shard", Placeholder: "I/N", Group: choosing, Usage: "split the jobs into N parts, and run part I, counting from 1"},
		},
		apply: func(c *invocation, config *run.Config) error {
			if config.Input.Share == nil {
				return nil
			}
			log, _ := os.Stat(config.LogPath)
			for _, path := range c.list("timings") {
				if timings, err := os.Stat(path); err == nil && os.SameFile(log, timings) {
					return hint.Errorf("give --log another file", "%s is both --log and --timings, so each part would change the split for the next", path)
				}
			}
			return nil
		},
	}
}

func (c *invocation) arrangement() (a input.Arrangement) {
	var err error
	a.Order = job.Order(c.choice("order"))
	if c.given("shard") {
		a.Part, err = shard.Parse(c.text("shard"))
		if err != nil {
			c.reject("shard", hint.Of(err), err)
		}
	}
	for _, path := range c.list("timings") {
		if path == "-" {
			c.fail(hint.Errorf("name a file", "--timings %q: stdin is for the jobs", path))
		}
	}
	if c.given("timings") && c.err == nil {
		a.Timings, err = runlog.ReadTimings(c.list("timings"))
		c.fail(err)
	}
	return a
}
