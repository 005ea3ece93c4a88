package jobfile

import (
	"strings"

	"github.com/taskq/taskq/internal/exec/probe"
	"github.com/taskq/taskq/internal/text/hint"
)

// ready leaves an address that holds a variable to be checked when its service starts.
func (p *parser) ready(e entry) string {
	text := p.command(e)
	if probe.IsAddress(text) && !strings.Contains(text, "$") {
		if _, err := probe.Parse(text, nil); err != nil {
			p.fail(e.value, hint.Of(err), "ready: %.200v", err)
		}
	}
	return text
}
