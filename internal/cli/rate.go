package cli

import (
	"github.com/taskq/taskq/internal/run"
	"github.com/taskq/taskq/internal/text/phrase"
)

func rateFeature() feature {
	return feature{
		flags: []flag{{Long: "rate", Placeholder: "RATE", Group: scheduling, Usage: "space starts evenly at RATE, such as 10/s, 30/m or 1/10s"}},
		apply: func(c *invocation, config *run.Config) (err error) {
			if !c.given("rate") {
				return nil
			}
			config.Spacing, err = phrase.ParseRate(c.text("rate"))
			if err != nil {
				c.reject("rate", "write it as 10/s, 30/m or 2/h, or for one start in ten seconds, 1/10s", err)
			}
			return c.err
		},
	}
}
