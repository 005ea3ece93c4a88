package cli

import (
	"cmp"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/display/ui"
	"github.com/taskq/taskq/internal/run"
	"github.com/taskq/taskq/internal/text/hint"
)

func uiFeature() feature {
	return feature{
		flags: []flag{{Long: "ui", Group: showing, Usage: "show the jobs full-screen, with keys to restart, stop and type into them"}},
		apply: func(c *invocation, config *run.Config) error {
			switch {
			case !c.isOn("ui"):
			case c.isOn("remote"):
				return hint.Errorf("drop --ui or --remote", "--ui shows the jobs' terminals, which needs a local run")
			case ui.IsPossible():
				config.Output.Covered, config.KeepOpen = true, true
			default:
				config.Output.Mode = cmp.Or(config.Output.Mode, display.Prefix)
			}
			return nil
		},
	}
}
