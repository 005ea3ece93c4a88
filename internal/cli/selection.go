package cli

import (
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/console"
	"github.com/taskq/taskq/internal/text/hint"
)

// aboutNames belongs in the help of each command that takes the names of queued jobs.
const aboutNames = "A NAME may be a glob, in quotes, or the name of a matrix."

func selectableStates() []queue.State { return append(queue.States(), console.Lost) }

func stateFlag() flag {
	var choices []string
	for _, state := range selectableStates() {
		choices = append(choices, string(state))
	}
	return flag{Long: "state", Placeholder: "STATE", Choices: choices, Repeatable: true, Usage: "take only the jobs in STATE"}
}

// selection reads the operands and --state, which may also list several with commas.
func (c *invocation) selection() console.Selection {
	selection := console.Selection{Names: c.operands}
	for _, list := range c.list("state") {
		for text := range strings.SplitSeq(list, ",") {
			state := queue.State(strings.ToLower(strings.TrimSpace(text)))
			if !slices.Contains(selectableStates(), state) {
				c.fail(hint.Errorf("choose from "+strings.Join(stateFlag().Choices, ", "), "--state %q: no such state", text))
			}
			selection.States = append(selection.States, state)
		}
	}
	return selection
}
