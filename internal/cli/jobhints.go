package cli

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/input"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/shell"
)

// This file has the hints for a run whose operands, or lack of them, were meant otherwise.

// usableProject is the nearest project for a hint, where one that is refused counts as none.
func usableProject() *input.Project {
	if project, err := input.Nearest(); err == nil {
		return project
	}
	return nil
}

// projectWith returns the nearest project if it has a job of that name, and else nil.
func projectWith(name string) *input.Project {
	if project := usableProject(); project != nil && input.Peek(project.Path()).HasJob(name) {
		return project
	}
	return nil
}

// noteUnusedProject is for scripts and CI steps, where a bare run finds nothing on stdin.
func noteUnusedProject(c *invocation) {
	if !stdinIsNull() {
		return
	}
	if project := usableProject(); project != nil {
		note("stdin is %s; to run %s, name it: %s", os.DevNull, project.Path(), inProject(project, c.commandLine))
	}
}

// warnOfEmptyPipe is noteUnusedProject for a stdin that shows itself empty only when it is read.
func warnOfEmptyPipe(c *invocation, open func() (*input.Input, error)) func() (*input.Input, error) {
	return func() (*input.Input, error) {
		in, err := open()
		if err != nil || in.Stream == nil || !stdinIsPipe() {
			return in, err
		}
		jobs := in.Stream
		in.Stream = func(yield func(job.Job, error) bool) {
			empty := true
			jobs(func(j job.Job, err error) bool {
				empty = false
				return yield(j, err)
			})
			if !empty {
				return
			}
			if project := usableProject(); project != nil {
				advice := "to run " + project.Path() + ", name it: " + inProject(project, c.commandLine)
				c.warnings.Warn(hint.Errorf(advice, "stdin is a pipe without commands"))
			}
		}
		return in, nil
	}
}

// inProject returns the command that runs the line on a project's file, whatever files lie here.
func inProject(project *input.Project, line commandLine) string {
	line.command, line.flags = runCommand(), append([]string{"--file=" + project.Name}, line.flags...)
	if project.Above {
		return "`cd " + shell.Quote(project.Dir) + " && " + line.spell()[1:]
	}
	return line.spell()
}

// hiddenJob returns a warning if the first operand is read as a file, though the
// nearest taskq.yaml has a job of that name. A program called build is the usual case.
func hiddenJob(c *invocation) error {
	first := c.parsed.Args().First()
	if first == "" || c.given("file") || input.LooksLikeJobfile(first) || !input.NamesFile(first) {
		return nil
	}
	project := projectWith(first)
	if project == nil {
		return nil
	}
	return hint.Errorf("for the job: "+inProject(project, c.commandLine),
		"%q is read as a jobfile, since a file here has that name", first)
}

// blameHiddenJob refuses a file that hides a job and is no jobfile, and warns of one that is.
func blameHiddenJob(open func() (*input.Input, error), hidden error) func() (*input.Input, error) {
	return func() (*input.Input, error) {
		in, err := open()
		if err != nil || in.Stream == nil && len(in.Jobs) == 0 {
			return nil, hidden
		}
		note("%v; %s", hidden, hint.Of(hidden))
		return in, nil
	}
}

// explainNoMatch improves the hint for operands that were meant as something other than jobs.
func explainNoMatch(c *invocation, names []string, err error) error {
	if !errors.Is(err, job.ErrNoMatch) || len(names) == 0 || strings.HasPrefix(hint.Of(err), "did you mean") {
		return err
	}
	switch hasFile := c.given("file") || len(names) < len(c.operands); {
	case hasFile && input.LooksLikeJobfile(names[0]):
		return hint.Errorf("run takes one jobfile, and then names of its jobs", "%w", err)
	case slices.ContainsFunc(names, isAssignment):
		return hint.Errorf("to set a variable, put -e before it", "%w", err)
	case !hasFile && (areWholeCommands(names) || asksForItems(names)):
		return hint.Errorf("to run commands: "+asCommands(c.commandLine), "%w", err)
	}
	return hint.Errorf("name jobs as operands or with --only NAME; --list shows them", "%w", err)
}

// isAssignment recognises the V=1 that make and go-task take among their targets.
func isAssignment(operand string) bool {
	name, _, found := strings.Cut(operand, "=")
	return found && !strings.Contains(operand, " ") && name == strings.ToUpper(name) && !strings.HasPrefix(name, "-")
}
