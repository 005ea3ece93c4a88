package run

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/shell"
	"github.com/taskq/taskq/runner"
)

const (
	// statusNoMatch is grep's status when it has found nothing.
	statusNoMatch = 1
	// statusNotFound is a shell's status for a command that it does not know.
	statusNotFound = 127
)

// adviceObserver explains, once each, two failures that surprise people.
func adviceObserver(r *run) (Observer, error) {
	return Observer{Event: func(event Event) {
		switch j := event.Value.Job; {
		case event.Kind != runner.Ended:
		case event.Exit == statusNotFound && r.isLocal():
			explainMissingFunction(r.output, j)
		case event.Exit == statusNoMatch && j.Stdin != nil:
			explainNoMatch(r.output, j.Cmd)
		}
	}}, nil
}

func explainMissingFunction(output *display.Output, j *job.Job) {
	isBash := func(word string) bool { return filepath.Base(word) == "bash" }
	if slices.ContainsFunc(append(strings.Fields(j.Shell), shell.Interpreter(j.Cmd)...), isBash) {
		return
	}
	if name := shell.ExportedFunction(j.Cmd, os.Environ()); name != "" {
		output.WarnOnce("function", name+" is a function that only bash can call; add --shell bash")
	}
}

// explainNoMatch says why a search fails on most blocks of a stream.
func explainNoMatch(output *display.Output, script string) {
	commands := shell.Parse(script).Commands
	if len(commands) != 1 || len(commands[0].Words) == 0 {
		return
	}
	switch program := filepath.Base(commands[0].Program()); program {
	case "grep", "egrep", "fgrep", "rg":
		output.WarnOnce("no match", program+" exits 1 for a block without a match; to allow that, make the command "+
			shell.Quote(script+" || [ $? = 1 ]"))
	}
}
