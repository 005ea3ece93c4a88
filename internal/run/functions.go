package run

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/text/shell"
	"github.com/taskq/taskq/runner"
)

// statusNotFound is a shell's status for a command that it does not know.
const statusNotFound = 127

// explainMissingFunction says, once, why a function that bash exported was not found.
func (s *session) explainMissingFunction(event display.Event) {
	if event.Kind != runner.Ended || event.Exit != statusNotFound || s.config.Remote != nil {
		return
	}
	job := event.Value
	isBash := func(word string) bool { return filepath.Base(word) == "bash" }
	if slices.ContainsFunc(append(strings.Fields(job.Shell), shell.Interpreter(job.Cmd)...), isBash) {
		return
	}
	if name := shell.ExportedFunction(job.Cmd, os.Environ()); name != "" {
		s.output.WarnOnce("function", name+" is a function that only bash can call; add --shell bash")
	}
}
