package jobfile

import (
	"strings"

	"github.com/taskq/taskq/internal/job/command"
)

func (p *parser) stopSignal(e entry) string {
	text, ok := p.word(e)
	name, known := command.ParseStopSignal(text)
	if ok && !known {
		p.fail(e.value, "write one of "+strings.Join(command.StopSignals(), ", "), "%s must be the name of a signal that can stop a job, not %.60q", e.name, text)
		return ""
	}
	return name
}
