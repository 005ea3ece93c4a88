package run

import (
	"path/filepath"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/text/shell"
	"github.com/taskq/taskq/runner"
)

// statusNoMatch is grep's status when it has found nothing.
const statusNoMatch = 1

// explainNoMatch says, once, why a search fails on most blocks of a stream.
func (s *session) explainNoMatch(event display.Event) {
	if event.Kind != runner.Ended || event.Exit != statusNoMatch || event.Value.Stdin == nil {
		return
	}
	script := event.Value.Cmd
	commands := shell.Scan(script).Commands
	if len(commands) != 1 || len(commands[0].Words) == 0 {
		return
	}
	switch program := filepath.Base(commands[0].Words[0].In(script)); program {
	case "grep", "egrep", "fgrep", "rg":
		s.output.WarnOnce("no match", program+" exits 1 for a block without a match; to allow that, make the command "+shell.Quote(script+" || [ $? = 1 ]"))
	}
}
