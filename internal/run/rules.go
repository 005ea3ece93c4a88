package run

import (
	"fmt"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/runner"
)

// rules tells the runner what the user has chosen, and what the system allows.
func (s *session) rules() runner.Options[*job.Job] {
	c := &s.config
	rules := runner.Options[*job.Job]{
		Limit: c.Limit, LimitIsDefault: c.LimitIsDefault, Spacing: c.Spacing, FailFast: c.FailFast, MaxFailures: c.MaxFailures,
		Resources: c.Resources.Sizes(), Headroom: c.Thresholds.Gauge(), Tokens: s.tokenPool.tokens,
		KeepOpen: c.KeepOpen, Observe: s.observe,
	}
	rules.Resources[terminalResource] = 1
	if s.tokenPool.isMakes() {
		rules.Limit = 0
	}
	if c.LogPath != "" {
		rules.Record = s.log // Unlike the output, the log must not wait for a slow reader.
	}
	if c.Remote != nil {
		rules.Queued = true
		return rules
	}
	rules.Measure = proc.Capacity
	rules.OnShortage = func(most int, reason string) {
		s.output.WarnOnce("shortage", fmt.Sprintf("%s: running at most %d jobs at a time", reason, most))
	}
	return rules
}
